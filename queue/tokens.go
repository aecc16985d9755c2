package queue

import (
	"crypto/sha256"

	"example.org/broker/storage"
	"example.org/broker/storage/table"
)

// tokens are those of QPUSH UNIQUE, each with the end of its window. They are looked up in no order, so
// they stay in memory, where each takes the same few bytes however long it is. The methods that only read
// may be called on nil.
//
// Which of the outdated ones a purge removes differs between a live server and a replay. Nothing depends
// on that: they count as absent, and the key goes by lastEnd.
type tokens struct {
	table   *table.Table
	lastEnd int64
}

// purgeAfter is how long outdated tokens gather, in milliseconds, before a purge.
const purgeAfter = 1000

func digest(token []byte) []byte {
	sum := sha256.Sum256(token)
	return sum[:16]
}

func (t *tokens) len() int {
	if t == nil {
		return 0
	}
	return t.table.Len()
}

func (t *tokens) memory() int {
	if t == nil {
		return 0
	}
	return t.table.Memory()
}

func (t *tokens) has(digest []byte, now int64) bool {
	return t != nil && t.table.Find(digest).Deadline() > now
}

func (t *tokens) add(digest []byte, end int64) {
	t.table.Put(digest, table.Entry{Deadline: end})
	t.lastEnd = max(t.lastEnd, end)
}

// nextPurge is 0 for never.
func (t *tokens) nextPurge() int64 {
	if t == nil {
		return 0
	}
	return min(t.table.NextDeadline()+purgeAfter, t.lastEnd)
}

// purgeTokens removes some outdated tokens, or all at once if none is left that counts.
func (a *aside) purgeTokens(chunks *storage.Chunks, now int64) {
	const pages = 16
	t := a.tokens.table
	if a.tokens.lastEnd <= now {
		t.Drop(chunks)
		a.tokens = nil
		return
	}
	for i := 0; i < pages && t.NextDeadline() < now; i++ {
		for _, digest := range t.Overdue(now) {
			t.Delete(digest)
		}
	}
}

func (t *tokens) clone(chunks *storage.Chunks) *tokens {
	if t == nil {
		return nil
	}
	clone := &tokens{table: table.New(chunks)}
	for ref := range t.table.Refs {
		clone.add(ref.Key(), ref.Deadline())
	}
	return clone
}

// encode writes:
//
//	table, lastEnd
func (t *tokens) encode(e *storage.Encoder) {
	t.table.Encode(e)
	e.Int(t.lastEnd)
}

func decodeTokens(d *storage.Decoder) *tokens { return &tokens{table.Decode(d, nil), d.Int()} }
