package lua

import "math"

// binaryOperator says how tightly an operator binds the operand on each side.
type binaryOperator struct {
	left, right int
	op          opcode
}

const unaryPriority = 8

var binaryOperators = map[string]binaryOperator{
	"or": {1, 1, opIf}, "and": {2, 2, opIf},
	"==": {3, 3, opIfEqual}, "~=": {3, 3, opIfEqual},
	"<": {3, 3, opIfLess}, ">": {3, 3, opIfLess}, "<=": {3, 3, opIfLessOrEqual}, ">=": {3, 3, opIfLessOrEqual},
	"..": {5, 4, opConcat},
	"+":  {6, 6, opAdd}, "-": {6, 6, opSubtract},
	"*": {7, 7, opMultiply}, "/": {7, 7, opDivide}, "%": {7, 7, opModulo},
	"^": {10, 9, opPower},
}

var unaryOperators = map[string]opcode{"not": opNot, "-": opNegate, "#": opLength}

func (p *parser) expressions() []expression {
	list := []expression{p.expression()}
	for p.accept(",") {
		p.consumed(list[len(list)-1])
		list = append(list, p.expression())
	}
	return list
}

// consumed follows the token that shows what becomes of an expression. Lua reads a global or a field
// only then, and so blames that token's line if it fails.
func (p *parser) consumed(e expression) {
	switch e := e.(type) {
	case *globalExpr:
		e.line = p.lastLine
	case *indexExpr:
		e.line = p.lastLine
	}
}

func (p *parser) expression() expression { return p.operation(0) }

// operation parses an expression whose operators bind more tightly than the given priority.
func (p *parser) operation(priority int) (e expression) {
	p.descend()
	if op, ok := unaryOperators[p.token.kind]; ok {
		p.advance()
		e = p.unary(op, p.operation(unaryPriority))
	} else {
		e = p.simple()
	}
	for operator := binaryOperators[p.token.kind]; operator.left > priority; operator = binaryOperators[p.token.kind] {
		symbol := p.advance().kind
		p.consumed(e)
		e = p.binary(symbol, operator.op, e, p.operation(operator.right))
	}
	p.levels--
	return e
}

func (p *parser) unary(op opcode, operand expression) expression {
	if x, ok := constantOf(operand, TypeNumber); ok && op == opNegate {
		return constantExpr{Number(-x.Float())}
	}
	return &unaryExpr{op, operand, p.lastLine}
}

func (p *parser) binary(symbol string, op opcode, left, right expression) expression {
	switch op {
	case opIf:
		if c, ok := left.(constantExpr); ok && c.value.Truthy() == (symbol == "and") {
			return enclose(right)
		}
		return &logicalExpr{symbol == "or", left, right}
	case opIfEqual, opIfLess, opIfLessOrEqual:
		return &comparisonExpr{op, symbol[0] == '~', symbol[0] == '>', left, right, p.lastLine}
	case opConcat:
		if rest, ok := right.(*concatExpr); ok {
			return &concatExpr{append([]expression{left}, rest.parts...), rest.line}
		}
		return &concatExpr{[]expression{left, right}, p.lastLine}
	}
	x, leftOK := constantOf(left, TypeNumber)
	y, rightOK := constantOf(right, TypeNumber)
	if leftOK && rightOK && (op != opDivide || y.Float() != 0) {
		if f := compute(op, x.Float(), y.Float()); !math.IsNaN(f) {
			return constantExpr{Number(f)}
		}
	}
	return &arithmeticExpr{op, left, right, p.lastLine}
}

// enclose puts parentheses around an expression, but leaves a constant bare for folding.
func enclose(e expression) expression {
	if _, ok := e.(constantExpr); ok {
		return e
	}
	return &parenExpr{e}
}

func constantOf(e expression, t Type) (Value, bool) {
	c, ok := e.(constantExpr)
	return c.value, ok && c.value.Type() == t
}

func (p *parser) simple() expression {
	switch p.token.kind {
	case tokenNumber, tokenString, "nil":
		return constantExpr{p.advance().value}
	case "true", "false":
		return constantExpr{Bool(p.advance().kind == "true")}
	case "...":
		if !p.scope.variadic {
			p.fail("cannot use '...' outside a vararg function")
		}
		p.advance()
		p.scope.usesVararg = true
		return varargExpr{}
	case "{":
		return p.table()
	case "function":
		p.advance()
		return p.function(p.line, false)
	}
	return p.suffixed()
}

func (p *parser) variableNamed(name string) expression {
	if e, v := p.resolve(p.scope, name); v != nil {
		return e
	}
	return &globalExpr{name, p.lastLine}
}

// suffixed parses a name or parentheses, and the fields, indexes and calls after them.
func (p *parser) suffixed() (e expression) {
	switch line := p.line; {
	case p.token.kind == tokenName:
		e = p.variableNamed(p.name())
	case p.accept("("):
		inner := p.expression()
		p.expectClosing(")", "(", line)
		p.consumed(inner)
		e = enclose(inner)
	default:
		p.fail("unexpected symbol")
	}
	for {
		switch kind := p.token.kind; {
		case p.accept("."):
			e = p.field(e)
		case p.accept("["):
			key := p.expression()
			p.expect("]")
			e = &indexExpr{e, key, p.lastLine}
		case p.accept(":"):
			e = p.call(e, p.name())
		case kind == "(" || kind == "{" || kind == tokenString:
			e = p.call(e, "")
		default:
			return e
		}
	}
}

func (p *parser) field(object expression) expression {
	key := constantExpr{String(p.name())}
	return &indexExpr{object, key, p.lastLine}
}

func (p *parser) call(callee expression, method string) expression {
	call := &callExpr{callee: callee, method: method, line: p.line}
	switch p.token.kind {
	case "{", tokenString:
		call.args = []expression{p.simple()}
	case "(":
		if p.line != p.lastLine {
			p.fail("ambiguous syntax (function call x new statement)")
		}
		if p.advance(); p.accept(")") {
			break
		}
		call.args = p.expressions()
		p.expectClosing(")", "(", call.line)
		p.consumed(call.args[len(call.args)-1])
	default:
		p.fail("function arguments expected")
	}
	return call
}

func (p *parser) table() expression {
	t, line := &tableExpr{}, p.advance().line
	for more := true; more && p.token.kind != "}"; more = p.accept(",") || p.accept(";") {
		var key expression
		switch {
		case p.accept("["):
			key = p.expression()
			p.expect("]")
			p.expect("=")
		case p.token.kind == tokenName && p.peek() == "=":
			key = constantExpr{String(p.name())}
			p.advance()
		}
		value := p.expression()
		t.fields = append(t.fields, tableField{key, value, p.lastLine})
	}
	p.expectClosing("}", "{", line)
	return t
}

// peek returns the kind of the token after the current one.
func (p *parser) peek() string {
	ahead := p.lexer
	return ahead.scan().kind
}
