// Package feed holds the bytes that replicas are sent, once for all of them. The newest are in memory.
// Older ones go to a file for as long as some reader needs them, so a replica that takes an hour to load
// its snapshot costs disk and not memory.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

const (
	blockSize = 256 << 10

	// memorySlack is what may be in memory beyond the backlog before blocks go to the file.
	memorySlack = 8 << 20
)

var (
	// ErrBehind ends a reader that has fallen too far behind.
	ErrBehind = errors.New("it is more than repl-buffer-size behind")
	errClosed = errors.New("the feed is closed")
)

// Limits may change while a feed is in use.
type Limits struct {
	// Backlog is how much is kept that no reader needs, for one that comes back.
	Backlog int64
	// Lag is how far a reader may be behind.
	Lag int64
}

// Feed is a stream of bytes, of which readers get only those that are released. An offset counts the
// bytes before it. Any goroutine may use a Feed.
type Feed struct {
	mu      sync.Mutex
	changed sync.Cond // when bytes are released, or a reader ends
	limits  Limits
	readers []*Reader
	err     error // errClosed, or nil

	blocks               []block // all full but the last
	start, released, end int64
	spill                spill
}

// block is in memory, or else in a slot of the file.
type block struct {
	bytes []byte
	slot  int64
}

// New returns an empty feed that begins at an offset, and makes its file in dir if it needs one. surplus
// tells how many more bytes that may take.
func New(dir string, surplus func() int64, offset int64, limits Limits) *Feed {
	f := &Feed{limits: limits, start: offset, released: offset, end: offset, spill: spill{dir: dir, surplus: surplus}}
	f.changed.L = &f.mu
	return f
}

// Write adds bytes. It never fails, nor waits for the disk.
func (f *Feed) Write(b []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for rest := b; len(rest) > 0; {
		if (f.end-f.start)%blockSize == 0 {
			f.blocks = append(f.blocks, block{bytes: make([]byte, 0, blockSize)})
		}
		last := &f.blocks[len(f.blocks)-1]
		n := min(len(rest), blockSize-len(last.bytes))
		last.bytes, rest = append(last.bytes, rest[:n]...), rest[n:]
		f.end += int64(n)
	}
	return len(b), nil
}

// Release lets readers have the bytes up to an offset, and applies the limits. If the file could not grow,
// it ends the readers for whom memory is not enough.
func (f *Feed) Release(offset int64, limits Limits) {
	f.mu.Lock()
	defer f.mu.Unlock()
	news := offset > f.released
	f.released, f.limits = offset, limits
	needed := f.released - limits.Backlog
	for _, r := range f.readers {
		switch lag := f.released - r.offset; {
		case r.err != nil:
		case lag > limits.Lag:
			r.err, news = ErrBehind, true
		case lag > limits.Backlog+memorySlack && f.spill.err != nil:
			r.err, news = fmt.Errorf("cannot keep what it has yet to be sent: %w", f.spill.err), true
		default:
			needed = min(needed, r.offset)
		}
	}
	f.spill.err = nil
	for f.start+blockSize <= needed {
		f.spill.forget(f.blocks[0])
		f.blocks[0], f.blocks = block{}, f.blocks[1:]
		f.start += blockSize
	}
	if f.tendFile(); news {
		f.changed.Broadcast()
	}
}

// Span returns the offsets between which a reader can begin.
func (f *Feed) Span() (start, end int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.start, f.end
}

// Usage returns how many bytes are in memory, and how many in the file.
func (f *Feed) Usage() (memory, disk int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return int64(len(f.blocks)-f.spill.blocks) * blockSize, int64(f.spill.blocks) * blockSize
}

// Close ends every reader and frees the file.
func (f *Feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = errClosed
	f.tendFile()
	f.changed.Broadcast()
}

// Reader is a place in a feed. It keeps all that follows until it is closed.
type Reader struct {
	feed   *Feed
	offset int64
	err    error
}

// ReaderAt returns a reader, or nil if the offset is outside the Span.
func (f *Feed) ReaderAt(offset int64) *Reader {
	f.mu.Lock()
	defer f.mu.Unlock()
	if offset < f.start || offset > f.end {
		return nil
	}
	r := &Reader{feed: f, offset: offset}
	f.readers = append(f.readers, r)
	return r
}

// Err returns what Next would fail with.
func (r *Reader) Err() error {
	r.feed.mu.Lock()
	defer r.feed.mu.Unlock()
	return cmp.Or(r.err, r.feed.err)
}

// Next waits for some bytes and returns them. They never change.
func (r *Reader) Next() ([]byte, error) {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	for r.err == nil && f.err == nil && r.offset >= f.released {
		f.changed.Wait()
	}
	if err := cmp.Or(r.err, f.err); err != nil {
		return nil, err
	}
	b, within := f.blocks[(r.offset-f.start)/blockSize], (r.offset-f.start)%blockSize
	if b.bytes == nil {
		// The reader keeps the slot from being used again, unless it ends meanwhile.
		file := f.spill.file
		f.mu.Unlock()
		b.bytes = make([]byte, blockSize)
		_, err := file.ReadAt(b.bytes, b.slot*blockSize)
		f.mu.Lock()
		if err != nil {
			err = fmt.Errorf("cannot read what was kept for it: %w", err)
		}
		if err := cmp.Or(r.err, f.err, err); err != nil {
			return nil, err
		}
	}
	size := min(int64(len(b.bytes))-within, f.released-r.offset)
	r.offset += size
	return b.bytes[within : within+size : within+size], nil
}

// Close ends the reader, and a Next that waits.
func (r *Reader) Close() {
	f := r.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	r.err = cmp.Or(r.err, context.Canceled)
	f.readers = slices.DeleteFunc(f.readers, func(other *Reader) bool { return other == r })
	f.changed.Broadcast()
}
