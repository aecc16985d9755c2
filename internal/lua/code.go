package lua

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"
)

// Proto is a compiled function. It never changes, and belongs to no State.
type Proto struct {
	code       []instruction
	constants  []Value // strings have their hashes
	children   []*Proto
	captures   []capture
	parameters int
	registers  int
	variadic   bool

	// For error messages.
	chunk   *chunk
	lines   []int32  // by instruction
	origins []origin // in the order of their instructions
}

// chunk is what the functions of one source share.
type chunk struct {
	name string
	size int // of their code, in bytes
}

// Size returns about how many bytes the chunk takes.
func (p *Proto) Size() int { return p.chunk.size }

// InnerSize is Size without the main function, which the functions that it makes do not keep alive.
func (p *Proto) InnerSize() int { return p.chunk.size - p.ownSize() }

func (p *Proto) ownSize() int {
	return int(unsafe.Sizeof(*p)) + len(p.code)*int(unsafe.Sizeof(instruction{})+unsafe.Sizeof(p.lines[0])) +
		len(p.origins)*int(unsafe.Sizeof(origin{})) + len(p.constants)*valueSize
}

// capture says where a new closure finds an upvalue: in a register or an upvalue of the function that makes it.
type capture struct {
	index      uint8
	inRegister bool
}

type instruction struct {
	op      opcode
	a, b, c uint8
	x       int32
}

type opcode uint8

// R are the registers, K the constants and U the upvalues. A count of values written n+1 is 0 for "all
// that there are". Only opLoop, opForLoop and opIterate jump backwards.
const (
	opMove           opcode = iota // R[a] = R[b]
	opConstant                     // R[a] = K[x]
	opNil                          // R[a] and the b-1 after it = nil
	opBool                         // R[a] = b; skip c instructions
	opNewCell                      // R[a] = a cell with R[a]
	opGetCell                      // R[a] = *R[b]
	opSetCell                      // *R[b] = R[a]
	opGetUpvalue                   // R[a] = U[b]
	opGetUpvalueCell               // R[a] = *U[b]
	opSetUpvalueCell               // *U[b] = R[a]
	opGetGlobal                    // R[a] = globals[K[x]]
	opSetGlobal                    // globals[K[x]] = R[a]
	opGetIndex                     // R[a] = R[b][R[c]]
	opSetIndex                     // R[b][R[c]] = R[a]
	opGetField                     // R[a] = R[b][K[x]], a string
	opSetField                     // R[b][K[x]] = R[a]
	opMethod                       // R[a], R[a+1] = R[b][K[x]], R[b]
	opNewTable                     // R[a] = a table for x items and 2^b/2 other keys
	opSetList                      // R[a][x+1], ... = the b-1 values from R[a+1]

	opAdd // R[a] = R[b] + R[c]
	opSubtract
	opMultiply
	opDivide
	opModulo
	opPower
	opAddConstant // R[a] = R[b] + K[x], a number
	opSubtractConstant
	opMultiplyConstant
	opDivideConstant
	opModuloConstant
	opPowerConstant
	opNegate // R[a] = -R[b]
	opNot    // R[a] = not R[b]
	opLength // R[a] = #R[b]
	opConcat // R[a] = R[b] .. ... .. R[c]

	opJump            // go to x
	opLoop            // go back to x
	opIf              // go to x if the truth of R[b] is a
	opIfEqual         // go to x if (R[b] == R[c]) is a
	opIfEqualConstant // go to x if (R[b] == K[c]) is a
	opIfLess          // go to x if (R[b] < R[c]) is a
	opIfLessOrEqual   // go to x if (R[b] <= R[c]) is a
	opForPrepare      // make numbers of the counter, limit and step from R[a]; go to x
	opForLoop         // step the counter R[a]; if it is within the limit, R[a+3] = R[a] and go to x
	opIterate         // c values from R[a+3] = R[a](R[a+1], R[a+2]); unless the first is nil, R[a+2] = it and go to x

	opCall      // c-1 values from R[a] = R[a](the b-1 values from R[a+1])
	opTailCall  // opCall for all values, which the next instruction returns
	opReturn    // return the b-1 values from R[a]
	opClosure   // R[a] = a closure of child x
	opVararg    // b-1 values from R[a] = ...
	opVarargTab // R[a] = {n = select("#", ...), ...}
)

// origin names the variable or field from which an instruction's operand came.
type origin struct {
	name     string
	pc       int32
	register uint8
	kind     originKind
}

type originKind uint8

const (
	fromLocal originKind = iota
	fromUpvalue
	fromGlobal
	fromField
	fromMethod
)

func (k originKind) String() string {
	return [...]string{"local", "upvalue", "global", "field", "method"}[k]
}

func (p *Proto) origin(pc, register int) *origin {
	i, _ := slices.BinarySearchFunc(p.origins, pc, func(o origin, pc int) int { return cmp.Compare(int(o.pc), pc) })
	for ; i < len(p.origins) && int(p.origins[i].pc) == pc; i++ {
		if int(p.origins[i].register) == register {
			return &p.origins[i]
		}
	}
	return nil
}

// shortName is how messages refer to a chunk, in less than size bytes. A name that begins with @ or = is
// a label, and any other is the source itself.
func shortName(name string, size int) string {
	if label, ok := strings.CutPrefix(name, "="); ok {
		return label[:min(len(label), size-1)]
	}
	if label, ok := strings.CutPrefix(name, "@"); ok {
		if excess := len(label) - (size - 8); excess > 0 {
			return "..." + label[excess:]
		}
		return label
	}
	end := min(len(name), size-17)
	if i := strings.IndexAny(name[:end], "\r\n"); i >= 0 {
		end = i
	}
	if end < len(name) {
		name = name[:end] + "..."
	}
	return `[string "` + name + `"]`
}
