package lua

import (
	"iter"
	"math"
	"unsafe"
)

const (
	// The limits on nested calls are Redis's. Calls through Go, as by pcall or a metamethod, count towards both.
	maxFrames  = 16 << 10
	maxNesting = 200

	// MaxResults is how many values a native function may have on its hands, arguments included.
	MaxResults = 8000

	// window is how many registers a function can name. The stack always has as many above its last used
	// slot, which spares the VM all checks of bounds.
	window = 256

	// pollEvery is how many loops and calls pass between two calls of State.Poll.
	pollEvery = 4096

	// keptStack is the largest stack that survives Reset.
	keptStack = 16 << 10
)

// State runs scripts, one at a time.
type State struct {
	// Globals has the global variables, and StringMeta is the metatable of strings.
	Globals, StringMeta *Table
	// Kept, if set, yields the values that the host keeps between runs, so that their memory is counted.
	Kept iter.Seq[Value]
	// Poll, if set, is called regularly while a script runs. An error that it returns is passed to
	// Interrupt. It must not use the State.
	Poll func() error

	thread              // the one that runs
	running  *Coroutine // nil for the main thread
	nesting  int        // calls through Go that are under way
	yielding bool
	results  []Value // of the native function that is returning

	fuel   int // until the next Poll
	limit  int // on MemoryInUse
	credit int // bytes until the next census
	epoch  uint32
	region region
}

// thread is a stack of calls.
type thread struct {
	stack  []Value
	used   int     // no slot from here on has been written
	frames []frame // the first stands for whoever started the thread
	open   int     // where the values end, after an instruction that yields any number of them
}

// frame is a call. On the stack it has the function, its extra arguments if it takes any, and its registers.
type frame struct {
	function *Function
	slot     int // of the function, and later of its results
	base     int // of the registers, or of a native function's arguments
	top      int
	pc       int // of the next instruction; up to date only while Go code runs on the frame's behalf
	want     int // how many results the caller takes, or allResults
	replaced int // how many frames its tail calls have taken the place of
	held     int // bytes charged, which for a native function may be in Go's variables alone
}

const allResults = -1

func (t *thread) top() int { return t.frames[len(t.frames)-1].top }

func (t *thread) registers(base int) *[window]Value { return (*[window]Value)(t.stack[base:]) }

// Function is a closure, or a function written in Go.
type Function struct {
	proto  *Proto
	native Native
	// upvalues has a copy of each outer variable that never changes, and the cell of each that does.
	upvalues []Value
	epoch    uint32
}

// Native is a function written in Go. It returns what State.Return gives it, or a part of its arguments.
type Native func(s *State, args Args) []Value

// NewNative makes a function of native. It must be told of the values that native keeps alive.
func NewNative(native Native, keeps ...Value) Value {
	return (&Function{native: native, upvalues: keeps}).Value()
}

// Value returns f as a Value.
func (f *Function) Value() Value { return Value{unsafe.Pointer(f), uint64(TypeFunction)} }

// IsNative reports whether f is written in Go.
func (f *Function) IsNative() bool { return f.native != nil }

// NewState returns a State with no globals and no limit on memory.
func NewState() *State {
	return &State{Globals: &Table{}, limit: math.MaxInt, credit: math.MaxInt, fuel: pollEvery, thread: newThread()}
}

func newThread() thread {
	return thread{stack: make([]Value, window+32), frames: make([]frame, 1, 4)}
}

// Load returns the function that a compiled chunk is.
func (s *State) Load(p *Proto) Value {
	f := s.newFunction(0)
	f.proto = p
	return f.Value()
}

// Reset forgets the last run.
func (s *State) Reset() {
	if len(s.stack) > keptStack || cap(s.frames) > keptStack/8 {
		s.thread = newThread()
	}
	clear(s.stack[:s.used])
	clear(s.frames[:cap(s.frames)][:min(cap(s.frames), s.used+1)]) // every call has a slot
	if cap(s.results) > window {
		s.results = nil
	}
	clear(s.results[:cap(s.results)])
	s.used, s.fuel = 0, pollEvery
	if s.region.bytes.items != nil {
		s.region.reset()
		s.credit = s.limit
	}
}

// Return is how a native function returns values.
func (s *State) Return(values ...Value) []Value {
	results := s.Results(len(values))
	fill(results, values)
	return results
}

// Results returns room for n values for a native function to return, to be filled without calling anything.
func (s *State) Results(n int) []Value {
	if cap(s.results) < n {
		s.results = make([]Value, n)
	}
	return s.results[:n]
}

// Work accounts for going through n bytes or items, so that slow instructions bring the next Poll nearer.
func (s *State) Work(n int) { s.fuel -= n >> 5 }

// Read is Work for going through a value, if it is a string.
func (s *State) Read(v Value) {
	if v.IsString() {
		s.Work(len(v.Str()))
	}
}

// Step must be called in each round of a native loop that could go on for long.
func (s *State) Step() {
	if s.fuel--; s.fuel < 0 {
		s.poll()
	}
}

func (s *State) poll() {
	if s.fuel = pollEvery; s.Poll == nil {
		return
	}
	if err := s.Poll(); err != nil {
		s.Interrupt(err)
	}
}

// reserve makes the stack's first n slots usable. It may move the stack.
func (s *State) reserve(n int) {
	if n > s.used {
		s.growStack(n)
	}
}

func (s *State) growStack(n int) {
	if size := 2*n + window; n+window > len(s.stack) {
		s.Charge(size * valueSize)
		s.stack = append(make([]Value, 0, size), s.stack...)[:size]
	}
	s.used = n
}
