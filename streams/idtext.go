package streams

import (
	"encoding/binary"
	"math/bits"

	"example.org/broker/internal/resp"
)

// idText holds an ID as a bulk string, which is written from its end. Every message has its ID written
// twice, and with strconv that is a sixth of BenchmarkAddReadAck in package consumergroups.
type idText [64]byte

// format returns the ID as "ms-seq", and the same as an encoded bulk string.
func (t *idText) format(id ID) (text, bulk []byte) {
	const end = len(t) - 2
	t[end], t[end+1] = '\r', '\n'
	dash := t.putNumber(end, id.Seq) - 1
	t[dash] = '-'
	start := t.putNumber(dash, id.Ms)
	t[start-2], t[start-1] = '\r', '\n'
	length, head := end-start, start-3
	if t[head] = '0' + byte(length%10); length >= 10 {
		head--
		t[head] = '0' + byte(length/10)
	}
	t[head-1] = '$'
	return t[start:end], t[head-1:]
}

// putNumber writes n so that it ends before a position, and returns where it begins. It may overwrite
// the seven bytes before that.
func (t *idText) putNumber(end int, n uint64) int {
	const zeros = 0x3030303030303030
	for ; n >= 1e8; n, end = n/1e8, end-8 {
		binary.LittleEndian.PutUint64(t[end-8:], eightDigits(n%1e8)|zeros)
	}
	digits := eightDigits(n)
	binary.LittleEndian.PutUint64(t[end-8:], digits|zeros)
	return end - 8 + min(bits.TrailingZeros64(digits)/8, 7)
}

// eightDigits spreads the decimal digits of n, which is below 1e8, over the bytes of a word, the first
// digit in the lowest byte. Each step halves all the lanes at once, dividing by multiplying.
func eightDigits(n uint64) uint64 {
	fours := n/10_000 | n%10_000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := hundreds | (fours-hundreds*100)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (twos-tens*10)<<8
}

// Text returns the ID as "ms-seq".
func (id ID) Text() []byte { return id.Append(nil) }

// Append appends what Text returns.
func (id ID) Append(dst []byte) []byte {
	var t idText
	text, _ := t.format(id)
	return append(dst, text...)
}

// Reply writes the ID as a string.
func (id ID) Reply(w *resp.Writer) {
	var t idText
	w.EncodedBulk(t.format(id))
}
