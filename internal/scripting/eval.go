package scripting

import (
	"container/list"

	"example.org/broker/internal/command"
	"example.org/broker/internal/lua"
)

const errNoScript command.Error = "NOSCRIPT No matching script. Please use EVAL."

var globalKeys, globalArgs = lua.Key("KEYS"), lua.Key("ARGV")

func eval(c *Call, readOnly bool) error {
	c.host.Announce(c.Args)
	keys, err := countKeys(c.Args, command.ErrNotInteger)
	if err != nil {
		return err
	}
	s, err := c.compile(c.Args[1], &c.cache.evaluated)
	if err != nil {
		return err
	}
	return c.runScript(s, keys, readOnly)
}

func evalSHA(c *Call, readOnly bool) error {
	c.host.Announce(c.Args)
	if len(c.Args[1]) != len(digest{}) {
		return errNoScript
	}
	keys, err := countKeys(c.Args, command.ErrNotInteger)
	if err != nil {
		return err
	}
	s := c.cache.find(c.Args[1])
	if s == nil {
		return errNoScript
	}
	return c.runScript(s, keys, readOnly)
}

func countKeys(words [][]byte, malformed error) (int, error) {
	switch n, err := command.Int(words[2]); {
	case err != nil:
		return 0, malformed
	case n > int64(len(words)-3):
		return 0, command.Error("ERR Number of keys can't be greater than number of args")
	case n < 0:
		return 0, command.Error("ERR Number of keys can't be negative")
	default:
		return int(n), nil
	}
}

// compile returns the cached script with a text. A new one goes into the given queue.
func (e *Engine) compile(text []byte, queue *list.List) (*script, error) {
	name := digestOf(text)
	if s := e.cache.find(name[:]); s != nil {
		return s, nil
	}
	flags, source, err := parseShebang(text)
	if err != nil {
		return nil, err
	}
	code, err := lua.Compile("@user_script", string(source))
	if err != nil {
		return nil, command.Errorf("ERR Error compiling script (new function): %v", err)
	}
	s := &script{name: string(name[:]), flags: flags, code: code}
	e.Evicted += e.cache.add(s, queue)
	return s, nil
}

func (c *Call) runScript(s *script, keyCount int, readOnly bool) error {
	if s.use(); c.forScripts == nil {
		c.forScripts = c.newScriptSandbox()
	}
	state := c.forScripts.State
	return c.execute(state, Run{Name: s.name, ReadOnly: readOnly}, s.flags, keyCount, func(keys, args lua.Value) lua.Value {
		state.Globals.Overwrite(globalKeys, keys)
		state.Globals.Overwrite(globalArgs, args)
		defer state.Globals.Overwrite(globalKeys, lua.Nil)
		defer state.Globals.Overwrite(globalArgs, lua.Nil)
		return state.Call(state.Load(s.code))
	})
}

func scriptLoad(c *Call) error {
	s, err := c.compile(c.Args[2], &c.cache.loaded)
	if err != nil {
		return err
	}
	c.cache.remove(s) // it may have come with EVAL
	c.cache.add(s, &c.cache.loaded)
	c.Reply.String(s.name)
	return nil
}

func scriptExists(c *Call) error {
	c.Reply.Array(len(c.Args) - 2)
	for _, sha := range c.Args[2:] {
		c.Reply.Flag(c.cache.find(sha) != nil)
	}
	return nil
}

func scriptFlush(c *Call) error {
	if !isFlushMode(c.Args[2:]) {
		return command.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.cache, c.forScripts = cache{}, nil
	c.Reply.OK()
	return nil
}

// isFlushMode checks the options of a FLUSH, which make no difference: memory is freed in the background.
func isFlushMode(options [][]byte) bool {
	return len(options) == 0 || len(options) == 1 && (command.Is(options[0], "SYNC") || command.Is(options[0], "ASYNC"))
}

func scriptDebug(c *Call) error {
	switch mode := c.Args[2]; {
	case command.Is(mode, "YES") || command.Is(mode, "SYNC"):
		return command.Error("ERR this server has no Lua debugger")
	case !command.Is(mode, "NO"):
		return command.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	c.Reply.OK()
	return nil
}
