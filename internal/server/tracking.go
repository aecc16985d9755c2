package server

import (
	"maps"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

// trimPerRound is how many keys a round invalidates after tracking-table-max-keys was lowered.
const trimPerRound = 1024

// tracking tells the clients that cache keys when to forget them. As in Redis, it goes by a key's name
// alone, whatever the database.
type tracking struct {
	clients map[int64]*client

	// readers has the sorted IDs of the clients that read a key since it last changed. The ID of one that
	// stopped tracking stays until then, so that leaving costs nothing.
	readers map[string][]int64
	reads   int // the IDs in readers

	// expiries is Server.expiries at the last change. If that rose, the change is an expiry, and so not the
	// doing of the client that came upon the key.
	expiries int64

	broadcasts    map[string]*broadcast // by prefix
	prefixLengths []int                 // of the broadcasts, ascending
	withLength    map[int]int           // how many broadcasts have each of those
	due           []*broadcast          // have changes to send
}

// broadcast is the clients that hear of every key with a prefix, once in a round.
type broadcast struct {
	clients map[*client]struct{}
	changed map[string]*client // by that client alone, or nil
}

// tracker is one client's options for tracking.
type tracker struct {
	broadcast, optIn, optOut, noLoop bool
	prefixes                         []string
	redirect                         int64 // the client that gets the invalidations, unless 0

	redirectBroken bool
	opted          bool // in or out, for the next command or transaction
}

// startTracking turns tracking on, or changes its options and adds prefixes.
func (c *client) startTracking(options *tracker) {
	t := &c.server.tracking
	if t.clients == nil {
		*t = tracking{
			clients: map[int64]*client{}, readers: map[string][]int64{}, broadcasts: map[string]*broadcast{},
			withLength: map[int]int{}, expiries: c.server.expiries(),
		}
	}
	for _, prefix := range options.prefixes {
		if t.broadcasts[prefix] == nil {
			t.broadcasts[prefix] = &broadcast{clients: map[*client]struct{}{}}
			t.countPrefixes(len(prefix), 1)
		}
		t.broadcasts[prefix].clients[c] = struct{}{}
	}
	if c.tracker != nil {
		options.prefixes = append(options.prefixes, c.tracker.prefixes...)
	}
	slices.Sort(options.prefixes)
	options.prefixes = slices.Compact(options.prefixes)
	c.tracker, t.clients[c.id] = options, c
}

func (c *client) stopTracking() {
	if c.tracker == nil {
		return
	}
	t := &c.server.tracking
	for _, prefix := range c.tracker.prefixes {
		if delete(t.broadcasts[prefix].clients, c); len(t.broadcasts[prefix].clients) == 0 {
			delete(t.broadcasts, prefix)
			t.countPrefixes(len(prefix), -1)
		}
	}
	c.tracker = nil
	if delete(t.clients, c.id); len(t.clients) == 0 {
		*t = tracking{}
	}
}

func (t *tracking) countPrefixes(length, change int) {
	i, known := slices.BinarySearch(t.prefixLengths, length)
	if t.withLength[length] += change; !known {
		t.prefixLengths = slices.Insert(t.prefixLengths, i, length)
	} else if t.withLength[length] == 0 {
		delete(t.withLength, length)
		t.prefixLengths = slices.Delete(t.prefixLengths, i, i+1)
	}
}

// track follows each command of a client that has tracking on.
func (c *client) track(cmd *entry, args [][]byte) {
	t := c.tracker
	wanted := t.optIn == t.opted // plain tracking never opts
	if wanted && !t.broadcast && cmd.Flags.Has(command.ReadOnly) && !cmd.Flags.Has(command.Scripted) {
		for _, spec := range cmd.Keys {
			keys, _ := spec.Find(args)
			for _, key := range keys {
				c.server.tracking.remember(key, c.id)
			}
			c.server.trimTracking(len(keys))
		}
	}
	if t.opted && !c.transaction.open && !c.call.InScript && !strings.HasPrefix(cmd.Name, "client|") {
		t.opted = false
	}
}

func (t *tracking) remember(key []byte, id int64) {
	ids := t.readers[string(key)]
	if i, known := slices.BinarySearch(ids, id); !known {
		t.reads -= len(ids)
		if len(ids) == cap(ids) { // or a key that never changes would gather the ID of every client there ever was
			ids = slices.DeleteFunc(ids, func(id int64) bool { return t.clients[id] == nil })
			i, _ = slices.BinarySearch(ids, id)
		}
		t.readers[string(key)] = slices.Insert(ids, i, id)
		t.reads += len(ids) + 1
	}
}

// trimTracking invalidates at most so many keys beyond tracking-table-max-keys, and reports whether
// there are more.
func (s *Server) trimTracking(most int) bool {
	excess := int64(len(s.tracking.readers)) - s.config.TrackingMaxKeys
	if excess <= 0 || s.config.TrackingMaxKeys == 0 {
		return false
	}
	left := min(excess, int64(most))
	for key := range s.tracking.readers {
		if left--; left < 0 {
			break
		}
		s.tracking.invalidate([]byte(key), nil)
	}
	return excess > int64(most)
}

func (s *Server) expiries() int64 { return s.Keyspace.Stats.Expired + s.Keyspace.Stats.ExpiredSubkeys }

// changed notes that a client, or nil for the server itself, changed a key.
func (t *tracking) changed(key []byte, by *client) {
	for _, length := range t.prefixLengths {
		if length > len(key) {
			break
		}
		b := t.broadcasts[string(key[:length])]
		if b == nil {
			continue
		}
		if b.changed == nil {
			b.changed, t.due = map[string]*client{}, append(t.due, b)
		}
		if earlier, again := b.changed[string(key)]; !again {
			b.changed[string(key)] = by
		} else if earlier != by && earlier != nil {
			b.changed[string(key)] = nil
		}
	}
	t.invalidate(key, by)
}

func (t *tracking) invalidate(key []byte, by *client) {
	ids, tracked := t.readers[string(key)]
	if !tracked {
		return
	}
	delete(t.readers, string(key))
	t.reads -= len(ids)
	for _, id := range ids {
		if c := t.clients[id]; c != nil && !c.tracker.broadcast && (c != by || !c.tracker.noLoop) {
			if w := c.beginInvalidation(); w != nil {
				w.Array(1)
				w.Bulk(key)
			}
		}
	}
}

func (t *tracking) invalidateAll() {
	t.readers, t.reads = map[string][]int64{}, 0
	for _, c := range t.clients {
		if w := c.beginInvalidation(); w != nil {
			w.Null()
		}
	}
}

// broadcastChanges ends a round for the broadcasts.
func (t *tracking) broadcastChanges() {
	for _, b := range t.due {
		all := slices.Sorted(maps.Keys(b.changed))
		for c := range b.clients {
			keys := all
			if c.tracker.noLoop {
				keys = slices.DeleteFunc(slices.Clone(all), func(key string) bool { return b.changed[key] == c })
			}
			if len(keys) == 0 {
				continue
			}
			if w := c.beginInvalidation(); w != nil {
				w.Strings(keys...)
			}
		}
		b.changed = nil
	}
	t.due = nil
}

// beginInvalidation writes all of a message but its keys, to the client or to the one that it redirects
// to. It returns nil if that cannot take messages.
func (c *client) beginInvalidation() *resp.Writer {
	to := c
	if id := c.tracker.redirect; id != 0 {
		if to = c.server.clients[id]; to == nil {
			if c.tracker.redirectBroken = true; c.speaksRESP3() {
				w := c.nextMessageAboutData()
				w.Push(2)
				w.String("tracking-redir-broken")
				w.Int64(id)
			}
			return nil
		}
	}
	switch {
	case to.speaksRESP3():
		w := to.nextMessageAboutData()
		w.Push(2)
		w.String("invalidate")
		return w
	case c.tracker.redirect != 0 && to.subscriber.Subscribed():
		w := to.nextMessageAboutData()
		w.Push(3)
		w.String("message")
		w.String("__redis__:invalidate")
		return w
	}
	return nil
}
