package scripting

import (
	"math"
	"strconv"
	"strings"

	"github.com/rs/zerolog"

	"example.org/broker/internal/lua"
	stdlib "example.org/broker/internal/lua/library"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/version"
)

var logLevels = []struct {
	name  string
	level zerolog.Level
}{{"LOG_DEBUG", zerolog.TraceLevel}, {"LOG_VERBOSE", zerolog.DebugLevel}, {"LOG_NOTICE", zerolog.InfoLevel}, {"LOG_WARNING", zerolog.WarnLevel}}

// newCommonAPI returns a redis table with some functions, and with what even a loading library has.
func (e *Engine) newCommonAPI(s *lua.State, functions stdlib.Functions) *lua.Table {
	functions["log"] = e.writeLog
	api := functions.Module(s)
	for i, l := range logLevels {
		stdlib.Put(s, api, l.name, lua.Int(i))
	}
	number := 0
	for part := range strings.SplitSeq(version.Redis, ".") {
		n, _ := strconv.Atoi(part)
		number = number<<8 | n
	}
	stdlib.Put(s, api, "REDIS_VERSION", lua.String(version.Redis))
	stdlib.Put(s, api, "REDIS_VERSION_NUM", lua.Int(number))
	return api
}

// newAPI returns the redis table of scripts and functions.
func (e *Engine) newAPI(s *lua.State) *lua.Table {
	api := e.newCommonAPI(s, stdlib.Functions{
		"call": e.call, "pcall": e.protectedCall, "acl_check_cmd": e.checkCommand, "setresp": e.setProtocol,
		"error_reply": errorReply, "status_reply": statusReply, "sha1hex": sha1Hex, "set_repl": setReplication,
	})
	for i, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL"} {
		stdlib.Put(s, api, name, lua.Int(i))
	}
	stdlib.Put(s, api, "REPL_SLAVE", api.Get(lua.String("REPL_REPLICA")))
	return api
}

// fail raises an error reply.
func fail(s *lua.State, text string) { s.Raise(errorTable(s, text).Value()) }

func (e *Engine) call(s *lua.State, args lua.Args) []lua.Value {
	reply, failed := e.callCommand(s, args)
	if failed {
		s.Raise(reply)
	}
	return s.Return(reply)
}

func (e *Engine) protectedCall(s *lua.State, args lua.Args) []lua.Value {
	reply, _ := e.callCommand(s, args)
	return s.Return(reply)
}

// callCommand makes values of the reply only after the command is done, because that can raise an error.
func (e *Engine) callCommand(s *lua.State, args lua.Args) (reply lua.Value, failed bool) {
	const commandWork = 1 << 10
	words, problem := e.wordsOf(s, args)
	if problem != "" {
		return errorTable(s, problem).Value(), true
	}
	s.Work(commandWork)
	e.tape.Reset()
	err := e.host.Execute(&e.run, words, &e.tape)
	if clear(words); err != nil {
		s.Interrupt(err)
	}
	if e.tape.Overflowed() {
		s.OutOfMemory()
	}
	first := e.tape.Next()
	return e.valueOf(s, first), first.Kind == resp.KindError
}

// wordsOf returns the command that a script's arguments spell, or what is wrong with them.
func (e *Engine) wordsOf(s *lua.State, args lua.Args) (words [][]byte, problem string) {
	if len(args) == 0 {
		return nil, "ERR Please specify at least one argument for this redis lib call"
	}
	words = e.words[:0]
	size := 0
	for _, arg := range args {
		switch {
		case arg.IsNumber():
			var scratch [32]byte
			words = append(words, s.NewString(appendExact(scratch[:0], arg.Float())).Bytes())
		case !arg.IsString():
			clear(words)
			return nil, "ERR Lua redis lib command arguments must be strings or integers"
		case arg.Str() == "":
			words = append(words, []byte{}) // and not nil, which handlers may take for an absent option
		case len(arg.Str()) > resp.MaxBulk: // what is stored relies on the protocol's limit
			clear(words)
			return nil, "ERR Lua redis lib command arguments must be at most 512MB"
		default:
			words, size = append(words, arg.Bytes()), size+len(arg.Str())
		}
	}
	if size > e.run.MemoryLimit { // one string can be all of the arguments, and the command would copy each
		clear(words)
		s.OutOfMemory()
	}
	s.Work(size)
	if cap(words) <= lua.MaxResults {
		e.words = words
	}
	return words, ""
}

