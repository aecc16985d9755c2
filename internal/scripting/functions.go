package scripting

import (
	"slices"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/glob"
	"example.org/broker/internal/lua"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/resp"
)

func fcall(c *Call, readOnly bool) error {
	c.host.Announce(c.Args)
	f := c.function(c.Args[1])
	if f == nil {
		return command.Error("ERR Function not found")
	}
	keyCount, err := countKeys(c.Args, command.Error("ERR Bad number of keys provided"))
	if err != nil {
		return err
	}
	state, run := c.forFunctions.State, Run{Name: f.name, ReadOnly: readOnly, isFunction: true, began: time.Now()}
	return c.execute(state, run, f.flags, keyCount, func(keys, args lua.Value) lua.Value { return state.Call(f.callback, keys, args) })
}

// policy says what becomes of the libraries that are there when others are added.
type policy int

const (
	keepAll policy = iota
	replaceSame
	replaceAll
)

func functionLoad(c *Call) error {
	last, how := len(c.Args)-1, keepAll
	for _, option := range c.Args[2:last] {
		if how = replaceSame; !command.Is(option, "REPLACE") {
			return command.Errorf("ERR Unknown option given: %s", excerpt(option))
		}
	}
	l, err := parseLibrary(c.Args[last])
	switch {
	case err != nil:
		return err
	case how == keepAll && c.libraries.byName[l.name] != nil:
		return command.Errorf("ERR Library '%s' already exists", l.name)
	}
	if err := c.install(how, l); err != nil {
		return err
	}
	c.Reply.String(l.name)
	return nil
}

func functionRestore(c *Call) error {
	how := keepAll
	switch {
	case len(c.Args) > 4:
		return command.ErrSubcommand(c.Args)
	case len(c.Args) == 3 || command.Is(c.Args[3], "APPEND"):
	case command.Is(c.Args[3], "REPLACE"):
		how = replaceSame
	case command.Is(c.Args[3], "FLUSH"):
		how = replaceAll
	default:
		return command.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	codes, err := rdb.RestoreLibraries(c.Args[2])
	if err != nil {
		return err
	}
	added := make([]*library, len(codes))
	for i, code := range codes {
		if added[i], err = parseLibrary(code); err != nil {
			return err
		}
	}
	if err := c.install(how, added...); err != nil {
		return err
	}
	c.Reply.OK()
	return nil
}

// install adds all of some libraries, or none.
func (c *Call) install(how policy, added ...*library) error {
	ls, present := c.libraries, c.functions()
	names := map[string]bool{}
	for _, l := range added {
		if names[l.name] || how == keepAll && ls.byName[l.name] != nil {
			return command.Errorf("ERR Library %s already exists", l.name)
		}
		names[l.name] = true
	}
	keys := map[string]bool{}
	defer func() { c.pending = nil }()
	for i, l := range added {
		c.pending = added[:i]
		if err := c.register(l, loadTime, c.host.MemoryLimit()); err != nil {
			return err
		}
		for _, f := range l.functions {
			if rival := present[f.key]; keys[f.key] || rival != nil && how != replaceAll && !names[rival.library.name] {
				return command.Errorf("ERR Function %s already exists", f.name)
			}
			keys[f.key] = true
		}
	}

	if how == replaceAll {
		ls.deleteAll(c.DB)
	}
	for _, l := range added { // all first, since a function may move from one to another
		ls.delete(c.DB, l.name)
	}
	for _, l := range added {
		ls.put(c.DB, l)
	}
	return nil
}

func functionDelete(c *Call) error {
	if !c.libraries.delete(c.DB, string(c.Args[2])) {
		return command.Error("ERR Library not found")
	}
	c.Reply.OK()
	return nil
}

func functionFlush(c *Call) error {
	switch {
	case len(c.Args) > 3:
		return command.ErrSubcommand(c.Args)
	case !isFlushMode(c.Args[2:]):
		return command.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	c.libraries.deleteAll(c.DB)
	c.forFunctions = nil
	c.Reply.OK()
	return nil
}

func functionDump(c *Call) error {
	var codes [][]byte
	for _, l := range c.libraries.sorted() {
		codes = append(codes, []byte(l.code))
	}
	c.Reply.Bulk(rdb.DumpLibraries(codes))
	return nil
}

func functionList(c *Call) error {
	pattern, hasPattern, withCode := []byte("*"), false, false
	for options := c.Args[2:]; len(options) > 0; options = options[1:] {
		switch {
		case !withCode && command.Is(options[0], "WITHCODE"):
			withCode = true
		case hasPattern || !command.Is(options[0], "LIBRARYNAME"):
			return command.Errorf("ERR Unknown argument %s", excerpt(options[0]))
		case len(options) == 1:
			return command.Error("ERR library name argument was not given")
		default:
			pattern, hasPattern, options = appendLower(nil, options[1]), true, options[1:]
		}
	}
	c.functions()
	matching := slices.DeleteFunc(c.libraries.sorted(), func(l *library) bool { return !glob.Match(pattern, appendLower(nil, []byte(l.name))) })
	c.Reply.Array(len(matching))
	for _, l := range matching {
		l.describe(c.Reply, withCode)
	}
	return nil
}

func (l *library) describe(w *resp.Writer, withCode bool) {
	if withCode {
		w.Map(4)
	} else {
		w.Map(3)
	}
	writeStrings(w, "library_name", l.name, "engine", "LUA", "functions")
	w.Array(len(l.functions))
	for _, f := range l.functions {
		w.Map(3)
		if writeStrings(w, "name", f.name, "description"); f.description.IsNil() {
			w.Null()
		} else {
			w.String(f.description.Str())
		}
		w.String("flags")
		w.Set(len(f.flags.names()))
		for _, name := range f.flags.names() {
			w.Status(name)
		}
	}
	if withCode {
		writeStrings(w, "library_code", l.code)
	}
}

func functionStats(c *Call) error {
	w := c.Reply
	if c.running && !c.run.isFunction {
		return c.ErrBusy()
	}
	w.Map(2)
	if w.String("running_script"); c.running {
		w.Map(3)
		writeStrings(w, "name", c.run.Name, "command")
		w.Array(len(c.run.words))
		for _, word := range c.run.words {
			w.Bulk(word)
		}
		w.String("duration_ms")
		w.Int64(time.Since(c.run.began).Milliseconds())
	} else {
		w.Null()
	}
	w.String("engines")
	w.Map(1)
	w.String("LUA")
	w.Map(2)
	w.String("libraries_count")
	w.Int(len(c.libraries.byName))
	w.String("functions_count")
	w.Int(len(c.functions()))
	return nil
}

func writeStrings(w *resp.Writer, texts ...string) {
	for _, text := range texts {
		w.String(text)
	}
}
