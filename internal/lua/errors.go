package lua

import "fmt"

// Error is what a script raised.
type Error struct {
	Value Value
	// Source is the name of the chunk in which it was raised, and Line the line there. If no Lua function
	// was near, they are "=[C]" and -1.
	Source string
	Line   int
	// Interrupt is set if the host ended the script.
	Interrupt error
}

func (e *Error) Error() string { return e.Value.String() }

// Run calls body, in which the host may use the State, and returns what was raised in it.
func (s *State) Run(body func()) (err *Error) {
	frames, nesting := len(s.frames), s.nesting
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case *Error:
			err, s.frames, s.nesting = raised, s.frames[:frames], nesting
		default:
			panic(raised)
		}
	}()
	body()
	return nil
}

// Try is Run for native functions, which may not catch an interrupt.
func (s *State) Try(body func()) *Error {
	err := s.Run(body)
	if err != nil && err.Interrupt != nil {
		panic(err)
	}
	return err
}

// Raise raises any value as an error.
func (s *State) Raise(v Value) { panic(s.newError(v)) }

// Interrupt ends the script with an error that it cannot catch.
func (s *State) Interrupt(err error) {
	e := s.newError(String(err.Error()))
	e.Interrupt = err
	panic(e)
}

// Errorf raises an error from a native function, after the position of its caller.
func (s *State) Errorf(format string, args ...any) {
	s.Raise(s.CopyString(s.Where(1) + fmt.Sprintf(format, args...)))
}

// fail raises an error of the language, after the position in the function that runs.
func (s *State) fail(format string, args ...any) {
	s.Raise(s.CopyString(s.Where(0) + fmt.Sprintf(format, args...)))
}

// failOperand says that something cannot be done to the value in a register.
func (s *State) failOperand(action string, v Value, register int) {
	if o := s.frames[len(s.frames)-1].origin(register); o != nil {
		s.fail("attempt to %s %s '%s' (a %s value)", action, o.kind, o.name, v.Type())
	}
	s.fail("attempt to %s a %s value", action, v.Type())
}

func (s *State) newError(v Value) *Error {
	e := &Error{Value: v, Source: "=[C]", Line: -1}
	for level := range 2 {
		if f := s.luaFrame(level); f != nil {
			e.Source, e.Line = f.function.proto.chunk.name, f.line()
			break
		}
	}
	return e
}

// Where returns a position such as "user_script:1: " in the function that runs (level 0), in its caller
// (level 1) and so on, or nothing if that is no Lua function.
func (s *State) Where(level int) string {
	if f := s.luaFrame(level); f != nil {
		return fmt.Sprintf("%s:%d: ", shortName(f.function.proto.chunk.name, 60), f.line())
	}
	return ""
}

func (s *State) luaFrame(level int) *frame {
	i := len(s.frames) - 1
	for ; level > 0 && i > 0; i-- {
		level -= 1 + s.frames[i].replaced
	}
	if level != 0 || !s.frames[i].isLua() {
		return nil
	}
	return &s.frames[i]
}

func (f *frame) isLua() bool { return f.function != nil && f.function.proto != nil }

func (f *frame) line() int { return int(f.function.proto.lines[max(f.pc-1, 0)]) }

// origin returns where the current instruction's operand in a register came from, if that has a name.
func (f *frame) origin(register int) *origin {
	if !f.isLua() {
		return nil
	}
	return f.function.proto.origin(f.pc-1, register)
}

// ArgError raises an error about the argument of a native function that has the given index, from 0.
func (s *State) ArgError(index int, problem string) {
	name, position := "?", index+1
	if caller := &s.frames[len(s.frames)-2]; caller.isLua() {
		if i := caller.function.proto.code[caller.pc-1]; i.op == opCall || i.op == opTailCall || i.op == opIterate {
			if o := caller.origin(int(i.a)); o != nil {
				if name = o.name; o.kind == fromMethod {
					position--
				}
			}
		}
	}
	if position == 0 && index == 0 {
		s.Errorf("calling '%s' on bad self (%s)", name, problem)
	}
	s.Errorf("bad argument #%d to '%s' (%s)", position, name, problem)
}
