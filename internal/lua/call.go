package lua

// Call calls a function, or a value with a __call metamethod, and returns its first result.
func (s *State) Call(f Value, args ...Value) Value { return s.stack[s.callFromGo(f, args, 1)] }

// CallAll is Call with all results, which are valid until the next call.
func (s *State) CallAll(f Value, args ...Value) []Value {
	slot := s.callFromGo(f, args, allResults)
	return s.stack[slot:s.open]
}

// callFromGo returns the slot of the first result.
func (s *State) callFromGo(f Value, args []Value, want int) int {
	s.Step()
	if s.nesting++; s.nesting >= maxNesting {
		s.fail("C stack overflow")
	}
	slot := s.top()
	s.reserve(slot + max(1+len(args), want))
	s.stack[slot] = f
	copy(s.stack[slot+1:], args)
	if s.enter(slot, len(args), want) {
		s.execute(len(s.frames))
	}
	s.nesting--
	return slot
}

// enter calls the value in a slot with the arguments above it. It reports true if that is a Lua function,
// which now has a frame and is yet to be executed.
func (s *State) enter(slot, argc, want int) bool {
	f := s.stack[slot].Function()
	if f == nil {
		f = s.insertCallHandler(slot, argc)
		argc++
	}
	if len(s.frames) >= maxFrames {
		s.fail("stack overflow")
	}
	base := slot + 1
	if f.native != nil {
		top := base + argc
		s.pushFrame(f, slot, base, top, want)
		if results := f.native(s, s.stack[base:top:top]); !s.yielding {
			s.leave(results)
		}
		return false
	}

	p := f.proto
	if p.variadic {
		base += argc
	}
	s.reserve(base + p.registers)
	if p.variadic {
		argc = copy(s.stack[base:base+p.parameters], s.stack[slot+1:base])
	}
	for ; argc < p.parameters; argc++ {
		s.stack[base+argc] = Nil
	}
	s.pushFrame(f, slot, base, base+p.registers, want)
	return true
}

func (s *State) pushFrame(function *Function, slot, base, top, want int) {
	n := len(s.frames)
	if n == cap(s.frames) {
		s.frames = append(s.frames, frame{})
	}
	s.frames = s.frames[:n+1]
	f := &s.frames[n]
	f.function, f.slot, f.base, f.top, f.want = function, slot, base, top, want
	f.pc, f.replaced, f.held = 0, 0, 0
}

// leave ends the innermost call, and puts its results where its function was.
func (s *State) leave(results []Value) {
	f := &s.frames[len(s.frames)-1]
	slot, want := f.slot, f.want
	if want == allResults {
		want = len(results)
		s.open = slot + want
		s.reserve(s.open)
		s.Work(want)
	}
	fill(s.stack[slot:slot+want], results)
	s.frames = s.frames[:len(s.frames)-1]
}

// fill copies values to dst, and nil where they run out.
func fill(dst, values []Value) {
	for i := range dst {
		if i < len(values) {
			dst[i] = values[i]
		} else {
			dst[i] = Nil
		}
	}
}

// insertCallHandler makes the value in a slot the first argument of its __call metamethod.
func (s *State) insertCallHandler(slot, argc int) *Function {
	callee := s.stack[slot]
	handler := s.Metafield(callee, metaCall).Function()
	if handler == nil {
		s.failOperand("call", callee, slot-s.frames[len(s.frames)-1].base)
	}
	s.reserve(slot + argc + 2)
	copy(s.stack[slot+1:], s.stack[slot:slot+1+argc])
	s.stack[slot] = handler.Value()
	return handler
}

// tailCall is enter for a call whose results the innermost frame would only pass on. A Lua function
// takes that frame's place.
func (s *State) tailCall(slot, argc int) {
	if !s.enter(slot, argc, allResults) {
		return
	}
	last := len(s.frames) - 1
	old, f := &s.frames[last-1], s.frames[last]
	shift := f.slot - old.slot
	copy(s.stack[old.slot:], s.stack[f.slot:f.base+f.function.proto.parameters])
	f.slot, f.base, f.top, f.want, f.replaced = old.slot, f.base-shift, f.top-shift, old.want, old.replaced+1
	*old, s.frames[last], s.frames = f, frame{}, s.frames[:last]
}

// extraArguments returns what ... stands for in a frame.
func (s *State) extraArguments(f *frame) []Value {
	return s.stack[min(f.slot+1+f.function.proto.parameters, f.base):f.base]
}
