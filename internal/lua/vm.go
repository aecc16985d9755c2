package lua

// execute runs the innermost frame until fewer than floor frames are left, or the thread yields.
//
// Its switch has the usual case of each instruction, which can neither fail nor call anything, and
// continues with the next. Any other case leaves the switch for executeSlowly, after which the stack and
// the frames may have moved.
func (s *State) execute(floor int) {
	for !s.yielding {
		f := &s.frames[len(s.frames)-1]
		p := f.function.proto
		code, pc, r := p.code, f.pc, s.registers(f.base)
		for {
			i := code[pc]
			pc++
			switch i.op {
			case opMove:
				r[i.a] = r[i.b]
				continue
			case opConstant:
				r[i.a] = p.constants[i.x]
				continue
			case opNil:
				for n := range i.b {
					r[i.a+n] = Nil
				}
				continue
			case opBool:
				r[i.a] = Bool(i.b != 0)
				pc += int(i.c)
				continue
			case opNewCell:
				f.pc = pc
				r[i.a] = s.newCell(r[i.a])
				continue
			case opGetCell:
				r[i.a] = *r[i.b].cell()
				continue
			case opSetCell:
				*r[i.b].cell() = r[i.a]
				continue
			case opGetUpvalue:
				r[i.a] = f.function.upvalues[i.b]
				continue
			case opGetUpvalueCell:
				r[i.a] = *f.function.upvalues[i.b].cell()
				continue
			case opSetUpvalueCell:
				*f.function.upvalues[i.b].cell() = r[i.a]
				continue

			case opGetGlobal:
				if v := s.Globals.field(p.constants[i.x]); !v.IsNil() {
					r[i.a] = v
					continue
				}
			case opGetField:
				if t := r[i.b].Table(); t != nil {
					if v := t.field(p.constants[i.x]); !v.IsNil() || t.meta == nil {
						r[i.a] = v
						continue
					}
				}
			case opGetIndex:
				if t := r[i.b].Table(); t != nil && t.meta == nil {
					if n := arrayIndex(r[i.c]); uint(n) < uint(len(t.array)) {
						r[i.a] = t.array[n]
						continue
					}
				}
			case opSetIndex:
				if t := r[i.b].Table(); t != nil && t.meta == nil && !t.readOnly {
					if n := arrayIndex(r[i.c]); uint(n) < uint(len(t.array)) {
						t.array[n] = r[i.a]
						continue
					}
				}
			case opSetField:
				if t := r[i.b].Table(); t != nil && t.meta == nil && !t.readOnly {
					if n := t.locateString(p.constants[i.x]); n >= 0 {
						t.nodes[n].value = r[i.a]
						continue
					}
				}
			case opNewTable:
				f.pc = pc
				r[i.a] = s.NewTable(int(i.x), 1<<i.b/2).Value()
				continue

			case opAdd:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					r[i.a] = Number(x.Float() + y.Float())
					continue
				}
			case opSubtract:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					r[i.a] = Number(x.Float() - y.Float())
					continue
				}
			case opMultiply:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					r[i.a] = Number(x.Float() * y.Float())
					continue
				}
			case opDivide:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					r[i.a] = Number(x.Float() / y.Float())
					continue
				}
			case opModulo:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					r[i.a] = Number(modulo(x.Float(), y.Float()))
					continue
				}
			case opAddConstant:
				if x := r[i.b]; x.IsNumber() {
					r[i.a] = Number(x.Float() + p.constants[i.x].Float())
					continue
				}
			case opSubtractConstant:
				if x := r[i.b]; x.IsNumber() {
					r[i.a] = Number(x.Float() - p.constants[i.x].Float())
					continue
				}
			case opMultiplyConstant:
				if x := r[i.b]; x.IsNumber() {
					r[i.a] = Number(x.Float() * p.constants[i.x].Float())
					continue
				}
			case opDivideConstant:
				if x := r[i.b]; x.IsNumber() {
					r[i.a] = Number(x.Float() / p.constants[i.x].Float())
					continue
				}
			case opModuloConstant:
				if x := r[i.b]; x.IsNumber() {
					r[i.a] = Number(modulo(x.Float(), p.constants[i.x].Float()))
					continue
				}
			case opNot:
				r[i.a] = Bool(!r[i.b].Truthy())
				continue
			case opLength:
				if v := r[i.b]; v.IsString() {
					r[i.a] = Int(len(v.Str()))
					continue
				} else if t := v.Table(); t != nil {
					r[i.a] = Int(t.Len())
					continue
				}

			case opJump:
				pc = int(i.x)
				continue
			case opLoop:
				if s.fuel--; s.fuel >= 0 {
					pc = int(i.x)
					continue
				}
			case opIf:
				if r[i.b].Truthy() == (i.a != 0) {
					pc = int(i.x)
				}
				continue
			case opIfEqual:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					if (x.Float() == y.Float()) == (i.a != 0) {
						pc = int(i.x)
					}
					continue
				}
			case opIfEqualConstant:
				if r[i.b].Equals(p.constants[i.c]) == (i.a != 0) {
					pc = int(i.x)
				}
				continue
			case opIfLess:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					if (x.Float() < y.Float()) == (i.a != 0) {
						pc = int(i.x)
					}
					continue
				}
			case opIfLessOrEqual:
				if x, y := r[i.b], r[i.c]; x.IsNumber() && y.IsNumber() {
					if (x.Float() <= y.Float()) == (i.a != 0) {
						pc = int(i.x)
					}
					continue
				}
			case opForLoop:
				if s.fuel--; s.fuel >= 0 {
					limit, step := r[i.a+1].Float(), r[i.a+2].Float()
					if n := r[i.a].Float() + step; step > 0 && n <= limit || !(step > 0) && limit <= n {
						r[i.a].bits, r[i.a+3], pc = Number(n).bits, Number(n), int(i.x)
					}
					continue
				}

			case opClosure:
				f.pc = pc
				s.makeClosure(p.children[i.x], f.function, r, i.a)
				continue
			case opCall:
				f.pc = pc
				s.Step()
				slot := f.base + int(i.a)
				s.enter(slot, s.count(i.b, slot+1), int(i.c)-1)
				goto reload
			case opReturn:
				first := f.base + int(i.a)
				if s.leave(s.stack[first : first+s.count(i.b, first)]); len(s.frames) < floor {
					return
				}
				goto reload
			}
			f.pc = pc
			s.executeSlowly(f, i)
			break
		}
	reload:
	}
}

