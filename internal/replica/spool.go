package replica

import (
	"bytes"
	"errors"
	"os"
	"sync"
	"sync/atomic"
)

const (
	spoolMemory   = 8 << 20
	spoolFileSize = 32 << 20
	// spoolShare is the part of the disk's surplus that the files may take: one in so many. A full sync needs the rest.
	spoolShare = 4
)

var errDiscarded = errors.New("the connection was given up")

// spool is a pipe that overflows from memory into files. These have no name, and each goes once it is read.
// Only when the disk has no room to spare does the writer wait, and so in the end the master.
type spool struct {
	dir            string
	surplus        func() int64
	arrived, taken atomic.Int64

	mu      sync.Mutex
	changed sync.Cond
	memory  bytes.Buffer // older than what is in the files
	files   []*spoolFile
	err     error // for the reader, after the last byte
}

type spoolFile struct {
	*os.File
	read, written int64
}

func newSpool(dir string, surplus func() int64) *spool {
	s := &spool{dir: dir, surplus: surplus}
	s.changed.L = &s.mu
	return s
}

func (s *spool) put(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && !s.tryPut(data) {
		s.changed.Wait()
	}
	s.arrived.Add(int64(len(data)))
	s.changed.Broadcast()
}

func (s *spool) tryPut(data []byte) bool {
	if len(s.files) == 0 && s.memory.Len() < spoolMemory {
		s.memory.Write(data)
		return true
	}
	if (len(s.files) == 0 || s.files[len(s.files)-1].written >= spoolFileSize) && !s.addFile() {
		return false
	}
	last := s.files[len(s.files)-1]
	if _, err := last.WriteAt(data, last.written); err != nil {
		s.dropRead()
		return false
	}
	last.written += int64(len(data))
	return true
}

func (s *spool) addFile() bool {
	if int64(len(s.files)+1)*spoolFileSize*spoolShare > s.surplus() {
		return false
	}
	file, err := os.CreateTemp(s.dir, "broker.spool-")
	if err != nil {
		return false
	}
	_ = os.Remove(file.Name()) // at worst it stays behind
	s.files = append(s.files, &spoolFile{File: file})
	return true
}

func (s *spool) dropRead() {
	for len(s.files) > 0 && s.files[0].read == s.files[0].written {
		s.files[0].Close()
		s.files = s.files[1:]
	}
}

func (s *spool) Read(p []byte) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.memory.Len() == 0 && len(s.files) == 0 {
		if s.err != nil {
			return 0, s.err
		}
		s.changed.Wait()
	}
	if s.memory.Len() > 0 {
		n, err = s.memory.Read(p)
	} else {
		first := s.files[0]
		n, err = first.ReadAt(p[:min(int64(len(p)), first.written-first.read)], first.read)
		first.read += int64(n)
		s.dropRead()
	}
	s.taken.Add(int64(n))
	s.changed.Broadcast()
	return n, err
}

// end says why no more comes.
func (s *spool) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.changed.Broadcast()
}

// discard ends the spool, and drops what it holds.
func (s *spool) discard() {
	s.end(errDiscarded)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.files {
		file.Close()
	}
	s.memory, s.files = bytes.Buffer{}, nil
}
