package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrUnrecovered says that a directory's journal has writes that its checkpoint lacks.
var ErrUnrecovered = errors.New("the broker did not stop cleanly")

// ReadStopped lends the checkpoint of a directory that was closed, without loading its data. The
// directory stays locked meanwhile, and keeps its format.
func ReadStopped(dir string, read func(*Snapshot) error) error {
	if _, err := os.Stat(filepath.Join(dir, manifestName)); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s has no data of a broker", dir)
	}
	s, err := Open(Options{Dir: dir}, Settings{})
	if err != nil {
		return err
	}
	if err = ErrUnrecovered; s.manifest.Closed && s.manifest.Root != 0 {
		snapshot := s.pin()
		err = read(snapshot)
		snapshot.Close()
	}
	return errors.Join(err, s.db.close(), s.lock.Close())
}
