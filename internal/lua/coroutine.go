package lua

import "unsafe"

// Coroutine is a thread of its own. In Lua 5.1 one cannot yield from under a call through Go, so it
// needs no goroutine: yielding just leaves the VM's loop.
type Coroutine struct {
	thread  // while it runs, the resumer's
	status  string
	resumer *Coroutine
	nesting int // at which it was resumed
	epoch   uint32
}

const (
	statusSuspended = "suspended"
	statusRunning   = "running"
	statusNormal    = "normal"
	statusDead      = "dead"
)

// NewCoroutine returns a coroutine that will run a Lua function.
func (s *State) NewCoroutine(body *Function) *Coroutine {
	s.Charge(2 * window * valueSize)
	co := &Coroutine{thread: newThread(), status: statusSuspended}
	co.stack[0], co.used, co.frames[0].top = body.Value(), 1, 1
	return co
}

// Value returns co as a Value.
func (co *Coroutine) Value() Value { return Value{unsafe.Pointer(co), uint64(TypeThread)} }

// Running returns the coroutine that runs, or nil.
func (s *State) Running() *Coroutine { return s.running }

// Status returns what coroutine.status does.
func (s *State) Status(co *Coroutine) string {
	if co == s.running {
		return statusRunning
	}
	return co.status
}

// Resume runs a coroutine until it yields or ends, and returns what it passed, valid until the next call.
func (s *State) Resume(co *Coroutine, args []Value) (results []Value, err *Error) {
	switch {
	case co.status != statusSuspended:
		return nil, s.newError(String("cannot resume " + s.Status(co) + " coroutine"))
	case s.nesting+1 >= maxNesting:
		return nil, s.newError(String("C stack overflow"))
	}
	s.nesting++
	co.status, co.resumer, co.nesting = statusNormal, s.running, s.nesting
	s.thread, co.thread, s.running = co.thread, s.thread, co

	err = s.Run(func() { results = s.proceed(args) })

	s.thread, co.thread, s.running = co.thread, s.thread, co.resumer
	s.nesting--
	if co.status, co.resumer = statusSuspended, nil; !s.yielding {
		co.status, co.thread = statusDead, thread{frames: make([]frame, 1)}
	}
	s.yielding = false
	if err != nil && err.Interrupt != nil {
		panic(err)
	}
	return results, err
}

// proceed starts the current thread's function, or returns from the yield at which it stopped.
func (s *State) proceed(args []Value) []Value {
	const outermost = 2 // frames, with the first function's
	if len(s.frames) < outermost {
		s.reserve(1 + len(args))
		copy(s.stack[1:], args)
		s.enter(0, len(args), allResults)
	} else {
		s.leave(args)
	}
	if s.execute(outermost); s.yielding {
		f := &s.frames[len(s.frames)-1]
		return s.stack[f.base:f.top]
	}
	return s.stack[:s.open]
}

// Yield is coroutine.yield.
func Yield(s *State, _ Args) []Value {
	if s.running == nil || s.nesting != s.running.nesting {
		s.fail("attempt to yield across metamethod/C-call boundary")
	}
	s.yielding = true
	return nil
}
