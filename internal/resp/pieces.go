package resp

import (
	"math"
	"strconv"
)

// BeginBulk starts a binary-safe string of n bytes that do not lie together. They follow through
// Append or Share, and then EndBulk.
func (w *Writer) BeginBulk(n int) { w.header(KindBulk, KindBulk, n) }

// EndBulk ends what BeginBulk started.
func (w *Writer) EndBulk() {
	if w.Tape == nil {
		w.literal("\r\n")
	}
}

// EncodedBulk is Bulk for a caller that has the encoded form at hand as well.
func (w *Writer) EncodedBulk(text, encoded []byte) {
	if w.Tape != nil {
		addText(w.Tape, KindBulk, text)
		return
	}
	w.Buffer.Append(encoded)
}

// Decimal is Double for a number that is already text, because a float64 cannot hold it.
func (w *Writer) Decimal(text []byte) {
	switch {
	case !w.RESP3:
		w.Bulk(text)
	case w.Tape != nil:
		f, _ := strconv.ParseFloat(string(text), 64) // infinite if it is out of range
		w.Tape.add(KindDouble, int64(math.Float64bits(f)))
	default:
		w.tail = append(append(append(w.room(len(text)+3), ','), text...), '\r', '\n')
	}
}

// Append is Buffer.Append. A Tape takes only pieces of a string this way.
func (w *Writer) Append(encoded []byte) {
	if w.Tape != nil {
		extendText(w.Tape, encoded)
		return
	}
	w.Buffer.Append(encoded)
}

// Share is Buffer.Share. A Tape takes only pieces of a string this way.
func (w *Writer) Share(encoded []byte) {
	if w.Tape != nil {
		extendText(w.Tape, encoded)
		return
	}
	w.Buffer.Share(encoded)
}

// Mark returns the place where the next reply will go.
func (w *Writer) Mark() Mark {
	if w.Tape != nil {
		return w.Tape.mark()
	}
	return w.Buffer.Mark()
}

// Rewind takes back what was written since the mark.
func (w *Writer) Rewind(to Mark) {
	if w.Tape != nil {
		w.Tape.rewind(to)
		return
	}
	w.Buffer.Rewind(to)
}

// Overflowed reports whether the reply is too large, so that there is no point in going on with it.
func (w *Writer) Overflowed() bool {
	if w.Tape != nil {
		return w.Tape.overflowed
	}
	return w.overflowed
}
