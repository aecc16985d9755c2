package storage

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"
)

// A snapshot travels, to a backup or to another node, as:
//
//	"broker snapshot\n" · Format · the root's ID · the next chunk's ID
//	for each chunk, in any order: its ID · its size · its contents
//	0 · the XXH3 of all before
//
// Every number takes 8 bytes, big-endian.
const transferMagic = "broker snapshot\n"

// ErrBadSnapshot says that a stream is not what Snapshot.WriteTo wrote.
var ErrBadSnapshot = errors.New("not a whole, sound snapshot")

// WriteTo writes the snapshot for Receive. It fails with a *DamageError rather than pass damage on.
func (sn *Snapshot) WriteTo(w io.Writer) (written int64, err error) {
	hash := xxh3.New()
	out := bufio.NewWriterSize(io.MultiWriter(w, hash), 256<<10)
	put := func(numbers []uint64, contents []byte) error {
		_ = binary.Write(out, binary.BigEndian, numbers) // the next write repeats an error
		_, err := out.Write(contents)
		written += int64(8*len(numbers) + len(contents))
		return err
	}
	_ = put(nil, []byte(transferMagic))
	_ = put([]uint64{Format, sn.manifest.Root, sn.manifest.NextChunk}, nil)
	err = sn.eachChunk(func(id uint64, contents []byte) error { return put([]uint64{id, uint64(len(contents))}, contents) })
	if err != nil {
		return written, err
	}
	_ = put([]uint64{0}, nil)
	if err := out.Flush(); err != nil {
		return written, err
	}
	return written + 8, binary.Write(w, binary.BigEndian, hash.Sum64())
}

// Receive makes a closed data directory, which must not exist yet, of what Snapshot.WriteTo wrote. It reads
// no further than that, so r should be buffered. After an error there is no directory, and after a crash one
// that does not open.
func Receive(dir string, r io.Reader) error {
	return createDirectory(dir, func(m *manifest, db *chunkDB) error { return readSnapshot(r, m, db.write) })
}

// readSnapshot passes the chunks to store, and notes in the manifest how to reach them.
func readSnapshot(r io.Reader, m *manifest, store func(*parcel) error) (err error) {
	defer func() {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("%w: it ends too early", ErrBadSnapshot)
		}
	}()
	hash := xxh3.New()
	in := io.TeeReader(r, hash)
	var header struct {
		Magic              [len(transferMagic)]byte
		Format, Root, Next uint64
	}
	switch err := binary.Read(in, binary.BigEndian, &header); {
	case err != nil:
		return err
	case string(header.Magic[:]) != transferMagic:
		return fmt.Errorf("%w: it does not begin like one", ErrBadSnapshot)
	case header.Format > Format:
		return fmt.Errorf("the snapshot has format %d, and this version of broker reads up to %d", header.Format, Format)
	}
	m.Root, m.NextChunk = header.Root, header.Next
	if err := readChunks(in, store); err != nil {
		return err
	}
	var sum uint64
	if err := binary.Read(r, binary.BigEndian, &sum); err != nil || sum == hash.Sum64() {
		return err
	}
	return fmt.Errorf("%w: its checksum is wrong", ErrBadSnapshot)
}

func readChunks(in io.Reader, store func(*parcel) error) error {
	var contents bytes.Buffer
	var p parcel
	for {
		var id uint64
		var size int64
		if err := binary.Read(in, binary.BigEndian, &id); err != nil {
			return err
		}
		if id == 0 || contents.Len() >= parcelSize {
			p.bytes = contents.Bytes()
			if err := store(&p); err != nil || id == 0 {
				return err
			}
			contents.Reset()
			p.chunks = p.chunks[:0]
		}
		if err := binary.Read(in, binary.BigEndian, &size); err != nil {
			return err
		}
		if size < 0 || size > maxChunk {
			return fmt.Errorf("%w: a size is wrong", ErrBadSnapshot)
		}
		if _, err := io.CopyN(&contents, in, size); err != nil {
			return err
		}
		contents.Write(make([]byte, checksumSize))
		p.chunks = append(p.chunks, parcelChunk{id, contents.Len()})
	}
}

// maxChunk is what Chunk.size can count.
const maxChunk = 1<<32 - 1
