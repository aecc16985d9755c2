package scripting

import (
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/lua"
	"example.org/broker/internal/resp"
)

// A reply that Lua has no type for is a table with one of these fields.
var (
	fieldOK        = lua.Key("ok")
	fieldErr       = lua.Key("err")
	fieldDouble    = lua.Key("double")
	fieldBigNumber = lua.Key("big_number")
	fieldMap       = lua.Key("map")
	fieldSet       = lua.Key("set")
	fieldVerbatim  = lua.Key("verbatim_string") // a table with a format and a string
	fieldFormat    = lua.Key("format")
	fieldString    = lua.Key("string")

	// fieldCounted marks the error of a command.
	fieldCounted = lua.Key("ignore_error_stats_update")
)

// maxReplyDepth ends the reply for a table that contains itself.
const maxReplyDepth = 4000

func wrap(s *lua.State, field, v lua.Value) *lua.Table {
	t := s.NewTable(0, 1)
	t.Set(s, field, v)
	return t
}

func errorTable(s *lua.State, text string) *lua.Table { return wrap(s, fieldErr, s.CopyString(text)) }

// valueOf makes a value of the reply on the tape that begins with an item.
func (e *Engine) valueOf(s *lua.State, item resp.Item) lua.Value {
	switch item.Kind {
	case resp.KindBulk:
		return s.NewString(e.tape.Text(item))
	case resp.KindInteger:
		return lua.Number(float64(item.N))
	case resp.KindBoolean:
		return lua.Bool(item.N != 0)
	case resp.KindNull:
		if e.run.RESP3 {
			return lua.Nil
		}
		return lua.False
	case resp.KindArray, resp.KindPush:
		t := s.NewTable(int(item.N), 0)
		for i := range int(item.N) {
			t.SetAt(s, i+1, e.valueOf(s, e.tape.Next()))
		}
		return t.Value()
	}
	return e.tableOf(s, item).Value()
}

func (e *Engine) tableOf(s *lua.State, item resp.Item) *lua.Table {
	switch item.Kind {
	case resp.KindDouble:
		return wrap(s, fieldDouble, lua.Number(item.Float()))
	case resp.KindMap, resp.KindSet:
		t, field := s.NewTable(0, 0), fieldSet
		if item.Kind == resp.KindMap {
			field = fieldMap
		}
		for range item.N {
			key, value := e.valueOf(s, e.tape.Next()), lua.True
			if item.Kind == resp.KindMap {
				value = e.valueOf(s, e.tape.Next())
			}
			t.Set(s, key, value)
		}
		return wrap(s, field, t.Value())
	}

	text := e.tape.Text(item)
	switch item.Kind {
	case resp.KindStatus:
		return wrap(s, fieldOK, s.NewString(text))
	case resp.KindBigNumber:
		return wrap(s, fieldBigNumber, s.NewString(text))
	case resp.KindVerbatim:
		t := wrap(s, fieldString, s.NewString(text[len("txt:"):]))
		t.Set(s, fieldFormat, s.NewString(text[:len("txt")]))
		return wrap(s, fieldVerbatim, t.Value())
	}
	t := wrap(s, fieldErr, s.NewString(text))
	t.Set(s, fieldCounted, lua.True)
	return t
}

// errorIn returns the error reply that a value stands for, if any.
func errorIn(v lua.Value) error {
	t := v.Table()
	if t == nil || !t.Get(fieldErr).IsString() {
		return nil
	}
	err := command.Error(strings.Clone(strings.Trim(lua.CString(t.Get(fieldErr).Str()), "\r\n")))
	if t.Get(fieldCounted).Truthy() {
		return PassedOnError{err}
	}
	return err
}

// replier writes what a script returned. It asks no metatables, so no more of the script runs.
type replier struct {
	state *lua.State
	out   *resp.Writer
	// booleans is true for a script that has chosen RESP3. For others, false stands for null.
	booleans bool
	// start is the length of out before the reply, which may add limit to it.
	start, limit int
}

func (r *replier) reply(v lua.Value, depth int) {
	if r.state.Step(); r.out.Len()-r.start > r.limit { // a few tables can make an endless reply
		r.state.OutOfMemory()
	}
	switch {
	case v.IsString():
		r.out.String(v.Str())
	case v.IsNumber():
		r.out.Int64(lua.Truncate(v.Float()))
	case v.Type() == lua.TypeBoolean && r.booleans:
		r.out.Bool(v.Truthy())
	case v == lua.True:
		r.out.Int(1)
	case v.Table() == nil || r.out.Overflowed():
		r.out.Null()
	case depth == maxReplyDepth:
		r.out.Error(command.Error("ERR reached lua stack limit"))
	case !r.replyTagged(v, depth+1):
		t, n := v.Table(), 0
		for !t.At(n + 1).IsNil() {
			n++
		}
		r.out.Array(n)
		for i := range n {
			r.reply(t.At(i+1), depth+1)
		}
	}
}

// replyTagged writes a table that has one of the special fields, and reports false for any other.
func (r *replier) replyTagged(v lua.Value, depth int) bool {
	t := v.Table()
	if err := errorIn(v); err != nil {
		r.out.Error(err)
	} else if status := t.Get(fieldOK); status.IsString() {
		r.out.Status(lua.CString(status.Str()))
	} else if double := t.Get(fieldDouble); double.IsNumber() {
		r.out.Double(double.Float())
	} else if digits := t.Get(fieldBigNumber); digits.IsString() {
		r.out.BigNumber(digits.Str())
	} else if text := t.Get(fieldVerbatim).Table(); text != nil && text.Get(fieldFormat).IsString() && text.Get(fieldString).IsString() {
		r.out.Verbatim((lua.CString(text.Get(fieldFormat).Str()) + "   ")[:len("txt")], text.Get(fieldString).Str())
	} else if pairs := t.Get(fieldMap).Table(); pairs != nil {
		r.state.Work(pairs.Slots())
		r.out.Map(pairs.Count())
		for key, value := range pairs.All {
			r.reply(key, depth)
			r.reply(value, depth)
		}
	} else if members := t.Get(fieldSet).Table(); members != nil {
		r.state.Work(members.Slots())
		r.out.Set(members.Count())
		for member := range members.All {
			r.reply(member, depth)
		}
	} else {
		return false
	}
	return true
}