// count decodes how many values an instruction takes from a slot on.
func (s *State) count(operand uint8, first int) int {
	if operand == 0 {
		return s.open - first
	}
	return int(operand) - 1
}

func (s *State) makeClosure(p *Proto, parent *Function, r *[window]Value, dst uint8) {
	f := s.newFunction(len(p.captures))
	f.proto = p
	r[dst] = f.Value() // first, since a local function may capture itself
	for n, c := range p.captures {
		if c.inRegister {
			f.upvalues[n] = r[c.index]
		} else {
			f.upvalues[n] = parent.upvalues[c.index]
		}
	}
}

// executeSlowly does all that an instruction may have to. After a call, f and r are stale.
func (s *State) executeSlowly(f *frame, i instruction) {
	r, constants, a := s.registers(f.base), f.function.proto.constants, f.base+int(i.a)
	b, c := operand{r[i.b], int(i.b)}, operand{r[i.c], int(i.c)}
	switch i.op {
	case opGetGlobal:
		s.store(a, s.index(unnamed(s.Globals.Value()), constants[i.x]))
	case opSetGlobal:
		s.setIndex(unnamed(s.Globals.Value()), constants[i.x], r[i.a])
	case opGetIndex:
		s.store(a, s.index(b, c.Value))
	case opSetIndex:
		s.setIndex(b, c.Value, r[i.a])
	case opGetField:
		s.store(a, s.index(b, constants[i.x]))
	case opSetField:
		s.setIndex(b, constants[i.x], r[i.a])
	case opMethod:
		r[i.a+1] = b.Value
		s.store(a, s.index(b, constants[i.x]))
	case opSetList:
		r[i.a].Table().setList(s, int(i.x), s.stack[a+1:a+1+s.count(i.b, a+1)])

	case opAdd, opSubtract, opMultiply, opDivide, opModulo, opPower:
		s.store(a, s.arithmetic(i.op, b, c))
	case opAddConstant, opSubtractConstant, opMultiplyConstant, opDivideConstant, opModuloConstant, opPowerConstant:
		s.store(a, s.arithmetic(i.op-opAddConstant+opAdd, b, unnamed(constants[i.x])))
	case opNegate:
		s.store(a, s.arithmetic(opNegate, b, b))
	case opLength:
		s.failOperand("get length of", b.Value, b.register)
	case opConcat:
		s.store(a, s.concat(f.base, int(i.b), int(i.c)))

	case opLoop, opForLoop: // out of fuel
		s.poll()
		f.pc--
	case opIfEqual:
		s.jumpIf(s.equal(b.Value, c.Value) == (i.a != 0), i)
	case opIfLess:
		s.jumpIf(s.Less(b.Value, c.Value) == (i.a != 0), i)
	case opIfLessOrEqual:
		s.jumpIf(s.lessOrEqual(b.Value, c.Value) == (i.a != 0), i)
	case opForPrepare:
		s.prepareLoop(r[i.a:][:3])
		f.pc = int(i.x)
	case opIterate:
		slot := s.callFromGo(r[i.a], r[i.a+1:][:2], int(i.c))
		fill(s.stack[a+3:][:i.c], s.stack[slot:][:i.c])
		s.stack[a+2] = s.stack[a+3]
		s.jumpIf(!s.stack[a+3].IsNil(), i)

	case opTailCall:
		s.Step()
		s.tailCall(a, s.count(i.b, a+1))
	case opVararg:
		extra, n := s.extraArguments(f), int(i.b)-1
		if n == allResults {
			n, s.open = len(extra), a+len(extra)
			s.reserve(s.open)
			s.Work(n)
		}
		fill(s.stack[a:a+n], extra)
	case opVarargTab:
		extra := s.extraArguments(f)
		t := s.NewTable(len(extra), 1)
		copy(t.array, extra)
		t.Set(s, String("n"), Int(len(extra)))
		r[i.a] = t.Value()
	}
}

// store sets a slot of the stack as it is after v was computed.
func (s *State) store(slot int, v Value) { s.stack[slot] = v }

func (s *State) jumpIf(taken bool, i instruction) {
	if taken {
		s.frames[len(s.frames)-1].pc = int(i.x)
	}
}

// prepareLoop checks the start, limit and step of a loop, and sets the counter to one step before the start.
func (s *State) prepareLoop(control []Value) {
	for n, what := range [...]string{"initial value", "limit", "step"} {
		f, ok := s.ToNumber(control[n])
		if !ok {
			s.fail("'for' %s must be a number", what)
		}
		control[n] = Number(f)
	}
	control[0] = Number(control[0].Float() - control[2].Float())
}
