package engine

import (
	"cmp"
	"errors"
	"strconv"

	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// RecordUpstream is the name of the journal's record of an Upstream.
const RecordUpstream = "setupstream"

// Upstream says whom the data follows, and how far it has come. It is stored with the data, so the two
// agree after any crash. Addresses are as the setting replicaof has them.
type Upstream struct {
	// Master is the address that is followed, or "".
	Master string
	// Store is the ID of the store that was told to. A copy of it, such as a backup, follows nobody.
	Store string
	// Configured is the setting as the last start found it, and Left the master at the last cut-over.
	Configured, Left string
	Position
}

// Position is a place in a master's stream of commands.
type Position struct {
	// History is the master's replication ID, or "" if the data is not known to be at any place.
	History string
	Offset  int64
	// DB is the database that the stream has selected.
	DB int
}

// WithoutMaster returns what holds after a cut-over. It remembers the settings that must not bring the master back.
func (u Upstream) WithoutMaster() Upstream {
	return Upstream{Configured: u.Configured, Left: cmp.Or(u.Master, u.Left)}
}

// Upstream returns what was last set.
func (e *Engine) Upstream() Upstream { return e.upstream }

// SetUpstream records a change in the open batch.
func (e *Engine) SetUpstream(u Upstream) {
	if u != e.upstream {
		e.upstream = u
		e.Keyspace.DB(0).Record(u.words()...)
	}
}

// words is the stored form, both as a record and, as a list, in the root of a checkpoint:
//
//	"setupstream", master, store, configured, left, history, offset, database      (numbers as text)
func (u Upstream) words() (words [][]byte) {
	for _, word := range []string{
		RecordUpstream, u.Master, u.Store, u.Configured, u.Left, u.History, strconv.FormatInt(u.Offset, 10), strconv.Itoa(u.DB),
	} {
		words = append(words, []byte(word))
	}
	return words
}

const upstreamWords = 8

func (u *Upstream) parse(words [][]byte) error {
	if len(words) < upstreamWords {
		return errors.New("the place in a master's stream is incomplete")
	}
	offset, _ := resp.ParseInt(words[6])
	db, _ := resp.ParseInt(words[7])
	*u = Upstream{string(words[1]), string(words[2]), string(words[3]), string(words[4]), Position{string(words[5]), offset, int(db)}}
	return nil
}

// records returns the command that replays a change. No client can run it.
func (u *Upstream) records() keyspace.Family {
	return keyspace.Family{Commands: []keyspace.Command{
		{Name: RecordUpstream, Arity: -upstreamWords, Run: func(c *keyspace.Call) error { return u.parse(c.Args) }},
	}}
}

func (u Upstream) encode(e *storage.Encoder) { e.List(u.words()) }

// decode reads what encode wrote. A root may end before it.
func (u *Upstream) decode(d *storage.Decoder) {
	if *u = (Upstream{}); !d.More() {
		return
	}
	var words [][]byte
	for range d.Count() {
		words = append(words, d.Bytes())
	}
	if err := u.parse(words); err != nil {
		d.Malformed(err.Error())
	}
}
