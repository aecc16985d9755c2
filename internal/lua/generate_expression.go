package lua

import (
	"math"
	"math/bits"
)

// listBatch is how many items of a constructor are stored at once. Lua's is the same, which shows when
// a constructor sets an index both ways.
const listBatch = 50

// registerOf returns the register of an expression that is just a variable in one.
func registerOf(e expression) (int, bool) {
	local, ok := e.(localExpr)
	if !ok || local.inCell() {
		return 0, false
	}
	return int(local.register), true
}

// push computes an expression into a new register.
func (g *generator) push(e expression) int {
	g.into(g.free, e)
	return g.reserve(1)
}

// operand returns a register that has the value of an expression, and may be a variable's.
func (g *generator) operand(e expression) int {
	if register, ok := registerOf(e); ok {
		return register
	}
	return g.push(e)
}

// operands is operand for up to three expressions, which may be nil. As in Lua, a local variable is read
// last, and so shows what a call in a later operand has assigned to it.
func (g *generator) operands(list ...expression) (registers [3]int) {
	for _, locals := range [...]bool{false, true} {
		for i, e := range list {
			if _, isLocal := e.(localExpr); e != nil && isLocal == locals {
				registers[i] = g.operand(e)
			}
		}
	}
	return registers
}

// pushSeveral pushes so many values of a call or of ..., and reports false for other expressions.
func (g *generator) pushSeveral(e expression, want int) bool {
	switch e := e.(type) {
	case *callExpr:
		g.call(e, opCall, want)
	case varargExpr:
		g.emit(opVararg, g.free, want+1, 0, 0)
	default:
		return false
	}
	g.reserve(max(want, 0))
	return true
}

// pushAll pushes all values of a list and returns their number, or allResults if only the VM will know it.
func (g *generator) pushAll(list []expression) int {
	for i, e := range list {
		if i == len(list)-1 && g.pushSeveral(e, allResults) {
			return allResults
		}
		g.push(e)
	}
	return len(list)
}

// pushExactly pushes the values of a list, cut short or filled up with nil to be n.
func (g *generator) pushExactly(n int, list []expression) {
	end := g.free + n
	for i, e := range list {
		if i < len(list)-1 || !g.pushSeveral(e, max(end-g.free, 0)) {
			g.push(e)
		}
	}
	if missing := end - g.free; missing > 0 {
		g.emit(opNil, g.reserve(missing), missing, 0, 0)
	}
	g.free = end
}

func (g *generator) move(dst, src int) {
	if dst != src {
		g.emit(opMove, dst, src, 0, 0)
	}
}

func (g *generator) descend() {
	if g.depth++; g.depth > maxDepth {
		failToCompile(g.name, g.line, "chunk has too many syntax levels")
	}
}

