package queue

import (
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// notes has the headers of the ready jobs that need one, so that the elements can stay as a plain list's
// are. Such jobs come in at the ends: dead letters on the left, and those that failed on the right. So
// there are two margins, which never overlap, each with a note for every element from its end inwards:
//
//	elements  a b c d e f g h
//	left      x · x
//	right                 x x       · is an empty note
type notes struct {
	left, right chain.Chain
	searches
}

// notes is nil unless an element has one.
func (l *list) notes() *notes {
	if l.aside == nil {
		return nil
	}
	return l.aside.notes
}

func (l *list) needNotes(c *keyspace.Call) *notes {
	a := l.needAside()
	if a.notes == nil {
		a.notes = &notes{left: chain.New(c.Chunks(), chain.Unordered), right: chain.New(c.Chunks(), chain.Unordered)}
	}
	return a.notes
}

// header returns the job at position i, without its element.
func (l *list) header(i int) job {
	switch n := l.notes(); {
	case n == nil:
	case i < n.left.Len():
		return parseJob(n.left.At(i))
	case i >= l.Len()-n.right.Len():
		return parseJob(n.right.At(i - (l.Len() - n.right.Len())))
	}
	return job{}
}

// job returns the job at position i.
func (l *list) job(i int) job {
	j := l.header(i)
	j.element = l.At(i)
	return j
}

// putBack makes a job that failed ready again. It goes out after those that came back before it, and
// ahead of all others.
func (l *list) putBack(c *keyspace.Call, j job) {
	n := l.needNotes(c)
	n.passed = nil
	l.Insert(l.Len()-n.right.Len(), j.element)
	n.right.Insert(0, j.appendHeader(c.Scratch()))
}

// pushFrom is an LPUSH of another key's dead letter.
func (l *list) pushFrom(c *keyspace.Call, origin, element []byte) {
	j := job{origin: append([]byte{}, origin...)} // not nil, even for the key with no name
	l.needNotes(c).left.Insert(0, j.appendHeader(c.Scratch()))
	l.Insert(0, element)
	l.tally.Pushed++
}

// insert precedes an insertion before position i of a list with the given length.
func (n *notes) insert(i, length int) {
	if i > 0 {
		n.passed = nil
	}
	if i < n.left.Len() {
		n.left.Insert(i, nil)
	} else if start := length - n.right.Len(); i > start {
		n.right.Insert(i-start, nil)
	}
}

// delete precedes the deletion of count elements from position i on.
func (n *notes) delete(i, count, length int) {
	if n.deleted += count; i < n.left.Len() {
		n.left.Delete(i, min(count, n.left.Len()-i))
	}
	if start := length - n.right.Len(); i+count > start {
		from := max(i, start)
		n.right.Delete(from-start, i+count-from)
	}
}

// tidy clears a margin that has only empty notes, and reports whether both are clear.
func (n *notes) tidy() bool {
	for margin := range n.chains {
		if margin.Bytes() == 0 {
			margin.Delete(0, margin.Len())
		}
	}
	return n.left.Len()+n.right.Len() == 0
}

// chains yields the margins. n may be nil.
func (n *notes) chains(yield func(*chain.Chain) bool) {
	if n != nil && yield(&n.left) {
		yield(&n.right)
	}
}

func decodeNotes(d *storage.Decoder) *notes {
	return &notes{left: chain.Decode(d, chain.Unordered), right: chain.Decode(d, chain.Unordered)}
}
