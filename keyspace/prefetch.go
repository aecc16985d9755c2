package keyspace

import (
	"bytes"

	"example.org/broker/internal/command"
	"example.org/broker/storage/table"
)

// Indexed is an object that finds its members in a table. Index is nil while it does not.
type Indexed interface{ Index() *table.Table }

// forecastSize is so small that the first of so many is still in the processor's cache when its turn comes.
const forecastSize = 64

// Forecast gathers what the requests of a pipeline will look up, by their declarations. It takes table.Few
// keys and members of each, and leaves any more to the command.
type Forecast struct {
	keys                  [forecastSize + table.Few][]byte
	members               [forecastSize + table.Few]member
	keyCount, memberCount int
}

type member struct {
	name []byte
	key  int // its index in the forecast
}

// Full reports whether the forecast can take no more.
func (f *Forecast) Full() bool { return max(f.keyCount, f.memberCount) >= forecastSize }

// Keys returns the keys of the requests.
func (f *Forecast) Keys() [][]byte { return f.keys[:f.keyCount] }

// Add notes a request. The list may be reused, but its words must stay valid.
func (f *Forecast) Add(words [][]byte, keys []command.KeySpec, members command.Members) {
	first := f.keyCount
	for s := range keys {
		run, _ := keys[s].Run(words)
		for i := 0; i < len(run) && f.keyCount < first+table.Few; i += max(keys[s].Step, 1) {
			f.keys[f.keyCount] = run[i]
			f.keyCount++
		}
	}
	if members.Step == 0 || f.keyCount == first {
		return
	}
	last := len(words) - 1 - members.Followed
	for i := last; i >= members.First && i > last-table.Few*members.Step; i -= members.Step {
		f.members[f.memberCount] = member{words[i], first}
		f.memberCount++
	}
}

// WorthForecasting reports whether requests like this one are likely to miss the processor's cache.
func (db *DB) WorthForecasting(words [][]byte) bool {
	if db.Len() > table.Uncached {
		return true
	}
	if len(words) < 3 {
		return false
	}
	index := db.indexAt(words[1])
	return index != nil && index.Len()*db.Len() > table.Uncached
}

// Foresee brings what a forecast names into the processor's cache. It changes nothing.
func (db *DB) Foresee(f *Forecast) {
	lookups := make([]table.Lookup, 0, len(f.keys))
	if db.Len() > table.Uncached {
		for _, key := range f.Keys() {
			lookups = append(lookups, table.Lookup{Table: db.table, Key: key})
		}
		table.Prefetch(lookups)
	}
	table.Prefetch(db.appendMembers(lookups[:0], f))
}

// appendMembers gives up at a first key without an index, since the others are then hardly worth a lookup each.
func (db *DB) appendMembers(lookups []table.Lookup, f *Forecast) []table.Lookup {
	var key []byte
	var index *table.Table
	for i, m := range f.members[:f.memberCount] {
		if i == 0 || !bytes.Equal(f.keys[m.key], key) {
			key = f.keys[m.key]
			index = db.indexAt(key)
		}
		if index != nil {
			lookups = append(lookups, table.Lookup{Table: index, Key: m.name})
		} else if i == 0 {
			break
		}
	}
	return lookups
}

func (db *DB) indexAt(key []byte) *table.Table {
	if object, ok := db.table.Find(key).Object().(Indexed); ok {
		return object.Index()
	}
	return nil
}
