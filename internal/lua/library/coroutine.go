package library

import "example.org/broker/internal/lua"

var coroutineFunctions = Functions{
	"create": func(s *lua.State, args lua.Args) []lua.Value { return s.Return(newCoroutine(s, args).Value()) },
	"status": func(s *lua.State, args lua.Args) []lua.Value {
		return s.Return(lua.String(s.Status(coroutineOf(s, args))))
	},
	"resume": resume, "running": running, "wrap": wrap, "yield": lua.Yield,
}

func newCoroutine(s *lua.State, args lua.Args) *lua.Coroutine {
	body := args.Get(0).Function()
	if body == nil || body.IsNative() {
		s.ArgError(0, "Lua function expected")
	}
	return s.NewCoroutine(body)
}

func coroutineOf(s *lua.State, args lua.Args) *lua.Coroutine {
	co := args.Get(0).Coroutine()
	if co == nil {
		s.ArgError(0, "coroutine expected")
	}
	return co
}

func resume(s *lua.State, args lua.Args) []lua.Value {
	co := coroutineOf(s, args)
	results, err := s.Resume(co, args[1:])
	if err != nil {
		return withStatus(s, false, err.Value)
	}
	return withStatus(s, true, results...)
}

func running(s *lua.State, _ lua.Args) []lua.Value {
	if co := s.Running(); co != nil {
		return s.Return(co.Value())
	}
	return s.Return(lua.Nil)
}

func wrap(s *lua.State, args lua.Args) []lua.Value {
	co := newCoroutine(s, args)
	return s.Return(lua.NewNative(func(s *lua.State, args lua.Args) []lua.Value {
		results, err := s.Resume(co, args)
		if err != nil {
			raiseAt(s, err.Value, 1)
		}
		return results
	}, co.Value()))
}
