package export

import (
	"fmt"
	"strings"

	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
)

// lossKind is a kind of thing that some file has no form for.
type lossKind int

const (
	leasedJobs lossKind = iota
	delayedJobs
	deadJobs
	deliveryCounts
	uniqueTokens
	policies
	bloomFilters
	fieldDeadlines
	idempotentIDs
	releasedEntries
	activeTimes
	lossKinds
)

var losses = [lossKinds]struct {
	// feature is what a dialect needs in order to hold it, or 0 if only the broker can.
	feature       rdb.Features
	name, becomes string
}{
	leasedJobs:      {0, "leased jobs", "made ready, to be taken next"},
	delayedJobs:     {0, "delayed jobs", "made ready now, in the order in which they were due"},
	deadJobs:        {0, "dead letters that wait for their key", "made ready in the key that they came from"},
	deliveryCounts:  {0, "lists whose jobs have delivery counts or origins", "the jobs are kept without them"},
	uniqueTokens:    {0, "unique tokens", "left out"},
	policies:        {0, "policies", "left out"},
	bloomFilters:    {rdb.BloomFilters, "Bloom filters", "left out"},
	fieldDeadlines:  {rdb.FieldDeadlines, "hashes whose fields expire", "their fields no longer do"},
	idempotentIDs:   {rdb.IdempotentIDs, "streams with idempotent IDs or settings for them", "the entries are kept without them"},
	releasedEntries: {rdb.ReleasedEntries, "streams with entries released by XNACK", "those are pending for the consumer " + rdb.ReleasedConsumer},
	activeTimes:     {rdb.ActiveTimes, "streams whose consumers have active times", "those become the times when they were last seen"},
}

// Losses counts what a file will not hold as it is, with the first few places of each kind.
type Losses [lossKinds]loss

type loss struct {
	count, places int
	examples      []string
}

func (l *loss) add(count int, place func() string) {
	const maxExamples = 5
	if count == 0 {
		return
	}
	l.count, l.places = l.count+count, l.places+1
	if len(l.examples) < maxExamples {
		l.examples = append(l.examples, place())
	}
}

func quote(name string) string {
	const longest = 100
	if len(name) > longest {
		return fmt.Sprintf("%q...", name[:longest])
	}
	return fmt.Sprintf("%q", name)
}

func (ls *Losses) notePolicies(rules *policy.Rules) {
	for pattern := range rules.All() {
		ls[policies].add(1, func() string { return quote(pattern) })
	}
}

func (ls *Losses) noteKey(db int, key []byte, lacking rdb.Features, aside keyspace.Aside) {
	if lacking == 0 && aside == (keyspace.Aside{}) {
		return
	}
	place := func() string {
		if db == 0 {
			return quote(string(key))
		}
		return fmt.Sprintf("%s in database %d", quote(string(key)), db)
	}
	ls[leasedJobs].add(aside.Leased, place)
	ls[delayedJobs].add(aside.Delayed, place)
	ls[deadJobs].add(aside.Dead, place)
	ls[uniqueTokens].add(aside.Tokens, place)
	if aside.Noted {
		ls[deliveryCounts].add(1, place)
	}
	for kind := range lossKinds {
		if lacking&losses[kind].feature != 0 {
			ls[kind].add(1, place)
		}
	}
}

func (ls *Losses) describe(kind lossKind) string {
	l := &ls[kind]
	text := fmt.Sprintf("%s: %d (%s", losses[kind].name, l.count, strings.Join(l.examples, ", "))
	if more := l.places - len(l.examples); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text + ")"
}

// list has a line for each of the chosen kinds that was met.
func (ls *Losses) list(chosen func(lossKind) bool, line func(lossKind) string) (lines []string) {
	for kind := range lossKinds {
		if ls[kind].count > 0 && chosen(kind) {
			lines = append(lines, line(kind))
		}
	}
	return lines
}

// Converted has a line for each kind, which says what becomes of it under Convert.
func (ls *Losses) Converted() []string {
	return ls.list(func(lossKind) bool { return true }, func(kind lossKind) string {
		return ls.describe(kind) + ": " + losses[kind].becomes
	})
}

// Withheld has a line for each kind that stays in the broker under Withhold.
func (ls *Losses) Withheld() []string {
	return ls.list(func(kind lossKind) bool { return losses[kind].feature == 0 }, ls.describe)
}

func (ls *Losses) refusal(o Options) error {
	refused := ls.list(func(kind lossKind) bool {
		// Only XINFO shows an active time, and a replica does not keep it up anyway.
		return kind != activeTimes && (o.Jobs == Refuse || o.Jobs == Withhold && losses[kind].feature != 0)
	}, ls.describe)
	if refused == nil {
		return nil
	}
	return &RefusalError{Target: o.For.Name, Things: refused}
}

// RefusalError names what a file would lose.
type RefusalError struct {
	Target string
	Things []string
}

func (e *RefusalError) Error() string {
	return e.Target + " has no form for " + strings.Join(e.Things, "; ")
}
