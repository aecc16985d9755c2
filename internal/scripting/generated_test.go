package scripting_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// grammar has, for each symbol, the texts that it can stand for. A symbol is written <name>. Once the text
// is deep enough, only alternatives before an empty one are chosen.
type grammar map[string][]string

var symbol = regexp.MustCompile(`<[a-z]+>`)

func (g grammar) expand(random *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		var choices []string
		for _, choice := range g[name[1:len(name)-1]] {
			if choice == "" && depth <= 0 {
				break
			} else if choice != "" {
				choices = append(choices, choice)
			}
		}
		return g.expand(random, choices[random.IntN(len(choices))], depth-1)
	})
}

// In programs a, b and c are mostly numbers, s and r strings, t and u tables, and v and w anything. Inner
// scopes declare the same names again, so that closures, shadowing and reuse of registers all meet.
var programs = grammar{
	"program": {`local a, b, c, s, r, t, u, v, w = 1, 2, 3, "ab", "10", {1, 2, 3}, {x = 1}
		local calls = 0
		local function f(...) calls = calls + 1 a = a + 1 return calls, ... end
		local function g(...) return f(...) end
		local o = setmetatable({}, {__index = function(_, k) return k end, __call = function(_, ...) return f(...) end,
			__add = function() return 7 end, __concat = function() return "o" end})
		<guarded> <guarded> <guarded> <guarded> return a, b, c, s, r, t, u, v, w`},
	"guarded": {"try(function(...) <block> end, <list>)\n", "do <block> end\n"},
	"block":   {"<stat>", "", "<stat>;\n<block>", "<stat>; <stat>;\n<block>"},
	"stat": {
		"<numvar> = <num>", "<strvar> = (<str>):sub(-20)", "<anyvar> = <any>", "show(<list>)", "<tabvar>[<key>] = <any>", "",
		"local <numvar> = <num>", "local <anyvar>, <anyvar> = <list>", "local <tabvar> = <table>", "local <anyvar>",
		"<numvar>, <numvar> = <num>, <num>", "<anyvar>, <tabvar>[<key>], <anyvar> = <list>", "<tabvar>.x, <tabvar>, <numvar> = <any>, <table>, <num>",
		"if <cond> then <block> end", "if <cond> then <block> elseif <cond> then <block> else <block> end",
		"for <numvar> = <small>, <small> do <block> end", "for <numvar> = 3, 1, -1 do <block>; if <cond> then break end end",
		"for <numvar>, <anyvar> in ipairs{<list>} do <block> end",
		"do local n = 0 while n < 3 and (<cond>) do n = n + 1; <block> end end",
		"do local n = 0 repeat n = n + 1; <block> until n > 2 or <cond> end",
		"local function h(<numvar>, ...) <block>; return <list> end show(h(<num>, <list>)) show(h(1))",
		"do local h = function(...) <block>; return <list> end; <block>; show(h()) end",
		"do local hs = {} for <numvar> = 1, 2 do local <anyvar> = <any> hs[#hs + 1] = function(...) <stat>; return <list> end end show(hs[1]()) show(hs[2]()) show(hs[1]()) end",
		"do local co = coroutine.wrap(function(...) <stat>; show(coroutine.yield(<list>)); <stat> end) show(co(<list>)); <stat>; co(<list>) end",
		"try(function(...) <block>; error(<str>) end)", "try(function(...) return <operand> + <operand>, <operand> .. <operand> end)",
		"try(function(...) return <any> < <any> end)", "try(function(...) return (<operand>).x.y end)", "table.insert(<tabvar>, (<any>))",
	},
	"numvar": {"a", "b", "c"}, "strvar": {"s", "r"}, "tabvar": {"t", "u"}, "anyvar": {"v", "w"},
	"small": {"1", "2", "3", "0", `"2"`},
	"key":   {"1", "2", "3", "4", "7", `"x"`, `"y"`, "1.5", "true", "#t + 1", "<strvar>"},
	"num": {
		"<numvar>", "<numvar>", "1", "2", "0.5", "7", "1e15", "", "<num> + <num>", "<num> - <num>", "<num> * <num>", "(<num>) / 4", "<num> % 5",
		"- <num>", "(<num>)", "#<tabvar>", "#<strvar>", "(f(<list>))", "(<cond> and <num> or <num>)", `"3" * <num>`, "(o + <num>)", "select('#', <list>)",
	},
	"str": {"<strvar>", `"x"`, `""`, "", "<str> .. <str>", "<str> .. math.abs(<num>)", "type((<any>))", "(<str>):upper()", "(<str> .. o)"},
	"cond": {
		"<anyvar>", "true", "nil", "<numvar> < 3", "", "<num> < <num>", "<num> >= <num>", "<str> <= <str>", "<any> == <any>", "<anyvar> ~= nil", `<strvar> == "ab"`,
		"not <anyvar>", "not (<cond>)", "<cond> and <cond>", "<cond> or <cond>", "(<cond>)",
	},
	"any":     {"<anyvar>", "<numvar>", "nil", "false", "", "(<num>)", "(<str>)", "(<cond>)", "(<any> and <any>)", "(<any> or <any>)", "<table>", "<tabvar>[<key>]", "o.k", "(...)"},
	"operand": {"<anyvar>", "<numvar>", "<strvar>", "<tabvar>[<key>]", "o.k", "o", "(...)", "(f())"},
	"list":    {"<any>", "", "<any>, <list>", "<any>, <list>", "f(<list>)", "g(<list>)", "o(<list>)", "f(), <list>", "...", "unpack(<tabvar>, 1, 3)"},
	"table":   {"{}", "", "{<list>}", "{x = <any>, <list>}", "{<any>, [<key>] = <any>, y = <any>; <list>}"},
}

