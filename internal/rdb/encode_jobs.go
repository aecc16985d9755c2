package rdb

import (
	"bytes"
	"iter"
	"slices"

	"example.org/broker/keyspace"
)

// jobsToRelease is the number of a value's leased, delayed and dead jobs that are written as ready ones.
func (e *Encoder) jobsToRelease(entry keyspace.Entry) int {
	if !e.releaseJobs {
		return 0
	}
	return e.keyspace.TypeOf(entry.Kind).AsideOf(entry).Jobs()
}

// withJobs yields a list as it would be if every lease and delay ended now: the leased jobs are the
// next that RPOP takes, and the others follow the ready ones in the order in which they are due.
func withJobs(t *keyspace.Type, list keyspace.Entry) iter.Seq[keyspace.Item] {
	return func(yield func(keyspace.Item) bool) {
		ready := true
		for state, element := range backwards(t, list.Object) {
			if ready && state == keyspace.Leased {
				if ready = false; !yieldAll(t.Items(list), yield) {
					return
				}
			}
			if !yield(keyspace.Item{Member: element}) {
				return
			}
		}
		if ready {
			yieldAll(t.Items(list), yield)
		}
	}
}

func yieldAll(items iter.Seq[keyspace.Item], yield func(keyspace.Item) bool) bool {
	for item := range items {
		if !yield(item) {
			return false
		}
	}
	return true
}

// backwards yields a list's jobs from the last on. They can only be read forwards, so it divides them
// into runs that fit in memory.
func backwards(t *keyspace.Type, list keyspace.Object) iter.Seq2[keyspace.JobState, []byte] {
	const runSize, perJob = 1 << 20, 128
	type run struct {
		first      keyspace.JobPlace
		jobs, size int
	}
	return func(yield func(keyspace.JobState, []byte) bool) {
		var runs []run
		for job := range t.Jobs(list, keyspace.JobPlace{}) {
			if last := len(runs) - 1; last < 0 || runs[last].size >= runSize || runs[last].first.State != job.Place.State {
				runs = append(runs, run{first: job.Place})
			}
			r := &runs[len(runs)-1]
			r.jobs, r.size = r.jobs+1, r.size+perJob+len(job.Element)
		}
		for _, r := range slices.Backward(runs) {
			elements := make([][]byte, 0, r.jobs)
			for job := range t.Jobs(list, r.first) {
				if elements = append(elements, bytes.Clone(job.Element)); len(elements) == r.jobs {
					break
				}
			}
			for _, element := range slices.Backward(elements) {
				if !yield(r.first.State, element) {
					return
				}
			}
		}
	}
}

// jobBlocks divides a stream's jobs into nodes, as a Redis on its defaults would, and yields their lengths.
func jobBlocks(jobs iter.Seq[keyspace.Job]) iter.Seq[int] {
	const maxEntries, maxSize = 100, 4 << 10
	return func(yield func(int) bool) {
		entries, size := 0, 0
		for job := range jobs {
			for _, word := range job.Fields {
				size += len(word)
			}
			if entries++; entries == maxEntries || size >= maxSize {
				if !yield(entries) {
					return
				}
				entries, size = 0, 0
			}
		}
		if entries > 0 {
			yield(entries)
		}
	}
}
