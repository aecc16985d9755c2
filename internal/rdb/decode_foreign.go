package rdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// This file deals with what the broker has no place for.

// formArray is the type of Redis 8.8's ARSET.
const formArray Form = 28

// maxNamed bounds the modules that are named for one file.
const maxNamed = 32

// UnsupportedError names something that is sound, but that the broker cannot hold. To try again is no use.
type UnsupportedError string

func (e UnsupportedError) Error() string { return string(e) }

func unsupported(format string, args ...any) error {
	return UnsupportedError(fmt.Sprintf(format, args...))
}

// foreignKeys counts the keys of modules' types. They can be passed over, so one reading names them all.
type foreignKeys []foreignType

type foreignType struct {
	name, firstKey string
	keys           int
}

func (fk *foreignKeys) add(name string, db int, key []byte) {
	if i := slices.IndexFunc(*fk, func(t foreignType) bool { return t.name == name }); i >= 0 {
		(*fk)[i].keys++
	} else if len(*fk) < maxNamed {
		*fk = append(*fk, foreignType{name, describeKey(db, key), 1})
	}
}

// explain adds the keys to the outcome of reading a file, unless that is damaged.
func (fk foreignKeys) explain(err error) error {
	_, sound := errors.AsType[UnsupportedError](err)
	if len(fk) == 0 || err != nil && !sound {
		return err
	}
	var parts []string
	for _, t := range fk {
		parts = append(parts, fmt.Sprintf("%d of a module's type (%s), such as %s", t.keys, t.name, t.firstKey))
	}
	if err != nil {
		parts = append(parts, err.Error())
	}
	return UnsupportedError("some keys have no form here: " + strings.Join(parts, "; "))
}

// skipModuleFields reads up to the end of what a module wrote.
func (d *Decoder) skipModuleFields() {
	const signed, float = 1, 3
	for field := d.length(); field != moduleEnd && d.ok(); field = d.length() {
		switch field {
		case signed, moduleUnsigned:
			d.length()
		case float:
			d.fixed(4)
		case moduleDouble:
			d.fixed(8)
		default:
			d.require(field == moduleString, "a module's data is malformed")
			d.string(&d.value)
		}
	}
}

// moduleData passes over a module's own state. Several write some just for being loaded.
func (f *fileDecoder) moduleData() {
	name := moduleType(f.length()).name()
	f.skipModuleFields()
	if !slices.Contains(f.Modules, name) && len(f.Modules) < maxNamed {
		f.Modules = append(f.Modules, name)
	}
}

func (f *fileDecoder) keyMetadata() {
	if f.valkey {
		f.check(unsupported("a slot was being imported into this node: let that migration end first"))
	} else {
		f.check(unsupported("a module has attached metadata to a key in database %d", f.db))
	}
}
