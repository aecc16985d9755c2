package checkup

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"example.org/broker/storage"
)

// Report is what a check or a repair has found.
type Report struct {
	// These count what is sound.
	Keys, Batches int
	Chunks, Bytes int64

	Faults []storage.Fault

	// The rest is what is lost. Keys are named as they were at the time of the loss.
	Lost   []*KeyLoss
	Pages  []LostPages
	Gaps   []Gap
	Others []string

	byKey map[keyName]*KeyLoss
}

type keyName struct {
	db  int
	key string
}

// KeyLoss is what one key has lost.
type KeyLoss struct {
	DB  int
	Key string
	// Type is empty if the checkpoint had no loss at the key. Else the value is Gone, or Parts tell what is.
	Type  string
	Gone  bool
	Parts []string
	// LeftOut counts by name the commands of the journal that were not applied, from the batch Since on.
	LeftOut map[string]int
	Since   uint64
}

// LostPages are pages of a database's table, which hold its keys by their hashes.
type LostPages struct{ DB, Count, Of int }

// Gap is batches of the journal.
type Gap struct{ First, Last uint64 }

// Sound reports whether there is no damage at all.
func (r *Report) Sound() bool { return len(r.Faults) == 0 && r.Whole() }

// Whole reports whether nothing is lost, which may be so in spite of damage.
func (r *Report) Whole() bool { return len(r.Lost)+len(r.Pages)+len(r.Gaps)+len(r.Others) == 0 }

func (r *Report) key(db int, key []byte) *KeyLoss {
	name := keyName{db, string(key)}
	if r.byKey == nil {
		r.byKey = map[keyName]*KeyLoss{}
	}
	if r.byKey[name] == nil {
		r.byKey[name] = &KeyLoss{DB: db, Key: name.key}
		r.Lost = append(r.Lost, r.byKey[name])
	}
	return r.byKey[name]
}

func (l *KeyLoss) leaveOut(name string, batch uint64) {
	if l.LeftOut == nil {
		l.LeftOut, l.Since = map[string]int{}, batch
	}
	l.LeftOut[name]++
}

func (r *Report) lose(first, last uint64) {
	if n := len(r.Gaps); n > 0 && r.Gaps[n-1].Last+1 == first {
		r.Gaps[n-1].Last = last
	} else {
		r.Gaps = append(r.Gaps, Gap{first, last})
	}
}

// Print writes a line for each fault and for each loss, and one for what is sound.
func (r *Report) Print(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Faults {
		fmt.Fprintf(out, "damaged: %s: %v", f.Path, f.Err)
		if f.More > 0 {
			fmt.Fprintf(out, " (and %s)", plural(f.More, "more fault", "more faults"))
		}
		fmt.Fprintln(out)
	}
	for _, what := range r.Others {
		fmt.Fprintf(out, "lost: %s\n", what)
	}
	for _, p := range r.Pages {
		fmt.Fprintf(out, "lost: db %d: the keys in %d of its %s, with their names\n", p.DB, p.Count, plural(p.Of, "page", "pages"))
	}
	for _, gap := range r.Gaps {
		batches := fmt.Sprintf("batches %d to %d", gap.First, gap.Last)
		if gap.First == gap.Last {
			batches = fmt.Sprintf("batch %d", gap.First)
		}
		fmt.Fprintf(out, "lost: %s of the journal, with changes to keys unknown\n", batches)
	}
	for _, l := range r.Lost {
		for _, what := range l.lines() {
			fmt.Fprintf(out, "lost: db %d, %s %q: %s\n", l.DB, cmp.Or(l.Type, "key"), l.Key, what)
		}
	}
	fmt.Fprintf(out, "sound: %s, from %s (%.1f MB) and %s of the journal\n", plural(r.Keys, "key", "keys"),
		plural(int(r.Chunks), "chunk", "chunks"), float64(r.Bytes)/1e6, plural(r.Batches, "batch", "batches"))
	return out.Flush()
}

func (l *KeyLoss) lines() []string {
	lines := slices.Clip(l.Parts)
	if l.Gone {
		lines = append(lines, "all of it")
	}
	var commands []string
	for _, name := range slices.Sorted(maps.Keys(l.LeftOut)) {
		commands = append(commands, fmt.Sprintf("%d %s", l.LeftOut[name], name))
	}
	if len(commands) > 0 {
		lines = append(lines, fmt.Sprintf("the effect of %s, from batch %d on", strings.Join(commands, ", "), l.Since))
	}
	return lines
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
