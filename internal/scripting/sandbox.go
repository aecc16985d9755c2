package scripting

import (
	"maps"
	"slices"

	"example.org/broker/internal/lua"
	stdlib "example.org/broker/internal/lua/library"
)

// sandbox is a Lua whose globals cannot be changed, and in which a name that is not there is an error.
type sandbox struct {
	*lua.State
	// loadGlobals are all that a library's code sees while it loads.
	loadGlobals *lua.Table
}

func (e *Engine) newScriptSandbox() *sandbox {
	s := lua.NewState()
	api := e.newAPI(s)
	// Redis keeps these for old scripts and for its debugger.
	stdlib.Put(s, api, "replicate_commands", constant(lua.True))
	stdlib.Put(s, api, "breakpoint", constant(lua.False))
	stdlib.Put(s, api, "debug", constant())
	s.Globals.Set(s, globalKeys, lua.False)
	s.Globals.Set(s, globalArgs, lua.False)
	e.furnish(s, api)
	s.Recycle()
	return &sandbox{State: s}
}

func (e *Engine) newFunctionSandbox() *sandbox {
	s := lua.NewState()
	e.furnish(s, e.newAPI(s))
	s.Kept = func(yield func(lua.Value) bool) {
		kept := slices.Collect(maps.Values(e.libraries.functions))
		for _, l := range e.pending {
			kept = append(kept, l.functions...)
		}
		if e.loading != nil {
			kept = append(kept, e.loading.functions...)
		}
		for _, f := range kept {
			if !yield(f.callback) || !yield(f.description) || !yield(lua.String(f.name)) {
				return
			}
		}
	}
	api, globals := e.newCommonAPI(s, stdlib.Functions{"register_function": e.registerFunction}), s.NewTable(0, 2)
	refuseUnknown(s, api)
	seal(s, globals, api)
	return &sandbox{s, globals}
}

func (e *Engine) furnish(s *lua.State, api *lua.Table) {
	stdlib.Open(s)
	seal(s, s.Globals, api)
	s.Poll = e.poll
}

// seal completes a table of globals with the API, under both of its names.
func seal(s *lua.State, globals, api *lua.Table) {
	stdlib.Put(s, globals, "redis", api.Value())
	stdlib.Put(s, globals, "server", api.Value())
	refuseUnknown(s, globals)
	globals.Freeze()
}

func refuseUnknown(s *lua.State, t *lua.Table) {
	t.SetMetatable(s, stdlib.Functions{"__index": func(s *lua.State, args lua.Args) []lua.Value {
		name, ok := s.ToString(args.Get(1))
		if !ok {
			s.Errorf("Second argument to luaProtectedTableError must be a string or number")
		}
		s.Errorf("Script attempted to access nonexistent global variable '%s'", lua.CString(name.Str()))
		return nil
	}}.Module(s))
}

func constant(results ...lua.Value) lua.Value {
	return lua.NewNative(func(*lua.State, lua.Args) []lua.Value { return results })
}
