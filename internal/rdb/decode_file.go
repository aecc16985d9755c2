package rdb

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// A file is "REDIS" and a version of four digits, or "VALKEY" and three; then records; then an end mark
// and, from version 5 on, the checksum of all that or 0. A record is a form, a key and a value's contents,
// or else begins with one of these bytes.
const (
	markKeyMetadata = 0xF3 // n × (a module's class (4), its fields); in Valkey, a slot that is being imported
	markSlotSizes   = 0xF4 // three lengths
	markModuleData  = 0xF7 // a module's type, its fields
	markIdle        = 0xF8 // a length, for the next key
	markFrequency   = 0xF9 // a byte, likewise
	markProperty    = 0xFA // name, value
	markTableSizes  = 0xFB // two lengths
	markDeadline    = 0xFC // a time, for the next key
	markOldDeadline = 0xFD // Unix seconds (4), likewise
	markDatabase    = 0xFE // a length
	markEnd         = 0xFF
)

const (
	fileHeaderSize   = 9
	firstWithSum     = 5
	valkeyOwnVersion = 80 // from which Valkey's format goes its own way
)

// ErrTruncated says that a file ends before its end mark and checksum.
var ErrTruncated = errors.New("the file ends too early: it is truncated, or still being written")

// Sink takes what a file holds.
type Sink interface {
	Keyspace
	// Put stores a key. A long list or stream comes several times as it grows, always as the same object,
	// and is whole only the last time. Until then it must be ready for more changes when Put returns.
	Put(db int, key []byte, entry keyspace.Entry, whole bool) error
	// AddLibrary stores the code of a library of functions.
	AddLibrary(code []byte) error
}

// FileInfo is what a file says besides its keys and libraries.
type FileInfo struct {
	// Server names the program that wrote it, with its version.
	Server string
	// StreamDB is the database that the commands after a full sync begin in.
	StreamDB int
	// Scripts are those that Redis 6.2 expects a replica to know.
	Scripts [][]byte
	// Modules names those whose own state, such as a search index, was left out.
	Modules []string
}

// fileDecoder reads one file.
type fileDecoder struct {
	*Decoder
	FileInfo
	source *summedReader
	sink   Sink

	version  int
	db       int
	deadline int64 // of the next key
	foreign  foreignKeys
}

// ReadFile reads an RDB file, and not a byte more. Whatever the file's size, it holds one string or packed
// node at a time. After an error the sink has a part of the contents, which must be thrown away.
func ReadFile(r *bufio.Reader, sink Sink) (FileInfo, error) {
	f := fileDecoder{source: &summedReader{from: r}, sink: sink}
	f.Decoder = NewDecoder(f.source, sink)
	f.file = &fileOptions{grown: func(entry keyspace.Entry) { f.check(sink.Put(f.db, f.key, entry, false)) }}
	f.header()
	for f.ok() && f.record() {
	}
	if sum := f.source.settle(); f.version >= firstWithSum {
		stored := f.fixed64()
		f.require(stored == 0 || stored == sum, "the checksum is wrong: the file is damaged")
		f.source.settle()
	}
	if errors.Is(f.err, io.ErrUnexpectedEOF) {
		return f.FileInfo, ErrTruncated
	}
	return f.FileInfo, f.foreign.explain(f.err)
}

func (f *fileDecoder) header() {
	head, err := f.source.from.Peek(fileHeaderSize)
	digits, isRedis := bytes.CutPrefix(head, []byte("REDIS"))
	if !isRedis {
		digits, f.valkey = bytes.CutPrefix(head, []byte("VALKEY"))
	}
	version, notNumber := strconv.ParseUint(string(digits), 10, 16)
	switch f.version = int(version); {
	case err != nil && (isRedis || f.valkey || !errors.Is(err, io.EOF)):
		f.check(err)
	case !isRedis && !f.valkey || notNumber != nil || version == 0:
		f.check(errors.New(guessContents(head)))
	case isRedis && version > Version || f.valkey && version != valkeyOwnVersion:
		f.check(unsupported("the format %s is newer than those of Redis 8.8 and Valkey 9.1", head))
	}
	f.fixed(fileHeaderSize)
}

const appendOnlyAdvice = "have Redis load it and then SAVE, or follow that Redis with REPLICAOF"

