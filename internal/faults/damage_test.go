package faults

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/checkup"
	"example.org/broker/internal/config"
	"example.org/broker/storage"
	"example.org/broker/storage/disk/disktest"
	"example.org/broker/storage/journal"
)

// specimen is a directory with what it should hold.
type specimen struct {
	dir     string
	want    contents
	written map[string]bool
}

// specimens returns one directory after a clean stop and after kill -9, over several starts, so that it has
// tables of Badger's, old value logs, and structures of many chunks.
func specimens(t *testing.T) (all []specimen) {
	scratch, w := disktest.TempDir(t), newWorkload(rand.New(rand.NewPCG(7, 7)), 1000)
	dir := filepath.Join(scratch, "broker")
	save := func(want contents) {
		s := specimen{filepath.Join(scratch, fmt.Sprint(len(all))), want, w.written}
		must(t, disktest.Copy(dir, s.dir))
		all = append(all, s)
	}
	for start := range 3 {
		n, err := open(dir, nil, config.FsyncAlways)
		must(t, err)
		if n.Keyspace.Now = w.now; start == 0 {
			w.fill(t, n)
		}
		for round := range 45 {
			must(t, w.transaction(n))
			if n.Store.Flush(); round == 10 || round == 25 {
				must(t, n.Store.Checkpoint())
			}
		}
		want, err := n.contents()
		must(t, err)
		if start != 1 {
			save(want)
		}
		if must(t, n.Store.Close()); start == 2 {
			save(want)
		}
	}
	return all
}

// fill makes a structure of several chunks of each kind.
func (w *workload) fill(t *testing.T, n *node) {
	do := func(args ...any) {
		reply, err := n.do(args...)
		if must(t, err); len(reply) == 1 && strings.HasPrefix(reply[0], "-") {
			t.Fatal(args[0], reply)
		}
	}
	do("XGROUP", "CREATE", "history", "g", 0, "MKSTREAM")
	do("SET", "blob", w.sized(70_000))
	do("HSET", "few", "short", w.sized(1), "long", w.sized(5000))
	for i := range 700 {
		do("RPUSH", "backlog", w.sized(150))
		do("XADD", "history", "*", "field", w.sized(100))
		do("HSET", "many", i, w.sized(i%200/199*3000))
		do("ZADD", "ranking", i, w.sized(0))
		do("QPUSH", "later", w.sized(50), "DELAY", 1_000_000+i)
		if i%10 == 0 {
			do("SET", fmt.Sprint("key", i), w.sized(10))
		}
	}
	do("XREADGROUP", "GROUP", "g", "reader", "COUNT", 600, "STREAMS", "history", ">")
	do("POLICY", "SET", "backlog", "MAX-DELIVERIES", 5)
	do("QLEASE", 0, 1, 1, "backlog", "COUNT", 20)
	do("QLEASE", 0, 1_000_000, 1, "backlog", "COUNT", 250)
}

func filesIn(t *testing.T, dir string) (paths []string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// fingerprint has the name, size, time and contents of everything in a directory.
func fingerprint(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			all[path] = fmt.Sprint(info.Size(), info.ModTime().UnixNano(), crc32.ChecksumIEEE(disktest.Used(path)))
		}
		return err
	}))
	return all
}

// harm damages a file where it holds something, and says how.
func harm(t *testing.T, path string, random *rand.Rand) string {
	used := disktest.Used(path)
	at := random.IntN(max(len(used), 1))
	if random.IntN(4) == 0 { // the ends are where the structure is
		at = []int{at % 32, max(len(used)-1-at%32, 0)}[random.IntN(2)]
	}
	overwrite := func(b []byte) {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		must(t, err)
		defer f.Close()
		_, err = f.WriteAt(b, int64(at))
		must(t, err)
	}
	switch kind := random.IntN(10); {
	case kind == 0 || len(used) == 0:
		must(t, os.Remove(path))
		return "removed"
	case kind < 3:
		must(t, os.Truncate(path, int64(at)))
		return fmt.Sprint("shortened to ", at)
	case kind < 6:
		size := []int{1 + random.IntN(100), 512, 4096, len(used)}[random.IntN(4)]
		if size >= 512 {
			at -= at % 512
		}
		overwrite(make([]byte, min(size, len(used)-at)))
		return fmt.Sprintf("zeroed for %d from %d", size, at)
	}
	overwrite([]byte{used[at] ^ 1<<random.IntN(8)})
	return fmt.Sprint("flipped at ", at)
}

// victim picks a kind of file first, and the value logs most often, since most of the data is there.
func victim(t *testing.T, dir string, random *rand.Rand) string {
	byKind := map[string][]string{}
	for _, path := range filesIn(t, dir) {
		kind := numbers.ReplaceAllString(path, "")
		if byKind[kind] = append(byKind[kind], path); filepath.Ext(path) == ".vlog" && len(disktest.Used(path)) > 100_000 {
			for _, again := range []string{"1", "2", "3", "4"} {
				byKind[again] = append(byKind[again], path)
			}
		}
	}
	paths := byKind[slices.Sorted(maps.Keys(byKind))[random.IntN(len(byKind))]]
	return paths[random.IntN(len(paths))]
}

