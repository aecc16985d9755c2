package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.org/broker/internal/config"
	"example.org/broker/storage"
)

// DataDir is the directory of the store within the setting dir, apart from whatever else is there.
func DataDir(dir string) string { return filepath.Join(dir, "broker") }

// IncomingDir is where the data for a store's directory is prepared.
func IncomingDir(dir string) string { return dir + ".incoming" }

// fill has a store that has no data adopt the directory that prepare makes. The store stays locked meanwhile,
// and gets all of the data or, even if the process is killed, none. It keeps its format until prepare has succeeded.
func fill(o storage.Options, cfg config.Config, prepare func(incoming string) error) (err error) {
	if err := checkOwner(o.Dir); err != nil {
		return err
	}
	_, absent := os.Stat(o.Dir)
	store, err := storage.Open(o, storeSettings(&cfg))
	if err != nil {
		return err
	}
	defer func() {
		if err = cmp.Or(err, store.Close()); err != nil && errors.Is(absent, fs.ErrNotExist) {
			err = errors.Join(err, os.RemoveAll(o.Dir))
		}
	}()
	target, incoming := New(store, &cfg, Unobserved{}), IncomingDir(o.Dir)
	err = store.RecoverIf(state{target}, func() error {
		if !target.IsEmpty() {
			return fmt.Errorf("%s has data already; choose another directory", o.Dir)
		}
		if err := os.RemoveAll(incoming); err != nil {
			return err
		}
		return prepare(incoming)
	})
	if err == nil {
		err = store.Adopt(incoming)
	}
	return errors.Join(err, os.RemoveAll(incoming))
}

// checkOwner keeps root out of another user's store. Even to read one makes files in it, which its broker
// could then not open.
func checkOwner(dir string) error {
	if info, _ := os.Stat(dir); info != nil { // or opening it will tell what is wrong
		if owner := info.Sys().(*syscall.Stat_t).Uid; os.Geteuid() == 0 && owner != 0 {
			return fmt.Errorf("%s belongs to the user %d: run this as that user, or the broker could not open the files afterwards", dir, owner)
		}
	}
	return nil
}
