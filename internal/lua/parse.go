package lua

import (
	"fmt"
	"slices"
)

// The limits on a function are Lua's.
const (
	maxLocals   = 200
	maxUpvalues = 60
	maxLevels   = 200
)

type parser struct {
	lexer
	token    token
	lastLine int // of the token before
	levels   int
	scope    *scope
}

// scope is a function that is being parsed.
type scope struct {
	*functionExpr
	outer  *scope
	locals []*variable // that are visible
	loops  int
}

// parse returns the main function of a chunk, or panics with a SyntaxError.
func parse(chunkName, source string) *functionExpr {
	main := &functionExpr{variadic: true}
	p := parser{lexer: lexer{chunkName: chunkName, source: source, line: 1}, scope: &scope{functionExpr: main}}
	p.advance()
	main.body = p.statements()
	p.expect(tokenEnd)
	return main
}

func (p *parser) advance() token {
	passed := p.token
	p.lastLine, p.token = passed.line, p.scan()
	return passed
}

func (p *parser) fail(problem string) { p.failNear(p.token.text, problem) }

func (p *parser) accept(kind string) bool {
	found := p.token.kind == kind
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(kind string) token {
	if p.token.kind != kind {
		p.fail("'" + kind + "' expected")
	}
	return p.advance()
}

// expectClosing expects the token that ends what another began on some line.
func (p *parser) expectClosing(kind, opening string, line int) {
	if p.token.kind != kind && line != p.line {
		p.fail(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", kind, opening, line))
	}
	p.expect(kind)
}

func (p *parser) name() string { return p.expect(tokenName).text }

func (p *parser) descend() {
	if p.levels++; p.levels >= maxLevels {
		p.failNear("", "chunk has too many syntax levels")
	}
}

func (p *parser) checkLimit(s *scope, count, limit int, what string) {
	switch {
	case count <= limit:
	case s.outer == nil:
		p.failNear("", fmt.Sprintf("main function has more than %d %s", limit, what))
	default:
		p.failNear("", fmt.Sprintf("function at line %d has more than %d %s", s.line, limit, what))
	}
}

// declare makes variables visible.
func (p *parser) declare(variables ...*variable) {
	p.scope.locals = append(p.scope.locals, variables...)
	p.checkLimit(p.scope, len(p.scope.locals), maxLocals, "local variables")
}

// resolve returns how a function refers to the variable with a name, or nil if that is global.
func (p *parser) resolve(s *scope, name string) (expression, *variable) {
	for _, v := range slices.Backward(s.locals) {
		if v.name == name {
			v.used = true
			return localExpr{v}, v
		}
	}
	if s.outer == nil {
		return nil, nil
	}
	outer, v := p.resolve(s.outer, name)
	if v == nil {
		return nil, nil
	}
	index := slices.IndexFunc(s.upvalues, func(u upvalue) bool { return u.variable == v })
	if index < 0 {
		index, v.captured = len(s.upvalues), true
		s.upvalues = append(s.upvalues, upvalue{v, outer})
		p.checkLimit(s, len(s.upvalues), maxUpvalues, "upvalues")
	}
	return upvalueExpr{v, uint8(index)}, v
}

func (p *parser) atBlockEnd() bool {
	return slices.Contains([]string{"end", "else", "elseif", "until", tokenEnd}, p.token.kind)
}

// statements parses up to the end of a block, and leaves its variables visible.
func (p *parser) statements() (list []statement) {
	p.descend()
	for last := false; !last && !p.atBlockEnd(); p.accept(";") {
		last = p.token.kind == "return" || p.token.kind == "break"
		list = append(list, p.statement())
	}
	p.levels--
	return list
}

// block parses statements in which some more variables are visible.
func (p *parser) block(variables ...*variable) []statement {
	visible := len(p.scope.locals)
	p.declare(variables...)
	body := p.statements()
	p.scope.locals = p.scope.locals[:visible]
	return body
}

func (p *parser) loopBody(opening string, line int, variables ...*variable) []statement {
	p.scope.loops++
	body := p.block(variables...)
	p.scope.loops--
	p.expectClosing("end", opening, line)
	return body
}

func (p *parser) statement() statement {
	line := p.line
	switch {
	case p.accept("if"):
		return p.ifStatement(line)
	case p.accept("while"):
		condition := p.expression()
		p.expect("do")
		return &whileStat{branch{condition, p.loopBody("while", line)}, line}
	case p.accept("do"):
		body := p.block()
		p.expectClosing("end", "do", line)
		return &doStat{body}
	case p.accept("for"):
		return p.forStatement(line)
	case p.accept("repeat"):
		return p.repeatStatement(line)
	case p.accept("function"):
		return p.functionStatement(line)
	case p.accept("local"):
		return p.localStatement()
	case p.accept("return"):
		if p.atBlockEnd() || p.token.kind == ";" {
			return &returnStat{}
		}
		return &returnStat{p.expressions()}
	case p.accept("break"):
		if p.scope.loops == 0 {
			p.fail("no loop to break")
		}
		return breakStat{}
	}
	first := p.suffixed()
	if call, ok := first.(*callExpr); ok {
		return call
	}
	return p.assignment(first)
}

func (p *parser) ifStatement(line int) statement {
	s := &ifStat{}
	for more := true; more; more = p.accept("elseif") {
		condition := p.expression()
		p.expect("then")
		s.branches = append(s.branches, branch{condition, p.block()})
	}
	if p.accept("else") {
		s.otherwise = p.block()
	}
	p.expectClosing("end", "if", line)
	return s
}

func (p *parser) repeatStatement(line int) statement {
	visible := len(p.scope.locals)
	p.scope.loops++
	body := p.statements()
	p.scope.loops--
	p.expectClosing("until", "repeat", line)
	condition := p.expression()
	p.scope.locals = p.scope.locals[:visible]
	return &repeatStat{branch{condition, body}, p.lastLine}
}

func (p *parser) forStatement(line int) statement {
	s := &forStat{variables: p.variables(), line: line}
	switch {
	case len(s.variables) == 1 && p.accept("="):
		start := p.expression()
		p.expect(",")
		s.numeric, s.values = true, []expression{start, p.expression(), constantExpr{Int(1)}}
		if p.accept(",") {
			s.values[2] = p.expression()
		}
		s.valuesLine = p.line
	case len(s.variables) == 1 && p.token.kind != "in":
		p.fail("'=' or 'in' expected")
	default:
		p.expect("in")
		s.valuesLine = p.line
		s.values = p.expressions()
	}
	p.expect("do")
	control := []*variable{{}, {}, {}} // they count towards the limit
	s.body = p.loopBody("for", line, append(control, s.variables...)...)
	return s
}

func (p *parser) variables() (list []*variable) {
	for more := true; more; more = p.accept(",") {
		list = append(list, &variable{name: p.name()})
	}
	return list
}

func (p *parser) functionStatement(line int) statement {
	target := p.variableNamed(p.name())
	for p.accept(".") {
		target = p.field(target)
	}
	isMethod := p.accept(":")
	if isMethod {
		target = p.field(target)
	}
	p.noteAssignment(target)
	return &assignStat{[]expression{target}, []expression{p.function(line, isMethod)}, line}
}

func (p *parser) localStatement() statement {
	if p.accept("function") {
		v := &variable{name: p.name()}
		p.declare(v)
		return &localFunctionStat{v, p.function(p.line, false)}
	}
	s := &localStat{variables: p.variables()}
	if p.accept("=") {
		s.values = p.expressions()
	}
	p.declare(s.variables...)
	return s
}

func (p *parser) assignment(first expression) statement {
	s := &assignStat{targets: []expression{first}}
	for p.noteAssignment(first); p.accept(","); {
		target := p.suffixed()
		p.checkLimit(p.scope, len(s.targets), maxLevels-1-p.levels, "variables in assignment")
		p.noteAssignment(target)
		s.targets = append(s.targets, target)
	}
	p.expect("=")
	s.values = p.expressions()
	s.line = p.lastLine
	return s
}

func (p *parser) noteAssignment(target expression) {
	switch target := target.(type) {
	case localExpr:
		target.assigned = true
	case upvalueExpr:
		target.assigned = true
	case *globalExpr, *indexExpr:
	default:
		p.fail("syntax error")
	}
}

// function parses a function from its parameters on.
func (p *parser) function(line int, isMethod bool) *functionExpr {
	f := &functionExpr{line: line}
	p.scope = &scope{functionExpr: f, outer: p.scope}
	if isMethod {
		f.parameters = append(f.parameters, &variable{name: "self"})
	}
	p.expect("(")
	for more := p.token.kind != ")"; more; more = !f.variadic && p.accept(",") {
		switch {
		case p.token.kind == tokenName:
			f.parameters = append(f.parameters, &variable{name: p.name()})
		case p.accept("..."):
			f.variadic, f.arg = true, &variable{name: "arg"}
		default:
			p.fail("<name> or '...' expected")
		}
	}
	if p.declare(f.parameters...); f.variadic {
		p.declare(f.arg)
	}
	p.expect(")")
	f.body = p.statements()
	p.expectClosing("end", "function", line)
	p.scope = p.scope.outer
	return f
}
