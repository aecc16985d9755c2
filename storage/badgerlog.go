package storage

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/storage/internal/rawbadger"
)

// badgerLog passes Badger's log lines on, and remembers its first error: there are failures, of a sync
// among them, that Badger logs but does not return.
type badgerLog struct {
	log    zerolog.Logger
	first  atomic.Pointer[error]
	failed chan struct{}
}

func newBadgerLog(log zerolog.Logger) *badgerLog {
	return &badgerLog{log: log.With().Str("from", "badger").Logger(), failed: make(chan struct{})}
}

func (l *badgerLog) failure() error {
	if err := l.first.Load(); err != nil {
		return *err
	}
	return nil
}

// fail records an error, unless it is nil, after which nothing more may be written.
func (l *badgerLog) fail(err error) {
	if err != nil && l.first.CompareAndSwap(nil, &err) {
		close(l.failed)
	}
}

// lastChance is how long a call into Badger may still take after a failure.
const lastChance = 3 * time.Second

// await calls Badger, and returns any failure that it has logged by the end. It does not wait for ever,
// as Badger does behind a table that it cannot write.
func (l *badgerLog) await(call func() error) error {
	done := make(chan error, 1)
	go func() { done <- rawbadger.Guard(call) }()
	select {
	case err := <-done:
		return cmp.Or(l.failure(), err)
	case <-l.failed:
	}
	select {
	case <-done:
	case <-time.After(lastChance):
	}
	return l.failure()
}

func (l *badgerLog) Errorf(format string, args ...any) {
	// A failed read shows in our own checksum, and need not stop the writes.
	if strings.HasPrefix(format, "Unable to read") || strings.HasPrefix(format, "Key: ") || strings.HasPrefix(format, "Invalid read") {
		l.Infof(format, args...)
		return
	}
	l.fail(fmt.Errorf("badger: "+strings.TrimSpace(format), args...))
	l.log.Error().Msgf(strings.TrimSpace(format), args...)
}

func (l *badgerLog) Warningf(format string, args ...any) {
	// That is all Badger says about a compaction whose write or sync failed, before it tries again.
	if strings.HasPrefix(format, "While running doCompact") {
		l.Errorf(format, args...)
		return
	}
	l.log.Warn().Msgf(strings.TrimSpace(format), args...)
}

func (l *badgerLog) Infof(format string, args ...any) {
	l.log.Trace().Msgf(strings.TrimSpace(format), args...)
}

func (l *badgerLog) Debugf(string, ...any) {}
