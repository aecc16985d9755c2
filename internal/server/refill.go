package server

import (
	"errors"
	"fmt"
	"os"

	"example.org/broker/internal/engine"
	"example.org/broker/storage"
	"example.org/broker/storage/disk"
)

// A member whose data is damaged sets its directory aside and starts over on an empty one, which the leader
// admits in its place. The damaged one is deleted only once the node votes again: if the others lose their
// data too, it is what `broker repair` has to work with.

// ErrRefill is returned by Open or Run when the server must be opened again, to get its data from its group.
var ErrRefill = errors.New("this node's data is damaged, and it will refill from the others")

func (s *Server) damagedDir() string { return engine.DataDir(s.config.Dir) + ".damaged" }

func (s *Server) isRefilling() bool {
	_, err := os.Stat(s.damagedDir())
	return err == nil
}

// refillIfPossible follows a read that met damage. The node goes on with what it has if the group needs it.
func (s *Server) refillIfPossible(damage error) {
	if s.group != nil && s.group.Status().Dispensable {
		s.Store.Abandon(damage)
	}
}

// setAsideIfDamaged takes the error that has closed the store. Of fewer than three voters, none can be replaced.
func (s *Server) setAsideIfDamaged(cause error, voters int) error {
	if _, damaged := errors.AsType[*storage.DamageError](cause); !damaged || voters < 3 {
		return cause
	}
	data, aside := engine.DataDir(s.config.Dir), s.damagedDir()
	if s.isRefilling() { // the earlier one has more
		aside = s.incomingDir()
		_ = os.RemoveAll(aside) // if it stays, the renaming fails
	}
	if err := errors.Join(os.Rename(data, aside), disk.Real{}.SyncDir(s.config.Dir)); err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w: %w", ErrRefill, cause)
}

// forgetDamaged must be called only when this node has a vote, and its group a leader.
func (s *Server) forgetDamaged() {
	if !s.isRefilling() {
		return
	}
	dir := s.damagedDir() // only the loop may read the settings
	go func() {
		if err := os.RemoveAll(dir); err != nil {
			s.log.Warn().Err(err).Msg("cannot delete the damaged directory")
		}
	}()
}
