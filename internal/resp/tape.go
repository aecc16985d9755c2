package resp

import (
	"math"
	"slices"
	"unsafe"
)

// Tape takes a reply as values instead of bytes, for a script. It is a concrete type and not an interface
// because whatever a Writer is given would otherwise escape to the heap, for every client.
type Tape struct {
	// Max, if positive, bounds its size. Beyond it the tape takes no more, and reports Overflowed.
	Max int

	items      []Item // an aggregate is followed by its parts
	text       []byte // of all items that have any, in order
	overflowed bool

	nextItem, nextText int
}

// Item is a reply, or the beginning of an aggregate.
type Item struct {
	Kind Kind
	// N is an integer, 0 or 1 for a boolean, the number of an aggregate's replies or pairs, or a text's length.
	N int64
}

// Float is the value of a KindDouble.
func (i Item) Float() float64 { return math.Float64frombits(uint64(i.N)) }

// Kind is the byte with which a type of reply begins.
type Kind byte

// The kinds. A verbatim string's text begins with its format and a colon.
const (
	KindStatus    Kind = '+'
	KindError     Kind = '-'
	KindInteger   Kind = ':'
	KindBulk      Kind = '$'
	KindArray     Kind = '*'
	KindNull      Kind = '_'
	KindBoolean   Kind = '#'
	KindDouble    Kind = ','
	KindBigNumber Kind = '('
	KindVerbatim  Kind = '='
	KindMap       Kind = '%'
	KindSet       Kind = '~'
	KindPush      Kind = '>'
)

// Reset empties the tape.
func (t *Tape) Reset() {
	const worthKeeping = 256 << 10
	if t.size() > worthKeeping {
		t.items, t.text = nil, nil
	}
	t.items, t.text, t.overflowed, t.nextItem, t.nextText = t.items[:0], t.text[:0], false, 0, 0
}

// Overflowed reports whether the reply was cut short because of Max.
func (t *Tape) Overflowed() bool { return t.overflowed }

// Next reads an item.
func (t *Tape) Next() Item {
	t.nextItem++
	return t.items[t.nextItem-1]
}

// Text must follow Next for an item that has text. The result is valid until Reset.
func (t *Tape) Text(i Item) []byte {
	t.nextText += int(i.N)
	return t.text[t.nextText-int(i.N) : t.nextText]
}

func (t *Tape) size() int { return len(t.items)*int(unsafe.Sizeof(Item{})) + len(t.text) }

func (t *Tape) hasRoom(n int) bool {
	t.overflowed = t.overflowed || t.Max > 0 && t.size()+n > t.Max
	return !t.overflowed
}

func (t *Tape) add(kind Kind, n int64) {
	if t.hasRoom(0) {
		t.items = append(t.items, Item{kind, n})
	}
}

func addText[T string | []byte](t *Tape, kind Kind, text T) {
	t.add(kind, int64(len(text)))
	extendText(t, text)
}

func extendText[T string | []byte](t *Tape, text T) {
	if t.hasRoom(len(text)) {
		t.text = append(t.text, text...)
	}
}

func (t *Tape) mark() Mark { return Mark{len(t.items), len(t.text)} }

func (t *Tape) rewind(to Mark) { t.items, t.text = t.items[:to.block], t.text[:to.offset] }

func (t *Tape) insert(at Mark, kind Kind, n int) {
	t.items = slices.Insert(t.items, at.block, Item{kind, int64(n)})
}
