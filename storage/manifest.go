package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/nats-io/nuid"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/journal"
	"example.org/broker/storage/raftlog"
)

// Format is the version of everything in a data directory. Each version only adds to the one before,
// so an older directory is upgraded by changing the number in its manifest.
const Format = 2

// manifest names the last complete checkpoint. Replacing it is what makes a checkpoint count. Its file
// has one line of JSON and then that line's CRC-32C in hexadecimal.
type manifest struct {
	Format int    `json:"format"`
	Store  string `json:"store"`
	// Run is the number of times that the store was opened.
	Run uint32 `json:"run"`

	// Generation is the number of times that all data was replaced. Each has a directory of chunks.
	Generation int `json:"generation,omitempty"`
	// Root is the chunk from which all data is reached, or 0 before the first checkpoint. Garbage is
	// the chunk that lists what only the checkpoint before needed.
	Root    uint64 `json:"root"`
	Garbage uint64 `json:"garbage"`
	// NextChunk is the least ID that is not in use. Any from there on is from an unfinished checkpoint.
	NextChunk uint64 `json:"next_chunk"`

	// Journal is where the batches begin that the checkpoint lacks. If Closed, there are none, nor files.
	Journal         journal.Position `json:"journal"`
	JournalFileSize int64            `json:"journal_file_size"`
	Closed          bool             `json:"closed"`

	// Group is set for a member of a replicated group. Its journal is a Raft log, and may begin before the checkpoint.
	Group *raftlog.Mark `json:"group,omitempty"`
}

const defaultJournalFileSize = 8 << 20

// newManifest describes an empty directory.
func newManifest(journalFileSize int64) manifest {
	return manifest{
		Format: Format, Store: nuid.Next(), NextChunk: 1,
		Journal: journal.Position{File: 1}, JournalFileSize: journalFileSize, Closed: true,
	}
}

// chunksDir returns the path of the chunks in a data directory.
func (m manifest) chunksDir(dir string) string {
	if m.Generation == 0 {
		return filepath.Join(dir, chunksName)
	}
	return filepath.Join(dir, fmt.Sprintf("%s-%d", chunksName, m.Generation))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksumLine(line []byte) []byte {
	return fmt.Appendf(nil, "%08x\n", crc32.Checksum(line, castagnoli))
}

func (m manifest) write(fsys disk.FS, path string) error {
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return disk.Replace(fsys, path, func(f disk.File) error {
		_, err := f.WriteAt(fmt.Appendf(nil, "%s\n%s", line, checksumLine(line)), 0)
		return err
	})
}

func readManifest(fsys disk.FS, path string) (m manifest, found bool, err error) {
	f, err := fsys.Open(path, disk.Buffered)
	if errors.Is(err, fs.ErrNotExist) {
		return m, false, nil
	} else if err != nil {
		return m, false, err
	}
	defer f.Close()
	contents, err := io.ReadAll(io.NewSectionReader(f, 0, 1<<20))
	if err != nil {
		return m, true, err
	}
	line, checksum, _ := bytes.Cut(contents, []byte("\n"))
	err = json.Unmarshal(line, &m)
	switch {
	case m.Format > Format && len(checksum) == len(checksumLine(line)) && !bytes.Equal(checksum, checksumLine(line)):
		return m, true, disk.Damaged(path, "wrong checksum, unless it really has format %d", m.Format)
	case m.Format > Format:
		return m, true, errNewerFormat(path, m.Format)
	case err != nil || !bytes.Equal(checksum, checksumLine(line)):
		return m, true, disk.Damaged(path, "wrong checksum")
	}
	return m, true, nil
}
