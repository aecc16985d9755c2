package faults

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/config"
	"example.org/broker/storage"
	"example.org/broker/storage/disk/disktest"
	"example.org/broker/storage/journal"
)

// fate is how a life of the store ends, at some call to the disk.
type fate int

const (
	powerCut fate = iota
	killed
	oneFailure // the call fails, and later ones would not
	allFail    // to the page cache, which the next life finds as it is, that is a killed process
)

// history is one directory through many lives.
type history struct {
	t      *testing.T
	random *rand.Rand
	*workload
	fsync string
	// skip names calls that the disk only pretends to make.
	skip func(disktest.Call) bool

	scratch string
	lives   int
	root    string // of the disk; the data directory is in it
	disk    *disktest.Disk

	// states has what the data may be after each batch. It is more than one state while another is adopted.
	states map[uint64][]contents
	// A power cut must spare the batches up to durable, and any other end those up to acknowledged.
	durable, acknowledged uint64
	backup                struct {
		bytes.Buffer
		contents
	}
}

func newHistory(t *testing.T, seed int) *history {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	h := &history{
		t: t, random: random, workload: newWorkload(random, 60), scratch: disktest.TempDir(t),
		fsync:  []string{config.FsyncNever, config.FsyncAlways, config.FsyncAlways, config.FsyncEverySecond}[seed%4],
		states: map[uint64][]contents{0: {{{"", "POLICY"}: nil}}},
	}
	h.root = h.newPlace()
	must(t, os.Mkdir(h.root, 0o700))
	h.disk = disktest.New(t, h.root)
	return h
}

func (h *history) close() {
	h.disk.Close()
	must(h.t, os.RemoveAll(h.scratch))
}

func (h *history) newPlace() string {
	h.lives++
	return filepath.Join(h.scratch, fmt.Sprint(h.lives))
}

func (h *history) dir() string { return filepath.Join(h.root, "broker") }

// life is the store from a start to its fate.
type life struct {
	*history
	*node
	fate fate
	at   int64 // the call that it strikes

	phase atomic.Value // what the store was told to do
	mu    sync.Mutex
	calls int64
	hit   disktest.Call
	where string // the phase of the hit; empty until then
	image string
	cut   *rand.Rand
	retry error
}

// live runs a life, and returns the promise that it has found broken, if any.
func (h *history) live(fate fate, at int64) (*life, error) {
	l := &life{history: h, fate: fate, at: at, image: h.newPlace(), cut: rand.New(rand.NewPCG(h.random.Uint64(), 1))}
	h.disk.Intercept(l.intercept)
	l.phase.Store("recovery")
	var stopped, broken error
	if l.node, stopped = open(h.dir(), h.disk, h.fsync); stopped == nil {
		if broken = l.verify(); broken == nil {
			broken = l.work()
		}
		l.phase.Store("close")
		if stopped = l.Store.Close(); stopped == nil {
			h.durable = l.Store.Committed()
		}
		h.acknowledged = l.Store.Committed()
	}
	h.disk.Intercept(nil)

	_, isDamage := errors.AsType[*storage.DamageError](stopped)
	switch {
	case isDamage || stopped != nil && l.where == "":
		return l, stopped
	case broken != nil || l.retry != nil:
		return l, cmp.Or(broken, l.retry)
	case stopped == nil && l.where != "" && fate == oneFailure && !dispensable(l.hit):
		return l, fmt.Errorf("%v failed, and nobody was told", l.hit)
	case fate == oneFailure || fate == allFail:
		return l, nil
	case l.where == "":
		l.strike(disktest.Call{}, "stopped")
	}
	if fate == powerCut {
		h.acknowledged = h.durable
	}
	h.disk.Close()
	must(h.t, os.RemoveAll(h.root))
	h.root, h.disk = l.image, disktest.New(h.t, l.image)
	return l, nil
}

// dispensable reports whether a store may stop cleanly without noticing that a call failed: the journal's
// mark is only a second witness, and its spare files matter once they are needed.
func dispensable(call disktest.Call) bool {
	inJournal := strings.Contains(call.Path, "/journal")
	return filepath.Base(call.Path) == journal.MarkName ||
		inJournal && (call.Kind != disktest.Write && call.Kind != disktest.Sync || filepath.Ext(call.Path) != "")
}

