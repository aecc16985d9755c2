package keyspace

import "example.org/broker/storage/table"

// Indexed is an object that finds its members in a table. Index is nil while it does not.
type Indexed interface{ Index() *table.Table }

// Forecast gathers what the requests of a pipeline are likely to look up. It goes by where commands usually
// have their key and their member, since a wrong guess costs only some time.
type Forecast struct {
	keys, seconds, lasts [64][]byte // the arguments
	words                [64]int
	count                int
}

// Full reports whether the forecast can take no more.
func (f *Forecast) Full() bool { return f.count == len(f.keys) }

// Keys returns the first argument of each request.
func (f *Forecast) Keys() [][]byte { return f.keys[:f.count] }

// Add notes a request. The list may be reused, but its words must stay valid.
func (f *Forecast) Add(words [][]byte) {
	if i := f.count; len(words) > 1 {
		f.keys[i], f.seconds[i], f.lasts[i], f.words[i] = words[1], words[min(2, len(words)-1)], words[len(words)-1], len(words)
		f.count++
	}
}

// WorthForecasting reports whether requests like this one are likely to miss the processor's cache.
func (db *DB) WorthForecasting(words [][]byte) bool {
	if db.WorthPrefetching() {
		return true
	}
	if len(words) < 3 {
		return false
	}
	index, _ := db.indexAt(words[1])
	return index != nil && index.Len()*db.Len() > table.Uncached
}

// Foresee brings what a forecast names into the processor's cache. It changes nothing.
func (db *DB) Foresee(f *Forecast) {
	if db.WorthPrefetching() {
		db.Prefetch(f.Keys())
	}
	if f.count == 0 || f.words[0] < 3 {
		return
	}
	if index, _ := db.indexAt(f.keys[0]); index != nil { // or else the others are hardly worth a lookup each
		db.prefetchMembers(f)
	}
}

func (db *DB) prefetchMembers(f *Forecast) {
	const longestMember = 128
	lookups := make([]table.Lookup, 0, 2*len(f.keys))
	for i, key := range f.Keys() {
		index, kind := db.indexAt(key)
		if index == nil || f.words[i] < 3 {
			continue
		}
		// A field comes before its value, and a member after its score. Options put either at the end.
		if kind == Hash && len(f.seconds[i]) <= longestMember {
			lookups = append(lookups, table.Lookup{Table: index, Key: f.seconds[i]})
		}
		if (kind != Hash || f.words[i] > 4) && len(f.lasts[i]) <= longestMember {
			lookups = append(lookups, table.Lookup{Table: index, Key: f.lasts[i]})
		}
	}
	table.Prefetch(lookups)
}

func (db *DB) indexAt(key []byte) (*table.Table, Kind) {
	entry, _ := db.table.Get(key)
	if object, ok := entry.Object.(Indexed); ok {
		return object.Index(), entry.Kind
	}
	return nil, 0
}
