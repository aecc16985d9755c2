package bench

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// keyDigits is the width of the number that ends each key. A fixed width lets
// a command be encoded once and its key be patched in.
const keyDigits = 9

// A setter stores each message under a random key and reads it straight back.
// No two setters share a key, so a GET has exactly one right answer.
type setter struct {
	pipeline
	firstKey, keyCount int
	set, get           string // each as far as its key, which is key 0
	valueHead          string
	replyHead          string
	next               uint64 // the message that the next GET must return
}

func (t *trial) addSetters() error {
	key, share := t.numberedKey(0), t.keys/t.producers
	return t.connect(t.producers, func(i int) client {
		return &setter{
			pipeline:  pipeline{trial: t},
			firstKey:  i * share,
			keyCount:  share,
			set:       array(3, "SET", key),
			get:       array(2, "GET", key),
			valueHead: bulkHeader(t.size),
			replyHead: "+OK" + crlf + bulkHeader(t.size),
		}
	})
}

func (t *trial) numberedKey(n int) string {
	return t.name(fmt.Sprintf("%0*d", keyDigits, n))
}

// appendWithKey appends a command that ends in key 0, changed to end in key n.
func appendWithKey(out []byte, command string, n int) []byte {
	out = append(out, command...)
	for i := len(out) - len(crlf) - 1; n > 0; i, n = i-1, n/10 {
		out[i] = byte('0' + n%10)
	}
	return out
}

func (s *setter) request(out []byte, now time.Duration) []byte {
	if s.waiting == 0 {
		s.next = s.ledger.sent
	}
	return s.fill(out, now, func(out []byte, sentAt time.Duration) []byte {
		key := s.firstKey + rand.IntN(s.keyCount)
		out = appendWithKey(out, s.set, key)
		out = s.ledger.issue(append(out, s.valueHead...), sentAt)
		return appendWithKey(append(out, crlf...), s.get, key)
	})
}

func (s *setter) receive(in *scanner, now time.Duration) error {
	for {
		in.literal(s.replyHead)
		value := in.body(s.size)
		if !in.commit() {
			return nil
		}
		if numberOf(value) != s.next {
			return fmt.Errorf("a value was %w: GET did not return what SET had just stored", errCorrupted)
		}
		if err := s.ledger.deliver(0, value, now); err != nil {
			return err
		}
		s.next++
		s.answered()
	}
}