// into computes an expression into a variable's register or the first free one. A variable may be an
// operand too, so only the last instruction writes to it.
func (g *generator) into(dst int, e expression) {
	g.descend()
	free := g.free
	switch e := e.(type) {
	case constantExpr:
		g.loadConstant(dst, e.value)
	case varargExpr:
		g.emit(opVararg, dst, 2, 0, 0)
	case localExpr:
		if e.inCell() {
			g.emit(opGetCell, dst, int(e.register), 0, 0)
		} else {
			g.move(dst, int(e.register))
		}
	case upvalueExpr:
		if e.inCell() {
			g.emit(opGetUpvalueCell, dst, int(e.index), 0, 0)
		} else {
			g.emit(opGetUpvalue, dst, int(e.index), 0, 0)
		}
	case *globalExpr:
		g.line = e.line
		g.emit(opGetGlobal, dst, 0, 0, g.constant(String(e.name)))
	case *indexExpr:
		g.index(dst, e)
	case *callExpr:
		g.call(e, opCall, 1)
		g.move(dst, free)
	case *parenExpr:
		g.into(dst, e.inner)
	case *unaryExpr:
		operand := g.operand(e.operand)
		g.line = e.line
		g.emit(e.op, dst, operand, 0, 0)
		g.describe(operand, e.operand)
	case *arithmeticExpr:
		g.arithmetic(dst, e)
	case *concatExpr:
		g.concat(dst, e)
	case *comparisonExpr:
		holds := g.jumpIf(true, e, nil)
		g.emit(opBool, dst, 0, 1, 0)
		g.land(holds...)
		g.emit(opBool, dst, 1, 0, 0)
	case *logicalExpr:
		g.into(free, e.left)
		decided := g.emit(opIf, flag(e.isOr), free, 0, 0)
		g.push(e.right)
		g.land(decided)
		g.move(dst, free)
	case *tableExpr:
		g.table(e)
		g.move(dst, free)
	case *functionExpr:
		g.closure(dst, e)
	}
	g.free = free
	g.depth--
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

func (g *generator) loadConstant(dst int, v Value) {
	switch v.Type() {
	case TypeNil:
		g.emit(opNil, dst, 1, 0, 0)
	case TypeBoolean:
		g.emit(opBool, dst, flag(v.Truthy()), 0, 0)
	default:
		g.emit(opConstant, dst, 0, 0, g.constant(v))
	}
}

// describe tells error messages that the last instruction has an expression's value in a register.
func (g *generator) describe(register int, e expression) {
	switch e := e.(type) {
	case localExpr:
		g.nameOperand(register, fromLocal, e.name)
	case upvalueExpr:
		g.nameOperand(register, fromUpvalue, e.name)
	case *globalExpr:
		g.nameOperand(register, fromGlobal, e.name)
	case *indexExpr:
		if key, ok := constantOf(e.key, TypeString); ok {
			g.nameOperand(register, fromField, CString(key.Str()))
		} else {
			g.nameOperand(register, fromField, "?")
		}
	case *parenExpr:
		g.describe(register, e.inner)
	}
}

func (g *generator) nameOperand(register int, kind originKind, name string) {
	g.proto.origins = append(g.proto.origins, origin{g.intern(name).Str(), int32(g.here() - 1), uint8(register), kind})
}

func (e *indexExpr) hasFieldKey() bool {
	_, ok := constantOf(e.key, TypeString)
	return ok
}

func (g *generator) index(dst int, e *indexExpr) {
	key := e.key
	if e.hasFieldKey() {
		key = nil
	}
	r := g.operands(e.object, key)
	g.line = e.line
	g.access(e, opGetIndex, opGetField, dst, r[0], r[1])
}

// access reads or writes an index, with the instruction that suits its key.
func (g *generator) access(e *indexExpr, byRegister, byConstant opcode, value, object, key int) {
	if name, ok := constantOf(e.key, TypeString); ok {
		g.emit(byConstant, value, object, 0, g.constant(name))
	} else {
		g.emit(byRegister, value, object, key, 0)
	}
	g.describe(object, e.object)
}

// call leaves its results from the first free register on, which it does not reserve.
func (g *generator) call(e *callExpr, op opcode, want int) {
	slot, self := g.free, flag(e.method != "")
	if self == 0 {
		g.push(e.callee)
	} else {
		object := g.operand(e.callee)
		g.free, g.line = slot, e.line
		g.emit(opMethod, g.reserve(2), object, 0, g.constant(String(e.method)))
		g.describe(object, e.callee)
	}
	count := g.pushAll(e.args)
	if count != allResults {
		count += self
	}
	g.free, g.line = slot, e.line
	if g.emit(op, slot, count+1, want+1, 0); self == 0 {
		g.describe(slot, e.callee)
	} else {
		g.nameOperand(slot, fromMethod, e.method)
	}
}

func (g *generator) arithmetic(dst int, e *arithmeticExpr) {
	if y, ok := constantOf(e.right, TypeNumber); ok {
		left := g.operand(e.left)
		g.line = e.line
		g.emit(e.op-opAdd+opAddConstant, dst, left, 0, g.constant(y))
		g.describe(left, e.left)
		return
	}
	r := g.operands(e.left, e.right)
	g.line = e.line
	g.emit(e.op, dst, r[0], r[1], 0)
	g.describe(r[0], e.left)
	g.describe(r[1], e.right)
}

func (g *generator) concat(dst int, e *concatExpr) {
	first := g.free
	for _, part := range e.parts {
		g.push(part)
	}
	g.line = e.line
	g.emit(opConcat, dst, first, g.free-1, 0)
	for i, part := range e.parts {
		g.describe(first+i, part)
	}
}

// jumpIf adds to jumps those that are taken if a condition has the given truth.
func (g *generator) jumpIf(truth bool, condition expression, jumps []int) []int {
	g.descend()
	free := g.free
	defer func() { g.free, g.depth = free, g.depth-1 }()

	switch e := condition.(type) {
	case constantExpr:
		if e.value.Truthy() == truth {
			jumps = append(jumps, g.emit(opJump, 0, 0, 0, 0))
		}
		return jumps
	case *parenExpr:
		return g.jumpIf(truth, e.inner, jumps)
	case *comparisonExpr:
		return append(jumps, g.compare(truth != e.negated, e))
	case *logicalExpr:
		if e.isOr == truth {
			return g.jumpIf(truth, e.right, g.jumpIf(truth, e.left, jumps))
		}
		decided := g.jumpIf(!truth, e.left, nil)
		jumps = g.jumpIf(truth, e.right, jumps)
		g.land(decided...)
		return jumps
	case *unaryExpr:
		if e.op == opNot {
			return g.jumpIf(!truth, e.operand, jumps)
		}
	}
	return append(jumps, g.emit(opIf, flag(truth), g.operand(condition), 0, 0))
}

func (g *generator) compare(truth bool, e *comparisonExpr) (jump int) {
	if c, ok := e.right.(constantExpr); ok && e.op == opIfEqual && len(g.proto.constants) < math.MaxUint8 {
		constant := g.constant(c.value)
		return g.emit(opIfEqualConstant, flag(truth), g.operand(e.left), constant, 0)
	}
	r := g.operands(e.left, e.right)
	if g.line = e.line; e.swapped {
		r[0], r[1] = r[1], r[0]
	}
	return g.emit(e.op, flag(truth), r[0], r[1], 0)
}

// table builds a table in the first free register.
func (g *generator) table(e *tableExpr) {
	table := g.reserve(1)
	creation := g.emit(opNewTable, table, 0, 0, 0)
	stored, others := 0, 0
	flush := func(count int) {
		g.emit(opSetList, table, count+1, 0, stored)
		stored, g.free = stored+g.free-table-1, table+1
	}
	for i, field := range e.fields {
		if g.free-table-1 == listBatch {
			flush(listBatch)
		}
		switch free := g.free; {
		case field.key != nil:
			g.assignOne(&indexExpr{object: localExpr{&variable{register: uint8(table)}}, key: field.key}, field.value, field.line)
			g.free, others = free, others+1
		case i == len(e.fields)-1 && g.pushSeveral(field.value, allResults):
			flush(allResults)
		default:
			g.push(field.value)
		}
	}
	if pending := g.free - table - 1; pending > 0 {
		flush(pending)
	}
	g.proto.code[creation].x = int32(roundToFourBits(stored))
	if others > 0 {
		g.proto.code[creation].b = uint8(bits.Len(uint(others-1)) + 1)
	}
}

// roundToFourBits rounds up the size of a constructor's list as Lua does, which the # of one with holes shows.
func roundToFourBits(n int) int {
	unit := 1 << max(bits.Len(uint(n))-4, 0)
	return (n + unit - 1) / unit * unit
}

func (g *generator) closure(dst int, e *functionExpr) {
	child := g.generate(e)
	for _, u := range e.upvalues {
		switch outer := u.outer.(type) {
		case localExpr:
			child.captures = append(child.captures, capture{outer.register, true})
		case upvalueExpr:
			child.captures = append(child.captures, capture{outer.index, false})
		}
	}
	g.emit(opClosure, dst, 0, 0, len(g.proto.children))
	g.proto.children = append(g.proto.children, child)
}
