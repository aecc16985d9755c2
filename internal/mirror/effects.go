package mirror

import (
	"fmt"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/rdb"
	"example.org/broker/keyspace"
)

// record is one of the journal's. Unless its command says otherwise, the change has been made.
type record struct {
	*Mirror
	db      *keyspace.DB
	command *command.Entry[*keyspace.Call]
	words   [][]byte
}

// effect sends what a record stands for. It uses the oldest commands that can say it.
type effect func(record)

// commands are those with one effect, by their names with spaces between.
type commands struct {
	effect effect
	names  string
}

var effects = byName([]commands{
	// Redis does the same with these, whenever it runs them.
	{record.repeat, `
		del unlink persist swapdb flushdb flushall
		setnx mset msetnx setrange append incr decr incrby decrby setbit bitfield pfadd pfmerge pfcount
		hset hmset hsetnx hincrby hdel
		sadd srem smove sinterstore sunionstore sdiffstore
		zadd zincrby zrem zremrangebyrank zremrangebyscore zremrangebylex zpopmin zpopmax zmpop zrangestore zdiffstore geoadd
		lset xsetid xgroup|create xgroup|destroy`},
	{record.repeatSearch, "linsert lrem"},
	{needing(rdb.FieldDeadlines), "hpersist"},
	{needing(rdb.BloomFilters), "bf.reserve bf.add bf.madd bf.insert bf.loadchunk"},

	// Lists, streams and groups have reported what these did.
	{record.nothing, `
		lpush rpush lpushx rpushx lpop rpop blpop brpop lmpop blmpop lmove blmove rpoplpush brpoplpush ltrim
		qpush qcancel qlease qack qnack qextend qredrive q.push q.lease q.ring
		xadd xdel xdelex xcfgset xidmprecord xdelay xdelayed xdue xdeadletters xburied xrevived xreserved
		xgroup|setid xgroup|createconsumer xgroup|delconsumer xreadgroup xack xackdel xnack xclaim xautoclaim`},
	// These stay here. What comes of them does not.
	{record.nothing, "policy|set policy|del setupstream relay"},

	// These depend on the time, on rounding or on the order of a table, or not every server has them. The
	// replicas get what the key now is.
	{record.sendString, "setex psetex getset incrbyfloat increx cl.throttle getdel"},
	{record.sendDeadline, "expire pexpire expireat pexpireat getex delex"},
	{record.sendFields, "hsetex hgetex hgetdel hexpire hpexpire hexpireat hpexpireat"},
	{record.sendResults, "restore sort zunionstore zinterstore geosearchstore georadius georadiusbymember"},

	{record.set, "set"},
	{record.msetex, "msetex"},
	{record.spop, "spop"},
	{record.bitop, "bitop"},
	{record.hincrbyfloat, "hincrbyfloat"},
	{record.rename, "rename renamenx"},
	{record.copy, "copy move"},
	{record.bzpop, "bzpopmin bzpopmax"},
	{record.bzmpop, "bzmpop"},
	{record.xtrim, "xtrim"},
	{record.putLibrary, "putlibrary"},
	{record.deleteLibrary, "deletelibrary"},

	// This records other commands in its place.
	{record.unexpected, "migrate"},
})

func byName(groups []commands) map[string]effect {
	all := map[string]effect{}
	for _, group := range groups {
		for name := range strings.FieldsSeq(group.names) {
			all[name] = group.effect
		}
	}
	return all
}

func (r record) key() []byte { return r.words[1] }

func (r record) nothing() {}

func (r record) repeat() { r.send(r.db, r.words...) }

func (r record) unexpected() { r.fail(fmt.Errorf("replicas have no form for %s", r.command.Name)) }

func needing(features rdb.Features) effect {
	return func(r record) {
		r.need(features, r.key())
		r.repeat()
	}
}

// repeatSearch is for a command that finds its place in a list faster than the list could be turned.
func (r record) repeatSearch() {
	r.edits.forget()
	r.repeat()
}

func (r record) set() {
	if len(r.words) == 3 {
		r.repeat()
	} else {
		r.sendString()
	}
}

func (r record) msetex() {
	for _, key := range r.changedKeys() {
		r.stringAt(key)
	}
}

func (r record) bitop() {
	if slices.ContainsFunc([]string{"AND", "OR", "XOR", "NOT"}, func(old string) bool { return command.Is(r.words[1], old) }) {
		r.repeat()
	} else {
		r.stringAt(r.words[2])
	}
}

// spop is recorded as it was given only if it took the whole set.
func (r record) spop() {
	if _, found := r.lookUp(r.key()); found {
		r.unexpected()
	}
}

// hollow reports whether a key has a list without ready jobs, which the replicas therefore lack.
func (r record) hollow(key []byte) bool {
	entry, found := r.db.Stored(key)
	return found && entry.Kind == keyspace.List && r.types().TypeOf(entry.Kind).Len(entry) == 0
}

func (r record) rename() {
	if r.hollow(r.words[2]) {
		r.send(r.db, word("DEL"), r.words[2])
	} else {
		r.repeat()
	}
}

// copy is also MOVE, which replaces nothing, and does no harm where its key is missing.
func (r record) copy() {
	if !r.hollow(r.key()) {
		r.repeat()
		return
	}
	target := r.db
	for i := 3; i+1 < len(r.words); i++ {
		if command.Is(r.words[i], "DB") {
			target = r.db.Sibling(r.words[i+1])
		}
	}
	r.send(target, word("DEL"), r.words[2])
}

func (r record) bzpop() {
	keys, end := r.words[1:len(r.words)-1], strings.ToUpper(strings.TrimPrefix(r.command.Name, "bzpop"))
	r.send(r.db, slices.Concat([][]byte{word("ZMPOP"), number(len(keys))}, keys, [][]byte{word(end)})...)
}

func (r record) bzmpop() { r.send(r.db, append([][]byte{word("ZMPOP")}, r.words[2:]...)...) }

// xtrim takes "XTRIM key strategy threshold policy". What DELREF does to groups, they have reported.
func (r record) xtrim() {
	if entry, _ := r.db.Stored(r.key()); command.Is(r.words[4], "ACKED") && hasGroups(entry) {
		needing(rdb.ConditionalTrims)(r)
	} else {
		r.send(r.db, r.words[:4]...)
	}
}

func (r record) putLibrary() { r.send(r.db, word("FUNCTION"), word("LOAD"), r.words[2]) }

func (r record) deleteLibrary() { r.send(r.db, word("FUNCTION"), word("DELETE"), r.words[1]) }