func TestDamageGivesTheRightDataOrNamesTheFile(t *testing.T) {
	specimens := specimens(t)
	var mu sync.Mutex
	outcomes := map[string]int{}
	inParallel(t, brokertest.EnvInt(t, "FAULT_SEED", 1), brokertest.EnvInt(t, "DAMAGED_DIRS", 40), func(t *testing.T, seed int) {
		random, scratch := rand.New(rand.NewPCG(uint64(seed), 2)), disktest.TempDir(t)
		defer os.RemoveAll(scratch)
		c := casualty{t: t, specimen: specimens[seed%len(specimens)], dir: filepath.Join(scratch, "broker")}
		must(t, disktest.Copy(c.specimen.dir, c.dir))
		var harms []string
		for more := true; more; more = random.IntN(6) == 0 {
			// Without its mark, the end of a journal is known only as well as after a power cut.
			if path := victim(t, c.dir, random); filepath.Base(path) != journal.MarkName || len(harms) == 0 {
				c.harmed, harms = append(c.harmed, path), append(harms, path+" "+harm(t, path, random))
			}
			if filepath.Base(c.harmed[0]) == journal.MarkName {
				break
			}
		}
		outcome, err := c.examine()
		if err != nil {
			t.Errorf("FAULT_SEED=%d, with %q: %v; see %s", seed, harms, err, keep(t, c.dir))
		}
		mu.Lock()
		defer mu.Unlock()
		outcomes[outcome]++
	})
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%6d  %s", outcomes[outcome], outcome)
	}
}

// casualty is a damaged copy of a specimen.
type casualty struct {
	t *testing.T
	specimen
	dir    string
	harmed []string
}

func (c casualty) isNamedIn(text string) bool {
	return slices.ContainsFunc(c.harmed, func(path string) bool {
		// Nothing records the number of Badger's only memtable log.
		return strings.Contains(text, path) || strings.Contains(text, "in "+filepath.Base(path)) ||
			filepath.Ext(path) == ".mem" && strings.Contains(text, ".mem file were missing")
	})
}

func (c casualty) examine() (outcome string, err error) {
	before, repaired := fingerprint(c.t, c.dir), c.dir+"-repaired"
	report, err := checkup.Repair(context.Background(), c.dir, repaired, checkup.Options{})
	if !maps.Equal(before, fingerprint(c.t, c.dir)) {
		return "", errors.New("repair changed the directory")
	}
	if err != nil {
		if len(c.harmed) > 1 && strings.Contains(err.Error(), "no copy of it is left") {
			return "beyond repair: the manifest and all its copies are lost", nil
		}
		return "", fmt.Errorf("repair: %w", err)
	}
	var text bytes.Buffer
	if must(c.t, report.Print(&text)); !report.Sound() && !c.isNamedIn(text.String()) {
		return "", fmt.Errorf("the report does not name the file:\n%s", &text)
	}
	if err := c.verifyRepair(repaired, report); err != nil {
		return "", fmt.Errorf("%w, after the report:\n%s", err, &text)
	}

	got, refused, err := read(c.dir)
	switch _, isDamage := errors.AsType[*storage.DamageError](err); {
	case err == nil && len(got.differing(c.want)) > 0:
		return "", fmt.Errorf("these differ without a word: %v", got.differing(c.want))
	case err == nil:
		outcome = "the right data"
	case !isDamage || !c.isNamedIn(err.Error()):
		return "", fmt.Errorf("the error does not name the file: %w", err)
	case report.Sound():
		return "", fmt.Errorf("check finds nothing, but the broker does: %w", err)
	case refused:
		outcome = "refused to start"
	default:
		outcome = "errors on reading"
	}
	if !maps.Equal(before, fingerprint(c.t, c.dir)) {
		if err := c.verifyNoWorse(report, refused); err != nil {
			return "", err
		}
	}
	if report.Whole() {
		return outcome + "; repair loses nothing", nil
	}
	return outcome + "; repair reports a loss", nil
}

// read opens a directory as a broker does, and reads everything.
func read(dir string) (got contents, refused bool, err error) {
	n, err := open(dir, nil, config.FsyncAlways)
	if err != nil {
		return nil, true, err
	}
	got, err = n.contents()
	return got, false, errors.Join(err, n.Store.Close())
}

// verifyNoWorse expects that a repair still saves as much after a broker has had the directory open.
func (c casualty) verifyNoWorse(before *checkup.Report, refused bool) error {
	after, err := checkup.Check(context.Background(), c.dir, checkup.Options{})
	if err != nil {
		return fmt.Errorf("after opening: %w", err)
	}
	if after.Keys < before.Keys || before.Whole() && !after.Whole() || refused && after.Bytes < before.Bytes {
		return fmt.Errorf("opening made it worse: from %+v to %+v", before, after)
	}
	return nil
}

