package keyspace

import "slices"

// review is a walk over all keys, in slices, that sets their alarms by the present policies. It is not
// stored: loading policies starts one, and so does changing them, live or in a replay.
type review struct {
	// laps is how many walks are left. A change during one adds another, and does not start it again, or
	// a run of changes would keep it from ever getting to the last keys.
	laps   int
	db     int
	cursor uint64
}

func (r *review) request() {
	if r.db == 0 && r.cursor == 0 {
		r.laps = 1
	} else {
		r.laps = 2
	}
}

func (r *review) due() bool { return r.laps > 0 }

func (ks *Keyspace) reviewSome() {
	const keysAtOnce = 512
	r := &ks.review
	for seen := 0; r.due() && seen < keysAtOnce; {
		db := &ks.dbs[r.db]
		var waited []*waitedKey
		r.cursor = db.table.Scan(r.cursor, keysAtOnce, func(ref Ref) {
			if seen++; ks.types[ref.Kind()].AlarmByPolicy != nil {
				key := ref.Key()
				entry, _ := ref.Entry()
				db.Schedule(key, entry)
				if k := db.waited[string(key)]; k != nil {
					waited = append(waited, k)
				}
			}
		})
		for _, k := range waited {
			k.reconsider()
		}
		if r.cursor != 0 {
			return
		}
		if r.db = (r.db + 1) % len(ks.dbs); r.db == 0 {
			r.laps--
		}
	}
}

// reconsider tells the clients that wait for a key of its policy. Under CONSUMER-IDLE each must show itself
// from now on, so it is not enough to try the first in each line.
func (k *waitedKey) reconsider() {
	if k.db.Policy([]byte(k.key)).ConsumerIdle == 0 {
		k.markReady()
		return
	}
	for _, l := range slices.Clone(k.lines) {
		for p := l.first; p != nil && l.orLoss; {
			next := p.next
			p.waiter.Retry()
			p = next
		}
	}
}