// guessContents says what a file is instead, from its first bytes.
func guessContents(head []byte) string {
	begins := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case len(head) == 0:
		return "the file is empty"
	case begins("*") || begins("#TS:") || begins("file "):
		return "this is an append-only file or its manifest, not an RDB file: " + appendOnlyAdvice
	}
	for magic, program := range map[string]string{"\x1f\x8b": "gzip", "\x28\xb5\x2f\xfd": "zstd", "\xfd7zXZ": "xz", "BZh": "bzip2"} {
		if begins(magic) {
			return fmt.Sprintf("the file is compressed: try %s -dc FILE | broker import -", program)
		}
	}
	return fmt.Sprintf("this is not an RDB file: it begins with %q", head)
}

// record reads one, and reports whether another follows.
func (f *fileDecoder) record() bool {
	switch mark := f.byte(); mark {
	case markEnd:
		return false
	case markDatabase:
		db := f.length()
		if db >= config.Databases {
			f.check(unsupported("database %d is in use, and the last one here is %d: SWAPDB or MOVE its keys first", db, config.Databases-1))
		}
		f.db = int(db)
	case markDeadline:
		f.deadline = max(f.time(), 1)
	case markOldDeadline:
		f.deadline = max(1000*int64(binary.LittleEndian.Uint32(f.fixed(4))), 1)
	case markProperty:
		f.property(string(f.string(&f.member)), f.string(&f.value))
	case opLibrary:
		f.library(f.string(&f.value))
	case opPreReleaseLibrary:
		f.check(unsupported("a library has the form of a release candidate of Redis 7.0"))
	case markModuleData:
		f.moduleData()
	case markKeyMetadata:
		f.keyMetadata()
	case markFrequency:
		f.byte()
	case markSlotSizes:
		f.length()
		fallthrough
	case markTableSizes:
		f.length()
		fallthrough
	case markIdle:
		f.length()
	default:
		f.pair(Form(mark))
	}
	return true
}

func (f *fileDecoder) property(name string, value []byte) {
	switch name {
	case "redis-ver":
		f.Server = "Redis " + printable(value)
	case "valkey-ver":
		f.Server = "Valkey " + printable(value)
	case "aof-preamble", "aof-base":
		f.require(string(value) == "0", "this is the first part of an append-only file, without the later writes: "+appendOnlyAdvice)
	case "repl-stream-db":
		f.StreamDB, _ = strconv.Atoi(string(value))
	case "lua":
		f.Scripts = append(f.Scripts, bytes.Clone(value))
	}
}

func (f *fileDecoder) library(code []byte) {
	if !f.ok() {
		return
	}
	if err := f.sink.AddLibrary(code); err != nil {
		f.check(unsupported("a library of functions does not load: %v", err))
	}
}

func (f *fileDecoder) pair(form Form) {
	if !f.ok() {
		return
	}
	f.file.omitted, f.file.module = false, ""
	key, entry, _ := f.Pair(form)
	switch entry.Deadline, f.deadline = f.deadline, 0; {
	case !f.ok():
	case f.file.module != "":
		f.foreign.add(f.file.module, f.db, key)
	case !f.file.omitted:
		f.check(f.sink.Put(f.db, key, entry, true))
	}
	if !f.ok() {
		f.err = fmt.Errorf("%s: %w", describeKey(f.db, key), f.err)
	}
}

func describeKey(db int, key []byte) string { return fmt.Sprintf("key %.80q in database %d", key, db) }

// printable makes a word from a file fit for a message.
func printable(word []byte) string {
	quoted := fmt.Sprintf("%+.40q", word)
	return quoted[1 : len(quoted)-1]
}

// summedReader computes the checksum of what is read, a buffer at a time.
type summedReader struct {
	from   *bufio.Reader
	window []byte // into its buffer
	read   int    // of the window
	sum    uint64
}

// settle takes what was read out of the buffer, and returns the checksum so far.
func (r *summedReader) settle() uint64 {
	r.sum = Checksum(r.sum, r.window[:r.read])
	_, _ = r.from.Discard(r.read) // they are buffered
	r.window, r.read = nil, 0
	return r.sum
}

func (r *summedReader) refill() error {
	r.settle()
	_, err := r.from.Peek(1)
	r.window, _ = r.from.Peek(r.from.Buffered())
	return err
}

func (r *summedReader) ReadByte() (byte, error) {
	if r.read == len(r.window) {
		if err := r.refill(); err != nil {
			return 0, err
		}
	}
	r.read++
	return r.window[r.read-1], nil
}

func (r *summedReader) Read(p []byte) (int, error) {
	if r.read == len(r.window) {
		if err := r.refill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.window[r.read:])
	r.read += n
	return n, nil
}
