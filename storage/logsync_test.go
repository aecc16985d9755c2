package storage

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/rs/zerolog"
)

// syncWitness is told of each sync of a value log.
type syncWitness struct {
	badger.Logger
	synced func(log uint32)
}

func (w syncWitness) Infof(format string, args ...any) {
	if strings.HasPrefix(format, "synced value log") {
		w.synced(args[0].(uint32))
	}
}

// deaf misses the line on which a logSyncer depends.
type deaf struct{ badger.Logger }

func (deaf) Debugf(string, ...any) {}

func openSynced(t *testing.T, s *logSyncer, log badger.Logger) (*internals, func(key, value []byte) error) {
	db, err := badger.Open(badgerOptions(t.TempDir(), log).WithValueLogFileSize(1 << 20))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	in := internalsOf(db)
	s.begin(in)
	return in, func(key, value []byte) error {
		txn := db.NewTransaction(true)
		must(t, txn.Set(key, value))
		return s.commit(txn)
	}
}

func TestAValueIsSyncedBeforeTheIndexNamesIt(t *testing.T) {
	var (
		mu         sync.Mutex
		in         *internals
		key, value []byte
		synced     []uint32
		durable    bool
	)
	s := &logSyncer{Logger: syncWitness{newBadgerLog(zerolog.Nop()), func(log uint32) {
		mu.Lock()
		defer mu.Unlock()
		synced = append(synced, log)
		durable = durable || bytes.Contains(in.valueLog(log).Data, value)
		if bytes.Contains(in.memTableLog().Data, key) {
			t.Errorf("the index has %s already", key)
		}
	}}}
	in, set := openSynced(t, s, s)
	for i := range 8 {
		mu.Lock()
		key, synced, durable = fmt.Appendf(nil, "the key %d", i), nil, false
		value = bytes.Repeat(fmt.Appendf(nil, "value %d", i), 50_000)
		mu.Unlock()
		first := in.activeLog()
		must(t, set(key, value))
		if want := slices.Compact([]uint32{first, in.activeLog()}); !durable || !slices.Equal(synced, want) {
			t.Errorf("write %d synced the logs %v of %v; with its value: %v", i, synced, want, durable)
		}
	}
	if in.activeLog() < 3 {
		t.Error("too few writes closed a log")
	}
}

func TestACommitFailsUnlessItsValuesWereSynced(t *testing.T) {
	s := &logSyncer{Logger: newBadgerLog(zerolog.Nop())}
	_, set := openSynced(t, s, deaf{s})
	if err := set([]byte("key"), make([]byte, 100)); !errors.Is(err, errLogNotSynced) {
		t.Errorf("got %v", err)
	}
}
