package lua

import (
	"slices"
	"strings"
)

const (
	maxRegisters = 250

	// maxDepth bounds how deep the generator recurses into chains such as a+b+c, which are flat to the parser.
	maxDepth = 20_000
)

// Compile compiles a chunk. Its name is for error messages: see shortName. An error is a SyntaxError.
func Compile(name, source string) (p *Proto, err error) {
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case SyntaxError:
			err = raised
		default:
			panic(raised)
		}
	}()
	u := &unit{chunk: &chunk{name: strings.Clone(name), size: len(name)}, strings: map[string]Value{}}
	return u.generate(parse(name, source)), nil
}

// unit is what the generators of a chunk's functions share.
type unit struct {
	*chunk
	strings map[string]Value // one copy of each, which keeps no source alive and compares by its address
	depth   int
}

func (u *unit) intern(s string) Value {
	v, ok := u.strings[s]
	if !ok {
		v = Key(strings.Clone(s))
		u.strings[s] = v
		u.size += len(s)
	}
	return v
}

// generator makes the code of one function. Registers are used as a stack: the visible variables, and
// above them what the current statement has computed so far.
type generator struct {
	*unit
	proto   *Proto
	indexes map[Value]int // of the constants
	free    int           // the first unused register
	line    int
	breaks  []int // the jumps out of the innermost loop
}

func (u *unit) generate(f *functionExpr) *Proto {
	p := &Proto{chunk: u.chunk, parameters: len(f.parameters), variadic: f.variadic}
	g := generator{unit: u, proto: p, indexes: map[Value]int{}, line: max(f.line, 1)}
	g.reserve(len(f.parameters))
	g.bind(0, f.parameters...)
	if f.arg != nil && f.arg.used {
		if f.usesVararg {
			g.push(constantExpr{Nil})
		} else {
			g.emit(opVarargTab, g.reserve(1), 0, 0, 0)
		}
		g.bind(g.free-1, f.arg)
	}
	g.block(f.body)
	g.emit(opReturn, 0, 1, 0, 0)

	p.code, p.lines, p.origins, p.constants = slices.Clone(p.code), slices.Clone(p.lines), slices.Clone(p.origins), slices.Clone(p.constants)
	u.size += p.ownSize()
	return p
}

func (g *generator) emit(op opcode, a, b, c, x int) (pc int) {
	g.proto.code = append(g.proto.code, instruction{op, uint8(a), uint8(b), uint8(c), int32(x)})
	g.proto.lines = append(g.proto.lines, int32(g.line))
	return len(g.proto.code) - 1
}

func (g *generator) here() int { return len(g.proto.code) }

// land makes jumps go to the next instruction.
func (g *generator) land(jumps ...int) {
	for _, pc := range jumps {
		g.proto.code[pc].x = int32(g.here())
	}
}

// reserve takes n registers, and returns the first.
func (g *generator) reserve(n int) int {
	if g.free += n; g.free >= maxRegisters {
		failToCompile(g.name, g.line, "function or expression too complex")
	}
	g.proto.registers = max(g.proto.registers, g.free)
	return g.free - n
}

// constant returns the index of a constant. As in Lua, 0 and -0 are one: whichever comes first.
func (g *generator) constant(v Value) int {
	key := v
	if v.IsString() {
		v = g.intern(v.Str())
		key = v
	} else if v.Equals(Int(0)) {
		key = Int(0)
	}
	index, ok := g.indexes[key]
	if !ok {
		index = len(g.proto.constants)
		g.indexes[key], g.proto.constants = index, append(g.proto.constants, v)
	}
	return index
}

// bind gives variables the registers from first on, which have their values.
func (g *generator) bind(first int, variables ...*variable) {
	for i, v := range variables {
		if v.register = uint8(first + i); v.inCell() {
			g.emit(opNewCell, first+i, 0, 0, 0)
		}
	}
}

func (g *generator) block(body []statement) {
	free := g.free
	for _, s := range body {
		g.statement(s)
	}
	g.free = free
}

func (g *generator) statement(s statement) {
	free := g.free
	switch s := s.(type) {
	case *localStat:
		g.pushExactly(len(s.variables), s.values)
		g.bind(free, s.variables...)
		return
	case *localFunctionStat:
		g.localFunction(s)
		return
	case *callExpr:
		g.call(s, opCall, 0)
	case *assignStat:
		g.assignment(s)
	case *doStat:
		g.block(s.body)
	case *ifStat:
		g.ifStatement(s)
	case *whileStat:
		g.loop(func() { g.whileLoop(s) })
	case *repeatStat:
		g.loop(func() { g.repeatLoop(s) })
	case *forStat:
		g.loop(func() { g.forLoop(s) })
	case *returnStat:
		g.returnStatement(s.values)
	case breakStat:
		g.breaks = append(g.breaks, g.emit(opJump, 0, 0, 0, 0))
	}
	g.free = free
}