func (l *life) intercept(call disktest.Call) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch l.calls++; {
	case l.calls == l.at:
		l.strike(call, l.phase.Load().(string))
		return disktest.ErrIO
	case l.where != "" && l.fate == allFail:
		return disktest.ErrIO
	case l.where != "" && l.fate == oneFailure && call == l.hit && call.Kind == disktest.Sync:
		l.retry = fmt.Errorf("%v failed, and was tried again", call)
	case l.skip != nil && l.skip(call):
		return disktest.ErrSkip
	}
	return nil
}

func (l *life) strike(call disktest.Call, phase string) {
	l.hit, l.where = call, phase
	switch l.fate {
	case powerCut:
		l.disk.PowerCut(l.image, l.cut)
	case killed:
		l.disk.Kill(l.image)
	default:
	}
}

// verify expects the state after some batch, so that every transaction is whole or absent, and that no batch is
// missing that was promised.
func (l *life) verify() error {
	batch := l.Store.Committed()
	got, err := l.contents()
	switch {
	case err != nil:
		return err
	case batch < l.acknowledged:
		return fmt.Errorf("recovered %d batches of the %d that were promised", batch, l.acknowledged)
	case len(l.states[batch]) == 0:
		return fmt.Errorf("recovered batch %d, which was never written", batch)
	case !slices.ContainsFunc(l.states[batch], func(c contents) bool { return len(got.differing(c)) == 0 }):
		return fmt.Errorf("after batch %d, these differ: %v", batch, got.differing(l.states[batch][0]))
	}
	l.states, l.durable = map[uint64][]contents{batch: {got}}, batch
	return nil
}

func (l *life) work() (err error) {
	s := l.Store
	for rounds := l.random.IntN(30); rounds > 0 && s.Err() == nil && err == nil; rounds-- {
		l.phase.Store("serving")
		switch choice := l.random.IntN(30); {
		case choice < 3:
			s.RequestCheckpoint() // it goes on beside the next rounds
		case choice == 3 && s.Checkpoint() == nil:
			l.durable = s.Committed()
		case choice == 4:
			l.takeBackup()
		case choice == 5:
			l.adoptBackup()
		case choice < 10 && l.fsync == config.FsyncEverySecond:
			var second sync.WaitGroup
			second.Add(1)
			s.Sync(second.Done)
			second.Wait()
		default:
			err = l.write()
		}
		if s.Err() == nil {
			s.Commit()
			s.Work(0)
		}
		l.notePromises()
	}
	s.Flush()
	l.notePromises()
	return err
}

func (l *life) notePromises() {
	if l.durable = max(l.durable, l.Store.Synced()); l.fsync == config.FsyncAlways {
		l.durable = l.Store.Committed()
	}
}

func (l *life) write() error {
	if err := l.transaction(l.node); err != nil {
		return err
	}
	state, err := l.contents()
	if batch := l.Store.Latest(); batch > l.Store.Committed() {
		l.states[batch] = []contents{state}
	}
	return err
}

func (l *life) takeBackup() {
	var state contents
	l.Store.Flush()
	l.Store.RequestSnapshot(func() { state = l.states[l.Store.Latest()][0] }, func(sn *storage.Snapshot) {
		defer sn.Close()
		l.backup.Reset()
		_, err := sn.WriteTo(&l.backup)
		must(l.t, err)
		l.backup.contents = state
	})
	_ = l.Store.Checkpoint() // the round ends with a failure
}

func (l *life) adoptBackup() {
	if l.Store.Flush(); l.backup.contents == nil || l.Store.Err() != nil {
		return
	}
	dir, batch := l.newPlace(), l.Store.Committed()
	must(l.t, storage.Receive(dir, bytes.NewReader(l.backup.Bytes())))
	l.phase.Store("adoption")
	l.states[batch] = append(l.states[batch], l.backup.contents)
	if err := l.Store.Adopt(dir); err != nil {
		l.Store.Abandon(err)
		return
	}
	l.states[batch], l.durable = []contents{l.backup.contents}, batch
}

var numbers = regexp.MustCompile(`-?\d+`)

// step names what a life was doing when its fate struck.
func (l *life) step() string {
	_, file, _ := strings.Cut(strings.TrimPrefix(l.hit.Path, l.scratch), "/broker")
	return strings.TrimSpace(fmt.Sprintf("%s: %s .%s", l.where, l.hit.Kind, numbers.ReplaceAllString(file, "")))
}

