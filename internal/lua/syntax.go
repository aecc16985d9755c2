package lua

// The syntax tree, in which every name is resolved. A line is the one that errors will name.

// variable is a local variable.
type variable struct {
	name     string
	used     bool
	captured bool // by an inner function
	assigned bool // after its declaration
	register uint8
}

// inCell reports whether closures must share the variable. Otherwise a copy does as well.
func (v *variable) inCell() bool { return v.captured && v.assigned }

// expression is one of the types below.
type expression any

type (
	constantExpr struct{ value Value }
	varargExpr   struct{}
	localExpr    struct{ *variable }
	upvalueExpr  struct {
		*variable
		index uint8
	}
	globalExpr struct {
		name string
		line int
	}
	indexExpr struct {
		object, key expression
		line        int
	}
	callExpr struct {
		callee expression // or the object, if there is a method
		method string
		args   []expression
		line   int
	}
	// parenExpr has just one value, and cannot be assigned to.
	parenExpr struct{ inner expression }
	unaryExpr struct {
		op      opcode
		operand expression
		line    int
	}
	arithmeticExpr struct {
		op          opcode
		left, right expression
		line        int
	}
	concatExpr struct {
		parts []expression
		line  int
	}
	comparisonExpr struct {
		op               opcode
		negated, swapped bool
		left, right      expression
		line             int
	}
	logicalExpr struct {
		isOr        bool
		left, right expression
	}
	tableExpr struct{ fields []tableField }
	// tableField has no key if it is an item of the list.
	tableField struct {
		key, value expression
		line       int
	}
	functionExpr struct {
		parameters []*variable
		variadic   bool
		// arg is the variable in which Lua 5.0 passed the extra arguments. 5.1 still does if ... is not used.
		arg        *variable
		usesVararg bool
		upvalues   []upvalue
		body       []statement
		line       int
	}
	// upvalue is a variable of an outer function, and how the next outer function refers to it.
	upvalue struct {
		*variable
		outer expression
	}
)

// statement is a *callExpr or one of the types below.
type statement any

type (
	localStat struct {
		variables []*variable
		values    []expression
	}
	localFunctionStat struct {
		variable *variable
		function *functionExpr
	}
	assignStat struct {
		targets, values []expression
		line            int
	}
	doStat struct{ body []statement }
	ifStat struct {
		branches  []branch
		otherwise []statement
	}
	branch struct {
		condition expression
		body      []statement
	}
	whileStat struct {
		branch
		line int
	}
	repeatStat struct {
		branch
		line int
	}
	// forStat is either kind of for. A numeric one has a start, a limit and a step for values.
	forStat struct {
		numeric    bool
		variables  []*variable
		values     []expression
		body       []statement
		line       int
		valuesLine int
	}
	returnStat struct{ values []expression }
	breakStat  struct{}
)
