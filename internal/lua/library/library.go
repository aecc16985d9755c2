// Package library has the functions that scripts find in Redis: as much of Lua's standard library as
// reaches nothing outside the interpreter, and cjson, cmsgpack, struct and bit.
package library

import (
	"maps"
	"slices"
	"time"

	"example.org/broker/internal/lua"
)

// Functions are the functions of a module, by name.
type Functions map[string]lua.Native

// Open adds all libraries to the globals.
func Open(s *lua.State) {
	openBase(s)
	stringModule := stringFunctions.Module(s)
	s.StringMeta = s.NewTable(0, 1)
	Put(s, s.StringMeta, "__index", stringModule.Value())
	s.StringMeta.Freeze()

	Put(s, s.Globals, "string", stringModule.Value())
	Put(s, s.Globals, "table", tableFunctions.Module(s).Value())
	Put(s, s.Globals, "math", newMath(s).Value())
	Put(s, s.Globals, "coroutine", coroutineFunctions.Module(s).Value())
	Put(s, s.Globals, "os", Functions{"clock": clock}.Module(s).Value())
	Put(s, s.Globals, "cjson", newJSON(s).Value())
	Put(s, s.Globals, "cmsgpack", newMessagePack(s).Value())
	Put(s, s.Globals, "struct", structFunctions.Module(s).Value())
	Put(s, s.Globals, "bit", bitFunctions.Module(s).Value())
}

// Module returns a new table with the functions.
func (fs Functions) Module(s *lua.State) *lua.Table {
	t := s.NewTable(0, len(fs))
	fs.addTo(s, t)
	return t
}

func (fs Functions) addTo(s *lua.State, t *lua.Table) {
	for _, name := range slices.Sorted(maps.Keys(fs)) { // so that pairs has the same order every time
		Put(s, t, name, lua.NewNative(fs[name]))
	}
}

// Put sets a field of a table.
func Put(s *lua.State, t *lua.Table, name string, v lua.Value) { t.Set(s, lua.String(name), v) }

var started = time.Now()

// clock gives elapsed time rather than the process's CPU time, which counts the work of other threads.
func clock(s *lua.State, _ lua.Args) []lua.Value {
	return s.Return(lua.Number(time.Since(started).Seconds()))
}

// withStatus returns true or false and then some values, as pcall does.
func withStatus(s *lua.State, ok bool, values ...lua.Value) []lua.Value {
	results := s.Results(1 + len(values))
	copy(results[1:], values)
	results[0] = lua.Bool(ok)
	return results
}
