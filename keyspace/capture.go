package keyspace

import (
	"bytes"
	"errors"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace/policy"
	"example.org/broker/storage"
)

// A captured message becomes a stream's entry with these fields. The journal gets that entry, so a replay
// captures nothing.
var fieldChannel, fieldMessage = []byte("channel"), []byte("message")

// capturedEvent is a keyspace notification on its way into a stream. It is raised in the middle of a change,
// where no other key may be touched, and so waits for the end of the command or the transaction.
type capturedEvent struct {
	channel, message []byte
	policy           *policy.Policy
}

// Captures reports whether a channel's messages go into a stream.
func (ks *Keyspace) Captures(channel []byte) bool {
	return ks.rules.Capturing() && ks.rules.For(channel).Capture != ""
}

// Capture appends a message to the stream of a channel that is captured. After an error nothing has
// changed, and the message must not be published.
func (ks *Keyspace) Capture(channel, message []byte) error {
	ks.appendCaptured()
	p := ks.rules.For(channel)
	err := ks.appendMessage(p.CaptureDB, []byte(p.Capture), channel, message, true)
	if errors.Is(err, command.ErrWrongType) {
		return command.Error("WRONGTYPE The key that captures this channel is not a stream")
	}
	return err
}

// captureEvent queues a notification about a key. Those about a key that takes captured messages are left
// out, whichever pattern it belongs to: appending to it, trimming it and consuming it must not add to it.
func (ks *Keyspace) captureEvent(key, channel, message []byte) {
	if ks.leading() && ks.Captures(channel) && !ks.rules.TakesCaptures(key) {
		ks.captured = append(ks.captured, capturedEvent{bytes.Clone(channel), bytes.Clone(message), ks.rules.For(channel)})
	}
}

// appendCaptured empties the queue of notifications. What they report has happened, and cannot be refused:
// they ignore MAX-LEN, and go to the default dead-letter key of a stream that cannot take them.
func (ks *Keyspace) appendCaptured() {
	for len(ks.captured) > 0 {
		events := ks.captured
		ks.captured = nil
		for _, e := range events {
			key := []byte(e.policy.Capture)
			if ks.appendMessage(e.policy.CaptureDB, key, e.channel, e.message, false) != nil &&
				ks.appendMessage(e.policy.CaptureDB, policy.DefaultDeadLetterKey(key), e.channel, e.message, false) != nil {
				ks.Stats.Uncaptured++
			}
		}
	}
}

func (ks *Keyspace) appendMessage(db int64, key, channel, message []byte, bounded bool) (err error) {
	c := &ks.capturing
	*c = Call{DB: &ks.dbs[db], Args: append(c.Args[:0], fieldChannel, channel, fieldMessage, message)}
	defer func() {
		clear(c.Args)
		if damage, ok := errors.AsType[*storage.DamageError](err); ok {
			ks.journal.store.Abandon(damage) // the entry may be half added
		}
	}()
	defer storage.CatchDamage(&err)
	return c.Run(func(c *Call) error { return ks.types[Stream].Append(c, key, c.Args, bounded) })
}
