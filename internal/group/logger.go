package group

import (
	"fmt"

	"github.com/rs/zerolog"
)

// raftLogger passes Raft's log lines on, each a level lower: it knows members only by number, and tells of
// each step of an election.
type raftLogger struct{ zerolog.Logger }

func (l raftLogger) at(level zerolog.Level) *zerolog.Event {
	return l.WithLevel(level).Str("from", "raft")
}

func (raftLogger) Debug(...any)          {}
func (raftLogger) Debugf(string, ...any) {}

func (l raftLogger) Info(v ...any)                    { l.Infof("%s", fmt.Sprint(v...)) }
func (l raftLogger) Infof(format string, v ...any)    { l.at(zerolog.DebugLevel).Msgf(format, v...) }
func (l raftLogger) Warning(v ...any)                 { l.Warningf("%s", fmt.Sprint(v...)) }
func (l raftLogger) Warningf(format string, v ...any) { l.at(zerolog.InfoLevel).Msgf(format, v...) }
func (l raftLogger) Error(v ...any)                   { l.Errorf("%s", fmt.Sprint(v...)) }
func (l raftLogger) Errorf(format string, v ...any)   { l.at(zerolog.WarnLevel).Msgf(format, v...) }

func (l raftLogger) Fatal(v ...any)                 { l.Panic(v...) }
func (l raftLogger) Fatalf(format string, v ...any) { l.Panicf(format, v...) }
func (l raftLogger) Panic(v ...any)                 { l.Panicf("%s", fmt.Sprint(v...)) }

func (l raftLogger) Panicf(format string, v ...any) {
	l.at(zerolog.ErrorLevel).Msgf(format, v...)
	panic(fmt.Sprintf(format, v...))
}
