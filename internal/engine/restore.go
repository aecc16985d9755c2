package engine

import (
	"errors"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
)

// Restore fills a store's directory that has no data with what receive makes at another path, and returns
// the number of keys. The data follows no master, even if that of the backup did: a full sync would undo it.
func Restore(dir string, receive func(incoming string) error) (keys int, err error) {
	err = fill(storage.Options{Dir: dir}, config.Default(), receive, func(e *Engine) {
		e.SetUpstream(Upstream{})
		for i := range config.Databases {
			keys += e.Keyspace.DB(i).Len()
		}
	})
	return keys, err
}

// ReadStopped lends a snapshot of a directory on which no broker runs. If the last one was killed, the
// data is first recovered, as at a start.
func ReadStopped(dir string, read func(*storage.Snapshot) error) error {
	if err := storage.ReadStopped(dir, read); !errors.Is(err, storage.ErrUnrecovered) {
		return err
	}
	e, err := Open(storage.Options{Dir: dir}, new(config.Default()), unobserved{})
	if err == nil {
		err = e.Store.Close()
	}
	if err != nil {
		return err
	}
	return storage.ReadStopped(dir, read)
}
