package rdb

import (
	"encoding/binary"
	"fmt"
	"io"

	"example.org/broker/keyspace"
)

// FileOptions say how to write an RDB file.
type FileOptions struct {
	// Version is from Dialect.Version. What it has no form for is converted: the fields of a hash lose
	// their deadlines, a stream its idempotent IDs, and released entries go to ReleasedConsumer.
	Version int
	// ReleaseJobs writes leased, delayed and dead jobs as ready ones. Otherwise they are left out.
	ReleaseJobs bool
}

// FileEncoder writes an RDB file: properties, libraries, and then each database with its keys.
type FileEncoder struct {
	e   Encoder
	out summingWriter
}

type summingWriter struct {
	io.Writer
	sum uint64
}

func (w *summingWriter) Write(b []byte) (int, error) {
	w.sum = Checksum(w.sum, b)
	return w.Writer.Write(b)
}

// NewFileEncoder begins a file.
func NewFileEncoder(w io.Writer, ks Keyspace, o FileOptions) *FileEncoder {
	f := &FileEncoder{out: summingWriter{Writer: w}}
	f.e = Encoder{keyspace: ks, sink: &f.out, version: o.Version, releaseJobs: o.ReleaseJobs}
	magic := "REDIS%04d"
	if o.Version == valkey9 {
		magic = "VALKEY%03d"
	}
	f.e.pending = fmt.Appendf(nil, magic, o.Version)
	return f
}

func (f *FileEncoder) op(code byte) { f.e.pending = append(f.e.pending, code) }

// Property writes a fact about the file, which a reader may ignore.
func (f *FileEncoder) Property(name string, value any) {
	f.op(markProperty)
	f.e.String([]byte(name))
	f.e.String(fmt.Append(nil, value))
}

// Library writes the code of a library.
func (f *FileEncoder) Library(code string) {
	f.op(opLibrary)
	f.e.String([]byte(code))
}

// Database begins one that has so many keys, and so many of them with a deadline.
func (f *FileEncoder) Database(index, keys, expiring int) {
	f.op(markDatabase)
	f.e.count(index)
	f.op(markTableSizes)
	f.e.count(keys)
	f.e.count(expiring)
}

// Key writes a key with its deadline and its value, and returns the first error so far.
func (f *FileEncoder) Key(key []byte, entry keyspace.Entry) error {
	if entry.Deadline != 0 {
		f.op(markDeadline)
		f.e.time(entry.Deadline)
	}
	f.e.Pair(key, entry)
	return f.e.err
}

// Items is the number of strings, elements, members, fields and entries that have been written.
func (f *FileEncoder) Items() int64 { return f.e.written }

// Close ends the file, and returns the first error.
func (f *FileEncoder) Close() error {
	f.op(markEnd)
	if err := f.e.Flush(); err != nil {
		return err
	}
	return binary.Write(f.out.Writer, binary.LittleEndian, f.out.sum)
}
