package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.org/broker/storage/disk"
)

const (
	// heavyPieces share the ballast's bytes.
	heavyPieces = 16
	// The other pieces are there for their inodes. All together are enough for the files that a start makes,
	// with the most that must be free besides.
	ballastPieces = heavyPieces + mostNewFiles
)

// ballast is files that hold nothing but blocks and inodes. When another program fills the disk, they are
// what the store has left to drain and to restart with. Their contents never matter.
type ballast struct {
	dir    string
	pieces [ballastPieces]int64 // their sizes, or 0
}

func findBallast(dir string) ballast {
	b := ballast{dir: dir}
	for i := range b.pieces {
		if info, err := os.Stat(b.path(i)); err == nil {
			b.pieces[i] = info.Size()
		}
	}
	return b
}

func (b *ballast) path(piece int) string {
	return filepath.Join(b.dir, fmt.Sprintf("%02d.ballast", piece))
}

func (b *ballast) held() (bytes, inodes int64) {
	for _, size := range b.pieces {
		bytes, inodes = bytes+size, inodes+min(size, 1)
	}
	return bytes, inodes
}

// adjust brings the ballast to about the wanted size, as far as the given room and inodes allow.
func (b *ballast) adjust(wanted, room, inodes int64) error {
	for i, size := range b.pieces {
		want := int64(1)
		if i < heavyPieces {
			want = wanted / heavyPieces
		}
		fits := room >= want+want/8-size && (size > 0 || inodes > 0)
		if size <= 2*want && (size >= want || !fits) {
			continue
		}
		if err := b.resize(i, want+want/8); err != nil {
			return err
		}
		room, inodes = room-(b.pieces[i]-size), inodes-(1-min(size, 1))
	}
	return nil
}

func (b *ballast) resize(piece int, size int64) error {
	f, err := os.OpenFile(b.path(piece), os.O_RDWR|os.O_CREATE, disk.FilePerm)
	if err != nil {
		return err
	}
	defer f.Close()
	err = disk.Allocate(f, 0, size)
	if errors.Is(err, errors.ErrUnsupported) {
		err = disk.Fill(f, b.pieces[piece], size)
	}
	if err == nil {
		err = f.Truncate(size)
	}
	if err != nil {
		return errors.Join(err, f.Truncate(b.pieces[piece]))
	}
	b.pieces[piece] = size
	return nil
}

// release gives up the last of so many first pieces, and returns its size, or 0 if there is none.
func (b *ballast) release(among int) int64 {
	for i := among - 1; i >= 0; i-- {
		if size := b.pieces[i]; size > 0 {
			b.pieces[i] = 0
			_ = os.Remove(b.path(i))       // the next look at the disk tells whether it helped
			_ = disk.Real{}.SyncDir(b.dir) // ext4 counts blocks as free only once that is durable
			return size
		}
	}
	return 0
}