// verifyRepair expects a sound directory that differs only where the report says, and has nothing made up.
func (c casualty) verifyRepair(dir string, report *checkup.Report) error {
	if again, err := checkup.Check(context.Background(), dir, checkup.Options{}); err != nil || !again.Sound() || again.Keys != report.Keys {
		return fmt.Errorf("the repaired directory does not pass a check: %+v, %w", again, err)
	}
	n, err := open(dir, nil, config.FsyncAlways)
	if err != nil {
		return err
	}
	defer n.Store.Close()
	got, err := n.contents()
	if err != nil {
		return err
	}
	for _, a := range got.differing(c.want) {
		if err := c.accountFor(a, got[a], report); err != nil {
			return fmt.Errorf("%v %w", a, err)
		}
	}
	return exercise(n, got)
}

func (c casualty) accountFor(a aspect, got []string, report *checkup.Report) error {
	seen := map[string]bool{}
	for _, item := range got {
		if (strings.HasPrefix(item, valuePrefix) || a.command == "GET") && (!c.written[item] || seen[item] && a.command != "XINFO") {
			return fmt.Errorf("has %.30q, which was never written there", item)
		}
		seen[item] = true
	}
	i := slices.IndexFunc(report.Lost, func(l *checkup.KeyLoss) bool { return l.Key == a.key })
	switch {
	case len(report.Pages)+len(report.Gaps)+len(report.Others) > 0: // which keys those had is not known
		return nil
	case i < 0 && (!strings.HasSuffix(a.key, ":dead") || len(report.Lost) == 0):
		return errors.New("differs, and the report does not say so")
	case i < 0 || a.key != "backlog" || a.command != "LRANGE" || len(report.Lost[i].LeftOut) > 0 || report.Lost[i].Gone:
		return nil
	}
	// Nothing in the journal touches this list, so the positions must be exact.
	want := slices.Clone(c.want[a])
	for _, part := range slices.Backward(report.Lost[i].Parts) {
		var from, to int
		if _, err := fmt.Sscanf(part, "the elements at positions %d to %d", &from, &to); err == nil {
			want = slices.Delete(want, from, to+1)
		}
	}
	if !slices.Equal(got, want) {
		return errors.New("lacks other elements than the report says")
	}
	return nil
}

// exercise drains every list and stream, which would trip over any index or count that a repair left wrong.
func exercise(n *node, all contents) (err error) {
	do := func(args ...any) []string {
		reply, damage := n.do(args...)
		err = errors.Join(err, damage)
		return reply
	}
	n.Keyspace.Now = epoch + 10_000_000
	for i := 0; i < 1000 && n.Keyspace.NextExpiry() != 0 && n.Keyspace.NextExpiry() < n.Keyspace.Now; i++ {
		n.Keyspace.ExpireSome()
	}
	for a := range all {
		switch a.command {
		case "LRANGE":
			do("QLEASE", 0, 1000, 1, a.key, "COUNT", 100)
			do("LPOP", a.key, 10000)
		case "XRANGE":
			do("XREADGROUP", "GROUP", "g", "late", "STREAMS", a.key, ">")
			do("XAUTOCLAIM", a.key, "g", "late", 0, 0, "COUNT", 10000)
			do("XGROUP", "DELCONSUMER", a.key, "g", "late")
			do("XTRIM", a.key, "MAXLEN", "~", 150)
			do("XTRIM", a.key, "MAXLEN", 0)
			if left := do("XLEN", a.key); !slices.Equal(left, []string{"0"}) {
				return fmt.Errorf("%s cannot be emptied: %v", a.key, left)
			}
		}
	}
	return err
}

func TestRepairLosesNothingWithTheWholeIndexAndTheManifest(t *testing.T) {
	for _, s := range specimens(t) {
		for _, path := range filesIn(t, s.dir) {
			if filepath.Ext(path) != ".vlog" && filepath.Base(filepath.Dir(path)) != "journal" {
				must(t, os.Remove(path))
			}
		}
		report, err := checkup.Repair(t.Context(), s.dir, s.dir+"-repaired", checkup.Options{})
		must(t, err)
		got, _, err := read(s.dir + "-repaired")
		if must(t, err); report.Sound() || !report.Whole() || len(got.differing(s.want)) > 0 {
			t.Errorf("%v differ after %+v", got.differing(s.want), report)
		}
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	dir := disktest.TempDir(t)
	n, err := open(dir, nil, config.FsyncAlways)
	must(t, err)
	must(t, n.Store.Close())
	line := fmt.Appendf(nil, `{"format":%d,"root":"something else by now"}`, storage.Format+1)
	must(t, os.WriteFile(filepath.Join(dir, "MANIFEST"), fmt.Appendf(line, "\n%08x\n", crc32.Checksum(line, crc32.MakeTable(crc32.Castagnoli))), 0o600))

	before := fingerprint(t, dir)
	_, opening := open(dir, nil, config.FsyncAlways)
	_, repairing := checkup.Repair(t.Context(), dir, filepath.Join(t.TempDir(), "new"), checkup.Options{})
	for _, err := range []error{opening, repairing} {
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("has format %d, and", storage.Format+1)) {
			t.Errorf("got %v", err)
		}
	}
	if after := fingerprint(t, dir); !maps.Equal(before, after) {
		t.Errorf("it changed from %v to %v", before, after)
	}
}
