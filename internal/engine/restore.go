package engine

import (
	"errors"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
)

// Restore fills a store's directory that has no data with what receive makes at another path, and returns
// the number of keys. The data follows no master, even if that of the backup did: a full sync would undo it.
func Restore(dir string, receive func(incoming string) error) (keys int, err error) {
	cfg := config.Default()
	err = fill(storage.Options{Dir: dir}, cfg, func(incoming string) error {
		if err := receive(incoming); err != nil {
			return err
		}
		// A checksum does not prove that the data loads, and once it is adopted there is no way back.
		e, err := Open(storage.Options{Dir: incoming}, &cfg, Unobserved{})
		if err != nil {
			return err
		}
		e.SetUpstream(e.upstream.WithoutMaster())
		keys = e.Keys()
		return e.Store.Close()
	})
	return keys, err
}

// ReadStopped lends a snapshot of a directory on which no broker runs. If the last one was killed, the
// data is first recovered, as at a start, unless that would upgrade it.
func ReadStopped(dir string, read func(*storage.Snapshot) error) error {
	if err := checkOwner(dir); err != nil {
		return err
	}
	if err := storage.ReadStopped(dir, read); !errors.Is(err, storage.ErrUnrecovered) {
		return err
	}
	e, err := Open(storage.Options{Dir: dir}, new(config.Default()), Unobserved{})
	if err == nil {
		err = e.Store.Close()
	}
	if err != nil {
		return err
	}
	return storage.ReadStopped(dir, read)
}