// appendExact writes a number so that it reads back the same, which tostring's 14 digits would not.
func appendExact(dst []byte, f float64) []byte {
	switch {
	case f == 0:
		return append(dst, '0')
	case math.IsNaN(f):
		return lua.AppendNumber(dst, f)
	}
	return resp.AppendFloat(dst, f)
}

func (e *Engine) checkCommand(s *lua.State, args lua.Args) []lua.Value {
	words, problem := e.wordsOf(s, args)
	if problem != "" {
		fail(s, problem)
	}
	allowed, err := e.host.Allows(words)
	if clear(words); err != nil {
		fail(s, err.Error())
	}
	return s.Return(lua.Bool(allowed))
}

func (e *Engine) setProtocol(s *lua.State, args lua.Args) []lua.Value {
	protocol := soleInteger(s, args, "setresp")
	if protocol != 2 && protocol != 3 {
		fail(s, "ERR RESP version must be 2 or 3.")
	}
	e.run.RESP3 = protocol == 3
	return nil
}

// setReplication only checks its argument. A write that the journal lacked would make every later record wrong.
func setReplication(s *lua.State, args lua.Args) []lua.Value {
	if soleInteger(s, args, "set_repl")&^3 != 0 {
		fail(s, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
	return nil
}

func soleInteger(s *lua.State, args lua.Args, function string) int64 {
	if len(args) != 1 {
		fail(s, "ERR redis."+function+"() requires one argument.")
	}
	f, _ := args[0].ToNumber()
	return lua.Truncate(f)
}

const errReplyArguments = "ERR wrong number or type of arguments"

// errorReply takes the first word for the code, unless it is the only one.
func errorReply(s *lua.State, args lua.Args) []lua.Value {
	if len(args) != 1 || !args[0].IsString() {
		return s.Return(errorTable(s, errReplyArguments).Value())
	}
	code, message, found := strings.Cut(strings.TrimPrefix(lua.CString(args[0].Str()), "-"), " ")
	if !found {
		code, message = "ERR", code
	}
	return s.Return(errorTable(s, code+" "+strings.Trim(message, "\r\n")).Value())
}

func statusReply(s *lua.State, args lua.Args) []lua.Value {
	if len(args) != 1 || !args[0].IsString() {
		return s.Return(errorTable(s, errReplyArguments).Value())
	}
	return s.Return(wrap(s, fieldOK, args[0]).Value())
}

func sha1Hex(s *lua.State, args lua.Args) []lua.Value {
	if len(args) != 1 {
		fail(s, "ERR wrong number of arguments")
	}
	text, ok := s.ToString(args[0])
	if !ok {
		text = lua.String("")
	}
	s.Work(len(text.Str()))
	sum := digestOf(text.Bytes())
	return s.Return(s.NewString(sum[:]))
}

func (e *Engine) writeLog(s *lua.State, args lua.Args) []lua.Value {
	if len(args) < 2 {
		fail(s, "ERR redis.log() requires two arguments or more.")
	}
	number, ok := args[0].ToNumber()
	if !ok {
		fail(s, "ERR First argument must be a number (log level).")
	}
	level := lua.Truncate(number)
	if level < 0 || level >= int64(len(logLevels)) {
		fail(s, "ERR Invalid log level.")
	}
	const longest = 1 << 10
	var text []byte
	for _, arg := range args[1:] {
		if part, ok := s.ToString(arg); ok && len(text) < longest {
			text = append(append(text, ' '), part.Str()[:min(len(part.Str()), longest)]...)
		}
	}
	// As a field, the text is quoted, and cannot pass for another line of the log.
	e.log.WithLevel(logLevels[level].level).Bytes("text", text[min(len(text), 1):]).Msg("a script says")
	return nil
}
