package scripting

import (
	"maps"
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// maxLibrary is the size of the longest code of a library, which is stored as one chunk.
const maxLibrary = 8 << 20

// The journal has these records for changes to libraries. They hold the outcome, so a replay runs no Lua.
const (
	recordPut    = "putlibrary"    // name, code
	recordDelete = "deletelibrary" // name
)

// Libraries are the libraries that a store keeps.
type Libraries struct {
	chunks *storage.Chunks
	byName map[string]*library
	// functions has the functions of all, by their names in lower case. It is nil until the code of those
	// that were recovered has run.
	functions map[string]*function
}

// library never changes once it is in Libraries.
type library struct {
	storage.Chunk
	name, code string

	functions []*function
	size      int // of the compiled code that is left after loading
}

// NewLibraries returns no libraries.
func NewLibraries(chunks *storage.Chunks) *Libraries {
	return &Libraries{chunks: chunks, byName: map[string]*library{}}
}

// Encode writes the libraries' part of the root of a checkpoint:
//
//	root:    ..., the number of libraries, a child for each
//	library: name, code
func (ls *Libraries) Encode(e *storage.Encoder) {
	e.Count(len(ls.byName))
	for _, l := range ls.byName {
		e.Child(l)
	}
}

func (l *library) Encode(e *storage.Encoder) {
	e.String(l.name)
	e.String(l.code)
}

// Decode replaces all libraries with what Encode wrote. A root may end before its part.
func (ls *Libraries) Decode(d *storage.Decoder) {
	ls.byName, ls.functions = map[string]*library{}, nil
	if !d.More() {
		return
	}
	for range d.Count() {
		l := &library{}
		stored := d.LoadChild(l)
		if d.Chunks().Survey().Skip(l, "a library of functions, with its name") {
			continue
		}
		l.name, l.code = stored.String(), stored.String()
		ls.byName[l.name] = l
	}
}

// Records returns the commands that replay the changes to libraries. No client can run them.
func (ls *Libraries) Records() keyspace.Family {
	return keyspace.Family{Commands: []keyspace.Command{
		{Name: recordPut, Arity: 3, Run: func(c *keyspace.Call) error {
			ls.functions = nil
			ls.put(c.DB, &library{name: string(c.Args[1]), code: string(c.Args[2])})
			return nil
		}},
		{Name: recordDelete, Arity: 2, Run: func(c *keyspace.Call) error {
			ls.delete(c.DB, string(c.Args[1]))
			return nil
		}},
	}}
}

// put adds a library whose name is free.
func (ls *Libraries) put(db *keyspace.DB, l *library) {
	db.Record([]byte(recordPut), []byte(l.name), []byte(l.code))
	ls.byName[l.name] = l
	ls.index(l)
}

func (ls *Libraries) index(l *library) {
	for _, f := range l.functions {
		ls.functions[f.key] = f
	}
}

// delete removes the library with a name, and reports whether there was one.
func (ls *Libraries) delete(db *keyspace.DB, name string) bool {
	l := ls.byName[name]
	if l == nil {
		return false
	}
	db.Record([]byte(recordDelete), []byte(name))
	ls.chunks.Forget(l, len(l.code))
	delete(ls.byName, name)
	for _, f := range l.functions {
		delete(ls.functions, f.key)
	}
	return true
}

func (ls *Libraries) deleteAll(db *keyspace.DB) {
	for name := range ls.byName {
		ls.delete(db, name)
	}
}

func (ls *Libraries) sorted() (all []*library) {
	for _, name := range slices.Sorted(maps.Keys(ls.byName)) {
		all = append(all, ls.byName[name])
	}
	return all
}
