package acl

import "slices"

const (
	// A refusal is counted in one of the groupDepth newest entries, if that is alike and was updated
	// within groupMillis.
	groupDepth  = 10
	groupMillis = 60_000

	// MaxLogged is how much of a name or key an entry need keep.
	MaxLogged = 1 << 10
)

// Refusal is what makes entries of the log alike.
type Refusal struct {
	Reason                    Reason
	Context, Object, Username string
}

// Entry is one or more refusals that are alike.
type Entry struct {
	Refusal
	ID, Count        int64
	Created, Updated int64  // Unix milliseconds
	Client           string // describes the latest one's
}

// Log is the recent refusals.
type Log struct {
	// Entries end with the newest.
	Entries []Entry
	nextID  int64
}

// Add records a refusal, and keeps at most limit entries.
func (l *Log) Add(refusal Refusal, client string, now, limit int64) {
	entry := Entry{Refusal: refusal, ID: l.nextID, Created: now}
	for i := len(l.Entries) - 1; i >= max(len(l.Entries)-groupDepth, 0); i-- {
		if e := l.Entries[i]; e.Refusal == refusal && now-e.Updated <= groupMillis {
			entry, l.Entries = e, slices.Delete(l.Entries, i, i+1)
			break
		}
	}
	if entry.Count++; entry.Count == 1 {
		l.nextID++
	}
	entry.Updated, entry.Client = now, client
	l.Entries = append(l.Entries, entry)
	l.Entries = l.Entries[max(int64(len(l.Entries))-limit, 0):]
}
