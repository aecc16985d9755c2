package checkup

import (
	"fmt"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/journal"
	"example.org/broker/storage/table"
)

// The journal holds commands, and on a key that has lost something a command may do what it never did:
// LPOP would take another job, and INCR would count from nothing. So such a key is in doubt, and gets only
// the commands that carry all that they write. Any other is left out, and puts its other keys in doubt too.
// After a gap in the journal every key is in doubt.
//
// A push or an XADD in a sound batch is thus never lost, but a job may come back that was done.

// effect is what a command does to a key in doubt.
type effect int

const (
	depends  effect = iota // on what the key holds
	adds                   // or removes, only what it names
	replaces               // all that the key holds, which ends the doubt
)

func effectOf(name string, args [][]byte) effect {
	has := func(from int, options ...string) bool {
		return slices.ContainsFunc(args[min(from, len(args)):], func(arg []byte) bool {
			return slices.ContainsFunc(options, func(option string) bool { return command.Is(arg, option) })
		})
	}
	switch name {
	case "del", "unlink", "getdel", "mset", "setex", "psetex":
		return replaces
	case "set":
		if has(3, "NX", "XX", "GET", "KEEPTTL", "IFEQ", "IFNE", "IFDEQ", "IFDNE") {
			return adds
		}
		return replaces
	case "zadd":
		if has(2, "INCR") {
			return depends
		}
		return adds
	case "lpush", "rpush", "lpushx", "rpushx", "q.push",
		"xadd", "xdelayed", "xcfgset", "xidmprecord", "xdeadletters", "xgroup|create",
		"hset", "hmset", "hsetnx", "hdel", "sadd", "srem", "zrem", "setnx",
		"expire", "pexpire", "expireat", "pexpireat", "persist":
		return adds
	}
	return depends
}

// doubts are the keys of a database that may not hold what they held when the next command ran.
type doubts struct {
	byKey map[string]bool // it overrules the rest
	pages *table.Losses
	all   bool
}

func (d *doubts) set(key []byte, inDoubt bool) {
	if !inDoubt && !d.has(key) {
		return
	}
	if d.byKey == nil {
		d.byKey = map[string]bool{}
	}
	d.byKey[string(key)] = inDoubt
}

func (d *doubts) has(key []byte) bool {
	if inDoubt, known := d.byKey[string(key)]; known {
		return inDoubt
	}
	return d.all || d.pages != nil && d.pages.InLostPage(key)
}

func (d *doubts) some() bool {
	return d.all || len(d.byKey) > 0 || d.pages != nil && len(d.pages.Pages) > 0
}

// replay applies batches to an engine, as far as that invents nothing.
type replay struct {
	Options
	engine *engine.Engine
	report *Report
	doubts [config.Databases]doubts
	batch  uint64
	keys   [][]byte
}

func newReplay(e *engine.Engine, report *Report, o Options) *replay {
	r := &replay{Options: o, engine: e, report: report}
	for _, entry := range e.Commands().All {
		if def := entry.Def; def.Run != nil {
			entry.Run = func(c *keyspace.Call) error { return r.run(&def, c) }
		}
	}
	return r
}

func (r *replay) doubtAll() {
	for i := range r.doubts {
		r.doubts[i] = doubts{all: true}
	}
}

func (r *replay) noteGap(gap journal.Gap) {
	if gap.First <= gap.Last {
		r.report.lose(gap.First, gap.Last)
		r.doubtAll()
	}
	if gap.Open {
		r.report.Others = append(r.report.Others, fmt.Sprintf("any batches after %d, if there were any: the journal is damaged where it ends", gap.Last))
	}
}

func (r *replay) apply(number uint64, batch *storage.Decoder) (err error) {
	if r.StopAtGap && len(r.report.Gaps) > 0 {
		r.report.lose(number, number)
		return nil
	}
	r.batch = number
	r.report.Batches++
	defer storage.CatchDamage(&err)
	if err := r.engine.State().Replay(batch); err != nil {
		return fmt.Errorf("batch %d: %w", number, err)
	}
	return nil
}

func (r *replay) run(def *keyspace.Command, c *keyspace.Call) error {
	r.keys = r.keys[:0]
	for _, spec := range def.Keys {
		keys, _ := spec.Find(c.Args)
		r.keys = append(r.keys, keys...)
	}
	effect, inDoubt := effectOf(def.Name, c.Args), r.inDoubt(def.Name, c)
	if inDoubt && effect == depends {
		r.leaveOut(def, c)
		return nil
	}
	err := def.Run(c)
	if err == nil {
		r.follow(def.Name, effect, c)
		return nil
	}
	if !inDoubt {
		r.report.Others = append(r.report.Others, fmt.Sprintf("a command of batch %d, since %s fails: %q", r.batch, def.Name, err))
	}
	r.leaveOut(def, c)
	return nil
}

// reach returns the databases whose keys a command may use.
func (r *replay) reach(name string, c *keyspace.Call) []doubts {
	if name == "move" || name == "copy" && len(c.Args) > 4 {
		return r.doubts[:]
	}
	return r.doubts[c.DB.Index():][:1]
}

func (r *replay) inDoubt(name string, c *keyspace.Call) bool {
	return slices.ContainsFunc(r.reach(name, c), func(d doubts) bool {
		return slices.ContainsFunc(r.keys, d.has) || name == "sort" && d.some() // its patterns may name any key
	})
}

func (r *replay) leaveOut(def *keyspace.Command, c *keyspace.Call) {
	reach := r.reach(def.Name, c)
	for _, key := range r.keys {
		r.report.key(c.DB.Index(), key).leaveOut(strings.ToUpper(strings.ReplaceAll(def.Name, "|", " ")), r.batch)
		for i := range reach {
			reach[i].set(key, true)
		}
		if p := c.Policy(key); p.MaxDeliveries != 0 { // it may have sent dead letters
			r.doubts[c.DB.Index()].set(p.DeadLetterKey(key), true)
		}
	}
}

// follow keeps the doubts with the keys after a command has run.
func (r *replay) follow(name string, effect effect, c *keyspace.Call) {
	here := &r.doubts[c.DB.Index()]
	switch name {
	case "flushall":
		clear(r.doubts[:])
	case "flushdb":
		*here = doubts{}
	case "swapdb":
		a, _ := command.Int(c.Args[1]) // the command has checked them
		b, _ := command.Int(c.Args[2])
		r.doubts[a], r.doubts[b] = r.doubts[b], r.doubts[a]
	}
	if effect == replaces {
		for _, key := range r.keys {
			here.set(key, false)
		}
	}
}
