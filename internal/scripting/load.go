package scripting

import (
	"math"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/lua"
	"example.org/broker/internal/resp"
)

// loadTime is how long a library's code may take to register its functions.
const loadTime = 500 * time.Millisecond

const errName command.Error = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

type function struct {
	name, key   string // the key is in lower case
	description lua.Value
	flags       scriptFlags
	callback    lua.Value
	library     *library
}

// functions returns all functions. The first call after a replay runs the new libraries' code. That sees
// nothing that can vary, and has no limits now, so it does what it did when it was loaded.
func (e *Engine) functions() map[string]*function {
	ls := e.libraries
	if ls.functions == nil {
		ls.functions = map[string]*function{}
		for _, l := range ls.byName {
			if len(l.functions) == 0 {
				if err := e.register(l, math.MaxInt64, math.MaxInt); err != nil {
					e.log.Error().Err(err).Str("library", l.name).Msg("a stored library does not load")
				}
			}
			ls.index(l)
		}
	}
	return ls.functions
}

// function returns the function with a name in either case, or nil.
func (e *Engine) function(name []byte) *function {
	var scratch [64]byte
	return e.functions()[string(appendLower(scratch[:0], name))]
}

// parseLibrary reads the line such as "#!lua name=jobs" with which a library begins.
func parseLibrary(code []byte) (*library, error) {
	if !hasShebang(code) {
		return nil, command.Error("ERR Missing library metadata")
	}
	line, _, found := cutShebang(code)
	words, ok := resp.SplitWords(line, nil)
	if !found || !ok {
		return nil, command.Error("ERR Invalid library metadata")
	}
	const option = "NAME="
	var name []byte
	for _, word := range words[1:] {
		switch {
		case !command.Is(word[:min(len(word), len(option))], option):
			return nil, command.Errorf("ERR Invalid metadata value given: %s", excerpt(word))
		case name != nil:
			return nil, command.Error("ERR Invalid metadata value, name argument was given multiple times")
		}
		name = word[len(option):]
	}
	switch engine := words[0][len("#!"):]; {
	case name == nil:
		return nil, command.Error("ERR Library name was not given")
	case !isName(string(name)):
		return nil, errName
	case !command.Is(engine, "LUA"):
		return nil, command.Errorf("ERR Engine '%s' not found", excerpt(engine))
	case len(code) > maxLibrary:
		return nil, command.Errorf("ERR the code of a library may have at most %d bytes", maxLibrary)
	}
	return &library{name: string(name), code: string(code)}, nil
}

func isName(name string) bool {
	return name != "" && strings.Trim(name, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// register runs a library's code, which gives it its functions.
func (e *Engine) register(l *library, timeLimit time.Duration, memoryLimit int) error {
	code, err := lua.Compile("@user_function", l.code[strings.IndexByte(l.code, '\n'):])
	if err != nil {
		return command.Errorf("ERR Error compiling function: %v", err)
	}
	if e.forFunctions == nil {
		e.forFunctions = e.newFunctionSandbox()
	}
	s, began := e.forFunctions, time.Now()
	globals, poll := s.Globals, s.Poll
	defer func() {
		s.Reset()
		s.Globals, s.Poll, e.loading = globals, poll, nil
	}()
	s.Globals, e.loading, l.size = s.loadGlobals, l, code.InnerSize()
	s.LimitMemory(memoryLimit)
	s.Poll = func() error {
		if time.Since(began) > timeLimit {
			return command.Error("ERR FUNCTION LOAD timeout")
		}
		return nil
	}

	if raised := s.Run(func() { s.Call(s.Load(code)) }); raised != nil {
		return command.Errorf("ERR Error registering functions: %v", explain(raised, ""))
	}
	if len(l.functions) == 0 {
		return command.Error("ERR No functions registered")
	}
	return nil
}

// registerFunction is redis.register_function.
func (e *Engine) registerFunction(s *lua.State, args lua.Args) []lua.Value {
	if e.loading == nil {
		fail(s, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	}
	f := &function{flags: hasFlags, library: e.loading}
	switch len(args) {
	case 1:
		f.readNamed(s, args[0].Table())
	case 2:
		f.name = textOf(s, args[0], "first argument to redis.register_function must be a string")
		if f.callback = args[1]; f.callback.Function() == nil {
			fail(s, "ERR second argument to redis.register_function must be a function")
		}
	default:
		fail(s, "ERR wrong number of arguments to redis.register_function")
	}
	if f.key = strings.ToLower(f.name); !isName(f.name) {
		fail(s, string(errName))
	}
	at, taken := slices.BinarySearchFunc(e.loading.functions, f.key, func(f *function, key string) int { return strings.Compare(f.key, key) })
	if taken {
		fail(s, "ERR Function already exists in the library")
	}
	s.Work(len(e.loading.functions) + len(f.name))
	e.loading.functions = slices.Insert(e.loading.functions, at, f)
	return nil
}

func (f *function) readNamed(s *lua.State, options *lua.Table) {
	if options == nil {
		fail(s, "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	named := false
	for key, value := range options.All {
		switch strings.ToLower(textOf(s, key, "named argument key given to redis.register_function is not a string")) {
		case "function_name":
			f.name, named = textOf(s, value, "function_name argument given to redis.register_function must be a string"), true
		case "description":
			f.description = lua.String(textOf(s, value, "description argument given to redis.register_function must be a string"))
		case "callback":
			if f.callback = value; value.Function() == nil {
				fail(s, "ERR callback argument given to redis.register_function must be a function")
			}
		case "flags":
			f.readFlags(s, value.Table())
		default:
			fail(s, "ERR unknown argument given to redis.register_function")
		}
	}
	if !named {
		fail(s, "ERR redis.register_function must get a function name argument")
	}
	if f.callback.IsNil() {
		fail(s, "ERR redis.register_function must get a callback argument")
	}
}

func (f *function) readFlags(s *lua.State, names *lua.Table) {
	if names == nil {
		fail(s, "ERR flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; !names.At(i).IsNil(); i++ {
		if name := names.At(i); !name.IsString() || !f.flags.add(strings.ToLower(name.Str())) {
			fail(s, "ERR unknown flag given")
		}
	}
}

func textOf(s *lua.State, v lua.Value, otherwise string) string {
	text, ok := s.ToString(v)
	if !ok {
		fail(s, "ERR "+otherwise)
	}
	return text.Str()
}
