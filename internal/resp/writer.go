// Package resp reads requests and writes replies in the Redis protocol, RESP2 and RESP3.
package resp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"
)

// headerRoom is enough for a type byte, any 64-bit number and two line ends.
const headerRoom = 26

// Writer encodes replies into a Buffer. Commands describe a reply by its meaning (a map, a null
// array), and the Writer picks the form that the client's protocol has for it.
type Writer struct {
	Buffer
	RESP3 bool
	// Tape, while it is set, takes the replies in place of the Buffer.
	Tape *Tape
}

// OK writes the status OK.
func (w *Writer) OK() {
	if w.Tape != nil {
		addText(w.Tape, KindStatus, "OK")
		return
	}
	w.literal("+OK\r\n")
}

// Status writes a simple string. Line ends in s become spaces.
func (w *Writer) Status(s string) {
	if w.Tape != nil {
		addText(w.Tape, KindStatus, oneLine(s))
		return
	}
	w.tail = redcon.AppendString(w.room(len(s)+3), s)
}

// Error writes an error, whose text begins with its code. Line ends in it become spaces.
func (w *Writer) Error(err error) {
	text := err.Error()
	if w.Tape != nil {
		addText(w.Tape, KindError, oneLine(text))
		return
	}
	w.tail = redcon.AppendError(w.room(len(text)+3), text)
}

// Int writes an integer.
func (w *Writer) Int(n int) { w.Int64(int64(n)) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) {
	if w.Tape != nil {
		w.Tape.add(KindInteger, n)
		return
	}
	w.tail = appendHeader(w.room(headerRoom), KindInteger, n)
}

// Flag writes 1 for true and 0 for false, as integers in both protocols.
func (w *Writer) Flag(set bool) {
	switch {
	case w.Tape != nil:
		w.Tape.add(KindInteger, oneIf(set))
	case set:
		w.literal(":1\r\n")
	default:
		w.literal(":0\r\n")
	}
}

// Bool writes true or false: 1 or 0 in RESP2.
func (w *Writer) Bool(set bool) {
	switch {
	case !w.RESP3:
		w.Flag(set)
	case w.Tape != nil:
		w.Tape.add(KindBoolean, oneIf(set))
	case set:
		w.literal("#t\r\n")
	default:
		w.literal("#f\r\n")
	}
}

// Double writes a floating-point number: a string in RESP2.
func (w *Writer) Double(f float64) {
	var scratch [32]byte
	w.Decimal(AppendFloat(scratch[:0], f))
}

// Bulk writes a binary-safe string.
func (w *Writer) Bulk(b []byte) {
	if w.Tape != nil {
		addText(w.Tape, KindBulk, b)
		return
	}
	w.tail = append(append(appendHeader(w.room(len(b)+headerRoom), KindBulk, int64(len(b))), b...), '\r', '\n')
}

// String writes a binary-safe string.
func (w *Writer) String(s string) {
	if w.Tape != nil {
		addText(w.Tape, KindBulk, s)
		return
	}
	w.tail = redcon.AppendBulkString(w.room(len(s)+headerRoom), s)
}

// Strings writes an array of binary-safe strings.
func (w *Writer) Strings(items ...string) {
	w.Array(len(items))
	for _, s := range items {
		w.String(s)
	}
}

// Text writes text meant for people: a verbatim string in RESP3.
func (w *Writer) Text(s string) { w.Verbatim("txt", s) }

// Verbatim is Text in a format that has a name of three bytes.
func (w *Writer) Verbatim(format, s string) {
	if !w.RESP3 {
		w.String(s)
		return
	}
	w.header(KindVerbatim, KindVerbatim, len(format)+len(":")+len(s))
	w.Append([]byte(format + ":"))
	w.Append([]byte(s))
	w.EndBulk()
}

// BigNumber writes an integer of any size: a string in RESP2. Line ends in it become spaces.
func (w *Writer) BigNumber(digits string) {
	switch digits = oneLine(digits); {
	case !w.RESP3:
		w.String(digits)
	case w.Tape != nil:
		addText(w.Tape, KindBigNumber, digits)
	default:
		w.literal("(" + digits + "\r\n")
	}
}

