package storage

import (
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/rs/zerolog"
)

// badgerLog passes Badger's log lines on, and remembers its first error: there are failures, of a sync
// among them, that Badger logs but does not return.
type badgerLog struct {
	log   zerolog.Logger
	first atomic.Pointer[error]
}

func (l *badgerLog) failure() error {
	if err := l.first.Load(); err != nil {
		return *err
	}
	return nil
}

func (l *badgerLog) Errorf(format string, args ...any) {
	// A failed read shows in our own checksum, and need not stop the writes.
	if strings.HasPrefix(format, "Unable to read") || strings.HasPrefix(format, "Key: ") {
		l.Warningf(format, args...)
		return
	}
	err := fmt.Errorf("badger: "+strings.TrimSpace(format), args...)
	l.first.CompareAndSwap(nil, &err)
	l.log.Error().Msgf(strings.TrimSpace(format), args...)
}

func (l *badgerLog) Warningf(format string, args ...any) {
	l.log.Warn().Msgf(strings.TrimSpace(format), args...)
}

func (l *badgerLog) Infof(format string, args ...any) {
	l.log.Trace().Msgf(strings.TrimSpace(format), args...)
}

func (l *badgerLog) Debugf(string, ...any) {}
