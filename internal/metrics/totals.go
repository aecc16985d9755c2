package metrics

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.org/broker/internal/census"
)

// firstCount is how long a scrape waits for a census that has no whole result yet.
const firstCount = 3 * time.Second

var (
	queueCount    = family{"queues", "Lists or streams.", []string{"db", "type"}}
	backlog       = family{"backlog_messages", "The messages in all lists or streams, named or not.", []string{"db", "type", "state"}}
	groupCount    = family{"groups", "Consumer groups.", []string{"db"}}
	oldestPending = family{"backlog_oldest_pending_age_seconds", "The age of the oldest pending entry of any group.", []string{"db"}}
	censusAge     = family{"census_age_seconds", "The age of the oldest of the totals.", nil}
)

// count is the census of one type in one database.
type count struct {
	db      int
	keyType string
	census.Queues
	census.Status
	err error
}

func (c *count) take(ctx context.Context, from *census.Census, asker census.Asker) {
	const lookEvery = 20 * time.Millisecond
	asker.DB = c.db
	for {
		if c.Queues, c.Status, c.err = from.Queues(ctx, asker, c.keyType); c.err != nil || !c.Partial {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
	}
}

// addTotals returns the queues that it knows of, and whether those are all. It adds no total of a part.
func (s *scrape) addTotals(ctx context.Context, from *census.Census, asker census.Asker, info fields) (found []candidate, whole bool) {
	var counts []*count
	include := func(db int) {
		counts = append(counts, &count{db: db, keyType: "list"}, &count{db: db, keyType: "stream"})
	}
	include(0) // even without keys, since workers may be waiting
	info.lines("db", func(number string, _ fields) {
		if db, _ := strconv.Atoi(number); db != 0 {
			include(db)
		}
	})
	ctx, cancel := context.WithTimeout(ctx, firstCount)
	defer cancel()
	var taking sync.WaitGroup
	for _, c := range counts {
		taking.Go(func() { c.take(ctx, from, asker) })
	}
	taking.Wait()

	var age time.Duration
	whole = true
	for _, c := range counts {
		if found = c.appendCandidates(found); c.err != nil || c.Partial {
			whole = false
		} else {
			s.addCount(c)
			age = max(age, c.Age)
		}
	}
	s.add(censusAge, age.Seconds())
	return found, whole
}

// appendCandidates passes over the lists of dead letters, which show as the dead of their queues. A queue
// that is in use weighs something even when it is empty, unlike a stream that no group reads.
func (c *count) appendCandidates(found []candidate) []candidate {
	found = slices.Grow(found, len(c.Kept))
	for i := range c.Kept {
		if q := &c.Kept[i]; c.keyType == "stream" || c.DeadLetterKeys[q.Name] == 0 {
			found = append(found, candidate{subject{db: c.db, keyType: c.keyType, key: q.Name}, float64(q.Backlog() + q.Waiting + q.Groups)})
		}
	}
	return found
}

func (s *scrape) addCount(c *count) {
	db, t := strconv.Itoa(c.db), c.Totals
	s.add(queueCount, float64(c.Count), db, c.keyType)
	states := map[string]int64{"ready": t.Ready, "delayed": t.Delayed, "leased": t.Leased, "dead": t.Dead}
	if c.keyType == "stream" {
		states = map[string]int64{"unread": t.Lag, "delayed": t.Delayed, "pending": t.Pending, "dead": t.Dead}
		s.add(groupCount, float64(t.Groups), db)
		s.add(oldestPending, float64(t.OldestPending)/milli, db)
	}
	for state, messages := range states {
		s.add(backlog, float64(messages), db, c.keyType, state)
	}
}
