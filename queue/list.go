// Package queue has the lists: the job queues of LPUSH and BRPOP, and every other list command.
package queue

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// list is the value of a list key. It is never empty between commands.
type list struct{ chain.Chain }

// Decode reads a stored list.
func Decode(d *storage.Decoder) keyspace.Object { return &list{chain.Decode(d, chain.Unordered)} }

func create(c *keyspace.Call, key []byte) *list {
	l := &list{chain.New(c.Chunks(), chain.Unordered)}
	c.DB.Put(key, keyspace.Entry{Kind: keyspace.List, Object: l})
	return l
}

// changed reports an event, and deletes the key if it left the list empty.
func (l *list) changed(c *keyspace.Call, key []byte, event string) {
	c.Changed(key, config.EventList, event)
	if l.Len() == 0 {
		c.Remove(key)
	}
}

// end is one of a list's two ends.
type end bool

const (
	left  end = false
	right end = true
)

func parseEnd(arg []byte) (end, error) {
	switch {
	case command.Is(arg, "LEFT"):
		return left, nil
	case command.Is(arg, "RIGHT"):
		return right, nil
	}
	return left, command.ErrSyntax
}

// pick returns whichever of two things belongs to the end.
func pick[T any](at end, ifLeft, ifRight T) T {
	if at == left {
		return ifLeft
	}
	return ifRight
}

func (l *list) push(at end, element []byte) { l.Insert(pick(at, 0, l.Len()), element) }

// peek returns the outermost element.
func (l *list) peek(at end) []byte { return l.At(pick(at, 0, l.Len()-1)) }

// cut deletes the count outermost elements.
func (l *list) cut(at end, count int) { l.Delete(pick(at, 0, l.Len()-count), count) }

// inward returns a cursor at an end, and the step that leads away from it.
func (l *list) inward(from end) (at chain.Cursor, step int) {
	return l.Seek(pick(from, 0, l.Len()-1)), pick(from, 1, -1)
}

// position resolves an index that counts from the right if it is negative.
func (l *list) position(index int64) (int, bool) {
	if index < 0 {
		index += int64(l.Len())
	}
	return int(index), index >= 0 && index < int64(l.Len())
}