func (g *generator) localFunction(s *localFunctionStat) {
	if s.variable.inCell() {
		g.bind(g.push(constantExpr{Nil}), s.variable)
		g.assignOne(localExpr{s.variable}, s.function, g.line)
		g.free--
		return
	}
	g.bind(g.reserve(1), s.variable)
	g.into(int(s.variable.register), s.function)
}

// assignment computes all objects, keys and values, and only then stores, from the right.
func (g *generator) assignment(s *assignStat) {
	if len(s.targets) == 1 && len(s.values) == 1 {
		g.assignOne(s.targets[0], s.values[0], s.line)
		return
	}
	places := make([]int, len(s.targets))
	for i, target := range s.targets {
		if target, ok := target.(*indexExpr); ok {
			if places[i] = g.push(target.object); !target.hasFieldKey() {
				g.push(target.key)
			}
		}
	}
	values := g.free
	g.pushExactly(len(s.targets), s.values)
	g.line = s.line
	for i, target := range slices.Backward(s.targets) {
		g.store(target, values+i, places[i], places[i]+1)
	}
}

func (g *generator) assignOne(target, value expression, line int) {
	if register, ok := registerOf(target); ok {
		g.into(register, value)
		return
	}
	var r [3]int
	switch e, ok := target.(*indexExpr); {
	case !ok:
		r[2] = g.operand(value)
	case e.hasFieldKey():
		r = g.operands(e.object, nil, value)
	default:
		r = g.operands(e.object, e.key, value)
	}
	g.line = line
	g.store(target, r[2], r[0], r[1])
}

// store assigns the value in a register. The object and the key of an index are in registers too.
func (g *generator) store(target expression, value, object, key int) {
	switch target := target.(type) {
	case localExpr:
		if target.inCell() {
			g.emit(opSetCell, value, int(target.register), 0, 0)
		} else {
			g.move(int(target.register), value)
		}
	case upvalueExpr:
		g.emit(opSetUpvalueCell, value, int(target.index), 0, 0)
	case *globalExpr:
		g.emit(opSetGlobal, value, 0, 0, g.constant(String(target.name)))
	case *indexExpr:
		g.access(target, opSetIndex, opSetField, value, object, key)
	}
}

func (g *generator) ifStatement(s *ifStat) {
	var done []int
	for i, b := range s.branches {
		skip := g.jumpIf(false, b.condition, nil)
		if g.block(b.body); i < len(s.branches)-1 || s.otherwise != nil {
			done = append(done, g.emit(opJump, 0, 0, 0, 0))
		}
		g.land(skip...)
	}
	g.block(s.otherwise)
	g.land(done...)
}

func (g *generator) loop(generate func()) {
	outer := g.breaks
	g.breaks = nil
	generate()
	g.land(g.breaks...)
	g.breaks = outer
}

func (g *generator) whileLoop(s *whileStat) {
	start := g.here()
	g.breaks = g.jumpIf(false, s.condition, g.breaks)
	g.block(s.body)
	g.line = s.line
	g.emit(opLoop, 0, 0, 0, start)
}

func (g *generator) repeatLoop(s *repeatStat) {
	start := g.here()
	for _, inner := range s.body { // no block, because the condition sees its variables
		g.statement(inner)
	}
	g.breaks = g.jumpIf(true, s.condition, g.breaks)
	g.line = s.line
	g.emit(opLoop, 0, 0, 0, start)
}

func (g *generator) forLoop(s *forStat) {
	control := g.free
	g.pushExactly(3, s.values)
	g.line = s.valuesLine
	entry := opJump
	if s.numeric {
		entry = opForPrepare
	}
	start := g.emit(entry, control, 0, 0, 0)
	g.bind(g.reserve(len(s.variables)), s.variables...)
	g.block(s.body)
	g.land(start)
	if s.numeric {
		g.line = s.line
		g.emit(opForLoop, control, 0, 0, start+1)
		return
	}
	g.line = s.valuesLine
	g.emit(opIterate, control, 0, len(s.variables), start+1)
	g.nameOperand(control, fromLocal, "(for generator)")
}

func (g *generator) returnStatement(values []expression) {
	first := g.free
	if len(values) == 1 {
		if call, ok := values[0].(*callExpr); ok {
			g.call(call, opTailCall, allResults)
			g.emit(opReturn, first, 0, 0, 0)
			return
		}
		if register, ok := registerOf(values[0]); ok {
			g.emit(opReturn, register, 2, 0, 0)
			return
		}
	}
	g.emit(opReturn, first, g.pushAll(values)+1, 0, 0)
}
