package resp

// A buffer starts with a small block, since most hold one short reply at a time, and goes on in
// large ones. An empty buffer holds no memory.
const (
	smallBlock = 1 << 10
	largeBlock = 32 << 10

	// shareFrom is the size from which a reference to shared bytes is cheaper than a copy.
	shareFrom = 4 << 10
)

// Buffer is a queue of bytes on their way to a client.
type Buffer struct {
	// Max, if positive, bounds Len. Beyond it the buffer drops its contents and reports Overflowed.
	Max int

	full       []block
	fullBytes  int
	tail       []byte // the block being filled; always ours
	skip       int    // bytes of the first block that were already discarded
	busy       bool   // a small block was not enough this time or the last
	overflowed bool
}

type block struct {
	bytes  []byte
	shared bool
}

// Mark is a place in a Buffer. It is valid until the next Discard.
type Mark struct{ block, offset int }

// Len is the number of bytes queued.
func (b *Buffer) Len() int { return b.fullBytes + len(b.tail) - b.skip }

// Overflowed reports whether bytes were dropped because of Max.
func (b *Buffer) Overflowed() bool { return b.overflowed }

// Overflow drops the contents, as exceeding Max does.
func (b *Buffer) Overflow() {
	b.Discard(b.Len())
	b.overflowed = true
}

// Mark returns the place where the next byte will go.
func (b *Buffer) Mark() Mark { return Mark{len(b.full), len(b.tail)} }

// Since is the number of bytes written since the mark.
func (b *Buffer) Since(mark Mark) int {
	if b.overflowed {
		return 0
	}
	n := len(b.tail) - mark.offset
	for _, block := range b.full[mark.block:] {
		n += len(block.bytes)
	}
	return n
}

// Rewind takes back what was written since the mark.
func (b *Buffer) Rewind(to Mark) {
	if b.overflowed {
		return
	}
	for len(b.full) > to.block {
		last := b.full[len(b.full)-1]
		b.full = b.full[:len(b.full)-1]
		b.fullBytes -= len(last.bytes)
		b.tail = last.bytes
		if last.shared {
			b.tail = nil
		}
	}
	b.tail = b.tail[:to.offset]
}

// Append queues a copy of bytes that are already encoded.
func (b *Buffer) Append(encoded []byte) { b.tail = append(b.room(len(encoded)), encoded...) }

// Shareable reports whether encoded bytes are large enough to be worth Share.
func Shareable(encoded []byte) bool { return len(encoded) >= shareFrom }

// Share queues encoded bytes by reference. They must never change afterwards. Bytes that continue those
// of the previous call in memory make one piece with them, which a Mark cannot divide.
func (b *Buffer) Share(encoded []byte) {
	if last := len(b.full) - 1; last >= 0 && b.tail == nil && (b.Max == 0 || b.Len()+len(encoded) <= b.Max) {
		if piece := &b.full[last]; piece.shared && continues(piece.bytes, encoded) {
			piece.bytes = piece.bytes[:len(piece.bytes)+len(encoded)]
			b.fullBytes += len(encoded)
			return
		}
	}
	b.seal(len(encoded))
	b.full = append(b.full, block{encoded, true})
	b.fullBytes += len(encoded)
}

// Peek appends to dst the first n queued bytes, in as many pieces as dst has capacity for.
func (b *Buffer) Peek(dst [][]byte, n int) [][]byte {
	skip := b.skip
	for i := 0; n > 0 && len(dst) < cap(dst); i++ {
		piece := b.tail
		if i < len(b.full) {
			piece = b.full[i].bytes
		}
		piece = piece[skip:min(len(piece), skip+n)]
		dst = append(dst, piece)
		n, skip = n-len(piece), 0
	}
	return dst
}

// Drain appends everything queued to dst and empties the buffer.
func (b *Buffer) Drain(dst []byte) []byte {
	skip := b.skip
	for _, piece := range b.full {
		dst, skip = append(dst, piece.bytes[skip:]...), 0
	}
	dst = append(dst, b.tail[skip:]...)
	b.Discard(b.Len())
	return dst
}

// Discard removes the first n bytes.
func (b *Buffer) Discard(n int) {
	b.skip += n
	done := 0
	for ; done < len(b.full) && b.skip >= len(b.full[done].bytes); done++ {
		first := b.full[done]
		b.skip -= len(first.bytes)
		b.fullBytes -= len(first.bytes)
		if !first.shared {
			Recycle(first.bytes)
		}
	}
	clear(b.full[:done])
	if done < len(b.full) {
		b.full = b.full[done:]
		return
	}
	b.full = b.full[:0]
	if b.skip == len(b.tail) {
		b.busy = done > 0 || len(b.tail) > smallBlock
		Recycle(b.tail)
		b.tail, b.skip = nil, 0
	}
}

// room returns the tail, with capacity for n more bytes.
func (b *Buffer) room(n int) []byte {
	if cap(b.tail)-len(b.tail) < n {
		b.grow(n)
	}
	return b.tail
}

func (b *Buffer) grow(n int) {
	b.busy = b.busy || b.tail != nil
	b.seal(n)
	if n > smallBlock || b.busy {
		b.tail = Borrow(max(n, largeBlock))
	} else {
		b.tail = Borrow(smallBlock)
	}
}

// seal closes the tail before n more bytes are queued.
func (b *Buffer) seal(n int) {
	if b.Max > 0 && b.Len()+n > b.Max || b.overflowed {
		b.Overflow()
	}
	if len(b.tail) > 0 {
		b.full = append(b.full, block{bytes: b.tail})
		b.fullBytes += len(b.tail)
	}
	b.tail = nil
}

func continues(first, next []byte) bool {
	room := first[len(first):cap(first)]
	return len(next) > 0 && len(room) >= len(next) && &room[0] == &next[0]
}