var tables = grammar{
	"program": {"local t = <start> " + strings.Repeat("<change> <change> <change> show(t)\n", 12)},
	"start":   {"{}", "{1, 2, 3}", "{nil, 2, nil, 4, a = 1}", "{a = 1, b = 2, c = 3}", "{unpack({}, 1, <n>)}"},
	"change": {
		"t[<key>] = 1", "t[<key>] = 2", "t[<key>] = nil", "t[#t + 1] = 3", "t[#t] = nil", "table.insert(t, 4)", "table.insert(t, <n>, 5)",
		"table.remove(t)", "table.remove(t, <n>)", "for i = <n>, <n> do t[i] = i end", "for i = <n>, <n> do t[i] = nil end",
		"for i = 1, <n> do t['k' .. i] = i end", "for i = 1, <n> do t['k' .. i] = nil end", "rawset(t, <key>, 6)",
		"try(cjson.encode, t)", "t = cmsgpack.unpack(cmsgpack.pack(t))", "try(table.sort, t, function(a, b) return a % 3 < b % 3 end)",
	},
	"key": {"<n>", "<n>", "<n>", "'k<n>'", "<n>.5", "-<n>", "-<n>e9", "true"},
	"n":   {"1", "2", "3", "4", "5", "6", "8", "9", "12", "16", "17", "33"},
}

var patterns = grammar{
	"program": {strings.Repeat(`do local s, p = "<text><text><text>", "<anchor><items>" try(string.find, s, p, <from>) try(string.gsub, s, p, <with>)
		try(function() for a, b in s:gmatch(p) do show(a, b) end end) end `, 6)},
	"text":   {"a", "b", "ab", "aab", "(a)", " ", "12", "-", "]", `\0`, "A", "", "<text><text>", "<text><text>"},
	"anchor": {"^", " ?", " ?", "x*"},
	"items":  {"<item>", "", "<item><items>", "<item><items>", "(<items>)", "(<items>)<items>", "<items>$"},
	"item":   {"<class>", "<class>", "<class>*", "<class>+", "<class>-", "<class>?", "()", "%1", "%b()", "%f[%w]", "", "<class>*", "[", ")"},
	"class":  {"a", "b", ".", "%a", "%d", "%W", "%s", "%z", "%-", "[ab]", "[^a]", "[a-z%d]", "[]-]", "[%]a-]"},
	"from":   {"1", "1", "2", "-3", "40"},
	"with":   {`"[%0]"`, `"%1"`, `"%2%1"`, "{a = 1, ab = false}", "string.upper", `"x", 2`},
}