// suffer runs lives until so many have ended in a power cut, and returns the steps at which those did.
func (h *history) suffer(cuts int) (steps []string, broken error) {
	for len(steps) < cuts {
		fate := []fate{powerCut, powerCut, powerCut, powerCut, powerCut, powerCut, killed, oneFailure, allFail}[h.random.IntN(9)]
		// One in four is cut short early, so recovery is often interrupted several times in a row.
		l, err := h.live(fate, 1+h.random.Int64N([]int64{30, 100, 100, 160}[h.random.IntN(4)]))
		if err != nil {
			return steps, err
		}
		if fate == powerCut {
			steps = append(steps, l.step())
		}
	}
	_, broken = h.live(oneFailure, 0)
	return steps, broken
}

const cutsPerSeed = 20

func TestPowerCutsLoseNothingThatWasPromised(t *testing.T) {
	first, seeds := brokertest.EnvInt(t, "FAULT_SEED", 1), (brokertest.EnvInt(t, "POWER_CUTS", 120)+cutsPerSeed-1)/cutsPerSeed
	var mu sync.Mutex
	hits, total := map[string]int{}, 0
	inParallel(t, first, seeds, func(t *testing.T, seed int) {
		h := newHistory(t, seed)
		defer h.close()
		steps, err := h.suffer(cutsPerSeed)
		if err != nil {
			t.Errorf("FAULT_SEED=%d, appendfsync %s, after cuts at %q: %v; see %s", seed, h.fsync, steps, err, keep(t, h.dir()))
		}
		mu.Lock()
		defer mu.Unlock()
		for _, step := range steps {
			hits[step], total = hits[step]+1, total+1
		}
	})
	for _, step := range slices.Sorted(maps.Keys(hits)) {
		t.Logf("%6d  %s", hits[step], step)
	}
	t.Logf("%d power cuts at %d kinds of step", total, len(hits))
}

// inParallel runs a test for each of some seeds, until one fails.
func inParallel(t *testing.T, first, count int, test func(t *testing.T, seed int)) {
	const workers = 3
	var next atomic.Int64
	t.Run("seeds", func(all *testing.T) {
		for worker := range workers {
			all.Run(fmt.Sprint(worker), func(t *testing.T) {
				t.Parallel()
				for i := int(next.Add(1)) - 1; i < count && !all.Failed(); i = int(next.Add(1)) - 1 {
					test(t, first+i)
				}
			})
		}
	})
}

// The same life, with a failure at its first call, then at its second, and so on. A power cut in the next life
// shows whether anything was built on what the failed call did not store.
func TestAFailedCallIsNeverAcknowledgedNorRetried(t *testing.T) {
	const calls = 90
	inParallel(t, 1, calls, func(t *testing.T, at int) {
		h := newHistory(t, 4+at%2*2+1) // always and everysec, in turns
		defer h.close()
		l, err := h.live(oneFailure, int64(at))
		if err == nil {
			_, err = h.suffer(1)
		}
		if err != nil {
			t.Errorf("appendfsync %s, after a failure at call %d (%s): %v; see %s", h.fsync, at, l.step(), err, keep(t, h.dir()))
		}
	})
}

func TestTheSimulationNoticesAMissingSync(t *testing.T) {
	for name, pattern := range map[string]string{
		"of a batch":                   `^sync true .*/journal/\d+$`,
		"of the journal each second":   `^sync false .*/journal/\d+$`,
		"of a new file of the journal": `^sync .*/journal/\d+\.new$`,
		"of the journal's directory":   `^syncdir .*/journal$`,
		"of the manifest":              `^sync .*/broker/MANIFEST\.new$`,
		"of the manifest's directory":  `^syncdir .*/broker$`,
		"of Badger's directory":        `^syncdir .*/chunks`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			skipped := regexp.MustCompile(pattern)
			for seed := range 400 { // the rarest loss shows in about one of ten, and which depends on the timing
				h := newHistory(t, 1+2*seed)
				h.skip = func(c disktest.Call) bool {
					return skipped.MatchString(fmt.Sprintf("%s %t %s", c.Kind, c.Durable, c.Path))
				}
				steps, err := h.suffer(cutsPerSeed / 4)
				if h.close(); err != nil {
					t.Logf("after %d cuts: %v", seed*cutsPerSeed/4+len(steps), err)
					return
				}
			}
			t.Error("every promise was kept without it")
		})
	}
}
