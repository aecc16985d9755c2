package scripting

import (
	"fmt"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/lua"
)

const errKilled command.Error = "ERR Script killed by user with SCRIPT KILL..."

// Run is a script or a function that is running.
type Run struct {
	// Name is the script's SHA-1, or the function's name.
	Name               string
	ReadOnly, AllowOOM bool
	// RESP3 says in which protocol's shapes it wants replies.
	RESP3       bool
	MemoryLimit int
	// Written is the size of its write commands so far, which the Host adds up.
	Written int

	isFunction bool
	began      time.Time // of a function
	words      [][]byte
	killed     bool
}

// PassedOnError is the error of a script that did not handle that of one of its commands. It has been
// counted once already.
type PassedOnError struct{ error }

// execute runs a script, which call starts with its keys and arguments, and replies with its result.
func (c *Call) execute(state *lua.State, run Run, flags scriptFlags, keyCount int, call func(keys, args lua.Value) lua.Value) error {
	if run.ReadOnly && flags.has(hasFlags) && !flags.has(noWrites) {
		return command.Error("ERR Can not execute a script with write flag using *_ro command.")
	}
	run.ReadOnly, run.AllowOOM = run.ReadOnly || flags.has(noWrites), flags.has(allowOOM)
	run.MemoryLimit, run.words = c.host.MemoryLimit(), c.Args
	c.run, c.running, c.tape.Max = run, true, run.MemoryLimit
	state.LimitMemory(run.MemoryLimit)

	var err error
	if raised := state.Run(func() {
		result := call(stringList(state, c.Args[3:3+keyCount]), stringList(state, c.Args[3+keyCount:]))
		if err = errorIn(result); err == nil {
			(&replier{state, c.Reply, c.run.RESP3, c.Reply.Len(), run.MemoryLimit}).reply(result, 0)
		}
	}); raised != nil {
		err = explain(raised, fmt.Sprintf(" script: %s, on %s:%d.", run.Name, raised.Source, raised.Line))
	}
	state.Reset()
	c.tape.Reset()
	c.run, c.running = Run{}, false
	return err
}

func stringList(state *lua.State, words [][]byte) lua.Value {
	t := state.NewTable(len(words), 0)
	for i, word := range words {
		t.SetAt(state, i+1, state.NewString(word))
	}
	return t.Value()
}

// explain makes an error reply of what a script raised.
func explain(raised *lua.Error, suffix string) error {
	t := raised.Value.Table()
	switch {
	case raised.Interrupt != nil:
		return command.Error(raised.Interrupt.Error() + suffix)
	case t == nil:
		return command.Error("ERR " + lua.CString(raised.Value.String()) + suffix)
	}
	text := "ERR unknown error"
	if v := t.Get(fieldErr); v.IsString() || v.IsNumber() {
		text = lua.CString(v.String())
	}
	if t.Get(fieldCounted).Truthy() {
		return PassedOnError{command.Error(text + suffix)}
	}
	return command.Error(text + suffix)
}

func (e *Engine) poll() error {
	if err := e.host.Poll(&e.run); err != nil || !e.run.killed {
		return err
	}
	e.log.Warn().Str("script", e.run.Name).Msg("killed a script")
	return errKilled
}

// ErrBusy is the answer to other clients while a script runs.
func (e *Engine) ErrBusy() error {
	if e.run.isFunction {
		return command.Error("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return command.Error("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

func kill(c *Call, function bool) error {
	switch {
	case !c.running:
		return command.Error("NOTBUSY No scripts in execution right now.")
	case c.run.Written > 0:
		return command.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
			"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	case c.run.isFunction != function:
		return c.ErrBusy()
	}
	c.run.killed = true
	c.Reply.OK()
	return nil
}