var numbers = grammar{
	"program": {strings.Repeat(`try(string.format, "%<flags><width><precision><verb>|", <number>)
		do local n = <number> show(tostring(n), tonumber(tostring(n)), redis.call("echo", n), cmsgpack.pack(n), bit.tobit(n), n % <number>, pcall(cjson.encode, n)) end
		show(tonumber("<numeral>"), tostring(math.log(<positive>)), tostring(<positive> ^ (<digit>.<digit> - 4)), tostring(math.exp(<digit>.<digits>)))`, 6)},
	"flags": {"-", "+", " ", "#", "0", "-0", "+0", "#0", "<flags>-"}, "width": {"1", "5", "12", "25"}, "precision": {"0", ".", ".0", ".1", ".3", ".14", ".20"},
	"verb":     {"d", "i", "u", "x", "X", "o", "e", "E", "f", "g", "G", "s"},
	"number":   {"<positive>", "-<positive>", "<digits>", "2^<digit><digit>", "1/0", "<digits>e<digit>"},
	"positive": {"1<digits>", "<digit>.<digits>1", "1<digits>e-<digit><digit>", "1.<digits>e<digit><digit>", "(1<digits>/7)"},
	"numeral":  {"<digits>", "", "<numeral><numeral>", ".<numeral>", "e<numeral>", "-<numeral>", "0x<numeral>", " <numeral>", "<numeral> ", "<numeral>p<digit>", "<numeral>f"},
	"digits":   {"<digit>", "", "<digit><digits>", "<digit><digit><digit><digits>"},
	"digit":    strings.Split("0123456789", ""),
}

// calls gives the library's functions arguments of any kind.
var calls = grammar{
	"program": {strings.Repeat("try(<function>) try(<function>, <arg>) try(<function>, <arg>, <arg>) try(<function>, <arg>, <arg>, <args>)\n", 10)},
	"function": strings.Fields(`assert error next pairs ipairs rawequal rawget rawset select setmetatable getmetatable tonumber tostring type unpack
		string.byte string.char string.find string.format string.gmatch string.gsub string.len string.lower string.match string.rep string.reverse string.sub
		table.concat table.foreach table.foreachi table.getn table.insert table.maxn table.remove table.sort
		math.abs math.ceil math.floor math.fmod math.frexp math.ldexp math.max math.min math.modf math.sqrt
		bit.band bit.bnot bit.lshift bit.ror bit.tohex cjson.decode cjson.encode cmsgpack.pack cmsgpack.unpack cmsgpack.unpack_limit cmsgpack.unpack_one
		struct.pack struct.unpack coroutine.status redis.sha1hex redis.error_reply redis.status_reply`),
	"args": {"<arg>", "<arg>, <arg>"},
	"arg": {
		"nil", "true", "false", "0", "1", "2", "-1", "-2.5", "3.7", "16", "300", `""`, `"1"`, `" 2 "`, `"b"`, `"abc"`, `"%d%s"`, `"(.)"`, `"#"`, `"a\0b"`,
		`"\145\1"`, `"[1]"`, `">hc0"`, "{}", "{1, 2, 3}", `{"b", "a", x = 1}`, "{[2] = 1}", "type", "function(a) return a end",
	},
}

// LUA_SEEDS says how many chunks of each kind to try, and LUA_FIRST_SEED where to begin.
func TestGeneratedScriptsGiveRedisAnswers(t *testing.T) {
	p, first, count := newPair(t), brokertest.EnvInt(t, "LUA_FIRST_SEED", 1), brokertest.EnvInt(t, "LUA_SEEDS", 300)
	for name, g := range map[string]grammar{"programs": programs, "tables": tables, "patterns": patterns, "numbers": numbers, "calls": calls} {
		t.Run(name, func(t *testing.T) {
			for seed := first; seed < first+count && !t.Failed(); seed++ {
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				chunk := fmt.Sprintf("--[[LUA_FIRST_SEED=%d]] %s", seed, g.expand(random, "<program>", 4+seed%5))
				if output := p.compare(t, chunk); strings.HasPrefix(output, "syntax") {
					t.Errorf("%s\n%s", chunk, output)
				}
				p.compare(t, "return loadstring("+quoteLong(mangle(random, chunk))+", '=mangled')")
			}
		})
	}
}

// mangle cuts a piece out of a chunk, which seldom leaves it valid.
func mangle(random *rand.Rand, chunk string) string {
	at := random.IntN(len(chunk))
	return chunk[:at] + chunk[min(at+1+random.IntN(12), len(chunk)):]
}

func quoteLong(text string) string { return "[====[" + text + "]====]" }