// Null writes the absence of a string.
func (w *Writer) Null() { w.null("$-1\r\n") }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() { w.null("*-1\r\n") }

func (w *Writer) null(resp2 string) {
	switch {
	case w.Tape != nil:
		w.Tape.add(KindNull, 0)
	case w.RESP3:
		w.literal("_\r\n")
	default:
		w.literal(resp2)
	}
}

// Array starts an array of n replies.
func (w *Writer) Array(n int) {
	if w.Tape != nil {
		w.Tape.add(KindArray, int64(n))
		return
	}
	w.tail = redcon.AppendArray(w.room(headerRoom), n)
}

// Map starts n pairs of replies: a flat array in RESP2.
func (w *Writer) Map(n int) { w.header(KindArray, KindMap, w.mapLen(n)) }

// Set starts n replies in no particular order: an array in RESP2.
func (w *Writer) Set(n int) { w.header(KindArray, KindSet, n) }

// Push starts an out-of-band message of n parts: an array in RESP2.
func (w *Writer) Push(n int) { w.header(KindArray, KindPush, n) }

// EndArray makes an array of the n replies written since start, for when their number is not known
// beforehand. Nested ones must be ended from the inside out.
func (w *Writer) EndArray(start Mark, n int) { w.insertHeader(start, KindArray, KindArray, n) }

// EndMap is EndArray for n pairs.
func (w *Writer) EndMap(start Mark, n int) { w.insertHeader(start, KindArray, KindMap, w.mapLen(n)) }

// EndSet is EndArray for replies in no particular order.
func (w *Writer) EndSet(start Mark, n int) { w.insertHeader(start, KindArray, KindSet, n) }

func (w *Writer) mapLen(pairs int) int {
	if w.RESP3 {
		return pairs
	}
	return 2 * pairs
}

func (w *Writer) literal(s string) { w.tail = append(w.room(len(s)), s...) }

func (w *Writer) header(resp2, resp3 Kind, n int) {
	if w.Tape != nil {
		w.Tape.add(w.kind(resp2, resp3), int64(n))
		return
	}
	w.tail = appendHeader(w.room(headerRoom), w.kind(resp2, resp3), int64(n))
}

func (w *Writer) insertHeader(at Mark, resp2, resp3 Kind, n int) {
	if w.Tape != nil {
		w.Tape.insert(at, w.kind(resp2, resp3), n)
		return
	}
	if w.overflowed {
		return
	}
	var scratch [headerRoom]byte
	header := appendHeader(scratch[:0], w.kind(resp2, resp3), int64(n))
	if at.block == len(w.full) {
		w.tail = slices.Insert(w.tail, at.offset, header...)
		return
	}
	w.full[at.block].bytes = slices.Insert(w.full[at.block].bytes, at.offset, header...)
	w.fullBytes += len(header)
}

func (w *Writer) kind(resp2, resp3 Kind) Kind {
	if w.RESP3 {
		return resp3
	}
	return resp2
}

// appendHeader spells out the small numbers that most replies have, which saves two calls into strconv for each.
func appendHeader(dst []byte, kind Kind, n int64) []byte {
	switch u := uint64(n); {
	case u < 10:
		return append(dst, byte(kind), byte('0'+u), '\r', '\n')
	case u < 100:
		return append(dst, byte(kind), byte('0'+u/10), byte('0'+u%10), '\r', '\n')
	case u < 1000:
		return append(dst, byte(kind), byte('0'+u/100), byte('0'+u/10%10), byte('0'+u%10), '\r', '\n')
	}
	return append(strconv.AppendInt(append(dst, byte(kind)), n, 10), '\r', '\n')
}

var lineEnds = strings.NewReplacer("\r", " ", "\n", " ")

func oneLine(s string) string { return lineEnds.Replace(s) }

func oneIf(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
