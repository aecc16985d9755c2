// Package export writes a snapshot as an RDB file, in memory that depends on neither the number of keys
// nor their size. It goes over the keys twice: first to learn what the file must hold and what it cannot,
// and then to write it.
package export

import (
	"context"
	"io"

	"example.org/broker/internal/engine"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/version"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// Options say whom a file is for.
type Options struct {
	For   rdb.Dialect
	Jobs  Jobs
	Scope Scope
}

// Jobs says what becomes of all that only the broker has: jobs that are not ready, policies and the like.
type Jobs uint8

// The choices.
const (
	// Refuse lets nothing be lost.
	Refuse Jobs = iota
	// Convert makes jobs ready and leaves the rest out. It also converts what the dialect lacks.
	Convert
	// Withhold keeps it in the broker, for a replica that will be sent its effects.
	Withhold
)

// Scope is a part of the data.
type Scope uint8

// The scopes.
const (
	Everything Scope = iota
	OnlyFunctions
)

// Export is a file that can be written.
type Export struct {
	// Version is that of the format: the oldest that holds the data.
	Version int
	// Items counts the strings, elements, members, fields and entries.
	Keys, Items int64
	// Losses are what the file will not hold as it is.
	Losses Losses

	options   Options
	contents  engine.Contents
	databases []database
}

type database struct{ keys, expiring int }

// Plan looks at all of a snapshot that was taken at the given time. It returns a *RefusalError if the file
// would lose what the options do not allow.
func Plan(ctx context.Context, snapshot *storage.Snapshot, now int64, o Options) (_ *Export, err error) {
	defer storage.CatchDamage(&err)
	x := &Export{options: o, contents: engine.ReadContents(snapshot.Root(), now)}
	var used rdb.Features
	if len(x.contents.Libraries.Codes()) > 0 {
		used = rdb.Functions
	}
	if o.Scope == OnlyFunctions {
		x.contents.Databases = nil
	} else {
		x.Losses.notePolicies(x.contents.Policies)
	}
	x.databases = make([]database, len(x.contents.Databases))
	for index, keys := range x.contents.Databases {
		for key, entry := range keys {
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			used |= x.survey(index, key, entry)
		}
	}
	x.Version = o.For.Version(used)
	return x, x.Losses.refusal(o)
}

// survey takes note of a key, and returns the features that it uses.
func (x *Export) survey(db int, key []byte, entry keyspace.Entry) rdb.Features {
	used := rdb.FeaturesOf(x.contents, entry)
	x.Losses.noteKey(db, key, used&^x.options.For.Features, x.contents.TypeOf(entry.Kind).AsideOf(entry))
	if items, included := x.itemsOf(entry); included {
		x.Keys, x.Items = x.Keys+1, x.Items+int64(items)
		if x.databases[db].keys++; entry.Deadline != 0 {
			x.databases[db].expiring++
		}
	}
	return used
}

// itemsOf counts what the file gets of a value. To Redis, a list without elements is no key.
func (x *Export) itemsOf(entry keyspace.Entry) (items int, included bool) {
	if entry.Kind == keyspace.Bloom {
		return 0, x.options.For.Features&rdb.BloomFilters != 0
	}
	t := x.contents.TypeOf(entry.Kind)
	if items = t.Len(entry); x.options.Jobs == Convert {
		items += t.AsideOf(entry).Jobs()
	}
	return items, items > 0 || entry.Kind != keyspace.List
}

// Write writes the file, the same each time. Before each write to w it tells progress, which may be nil,
// how many of the Items are done.
func (x *Export) Write(w io.Writer, progress func(items int64)) (err error) {
	defer storage.CatchDamage(&err)
	var file *rdb.FileEncoder
	reporting := writerFunc(func(b []byte) (int, error) {
		if progress != nil {
			progress(file.Items())
		}
		return w.Write(b)
	})
	file = rdb.NewFileEncoder(reporting, x.contents, rdb.FileOptions{Version: x.Version, ReleaseJobs: x.options.Jobs == Convert})
	file.Property("redis-ver", version.Redis)
	file.Property("broker-ver", version.Broker)
	file.Property("ctime", x.contents.Now()/1000)
	for _, code := range x.contents.Libraries.Codes() {
		file.Library(code)
	}
	for index, db := range x.databases {
		if db.keys == 0 {
			continue
		}
		file.Database(index, db.keys, db.expiring)
		for key, entry := range x.contents.Databases[index] {
			if entry.Kind == keyspace.List || entry.Kind == keyspace.Bloom {
				if _, included := x.itemsOf(entry); !included {
					continue
				}
			}
			if err := file.Key(key, entry); err != nil {
				return err
			}
		}
	}
	return file.Close()
}

// Size is the length of the file. It takes as long as writing it does.
func (x *Export) Size(ctx context.Context) (size int64, err error) {
	err = x.Write(writerFunc(func(b []byte) (int, error) {
		size += int64(len(b))
		return len(b), context.Cause(ctx)
	}), nil)
	return size, err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }
