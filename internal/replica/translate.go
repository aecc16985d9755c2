package replica

import (
	"bytes"
	"math"
	"slices"

	"example.org/broker/consumergroups"
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// Command is one of the master's, in a form that does here what it did there.
type Command struct {
	// Args is nil if the stream only moves on.
	Args [][]byte
	// Last is false while a transaction goes on. Otherwise End is the offset after the command.
	Last bool
	End  int64
	// Advisory commands are our own additions, whose failure changes no key.
	Advisory bool
	// Prepare, if set, is a handler to run first on the same arguments. If it fails, so will the command.
	Prepare func(*keyspace.Call) error

	// The master's clock is known to have been before one time, or to have reached another; 0 if not.
	before, reached int64
}

// Time returns the Unix time in milliseconds at which to run the command: now, unless that contradicts it.
// A deadline that has passed on the way here would delete a key which the master may yet PERSIST.
func (c *Command) Time(now int64) int64 {
	if c.before > 0 {
		return min(now, c.before-1)
	}
	return max(now, c.reached)
}

// translate appends the commands that stand for one of the master's. It may change args.
func translate(commands []Command, args [][]byte) []Command {
	var upper [len("RESTORE-ASKING")]byte
	name := upper[:copy(upper[:], args[0])]
	for i, letter := range name {
		if letter >= 'a' {
			name[i] -= 'a' - 'A'
		}
	}
	c := Command{Args: args}
	if len(args) < 3 {
		return append(commands, c)
	}
	switch string(name) {
	case "SET":
		c.before = deadlineAmong(args[3:])
	case "MSETEX", "GETEX", "HGETEX":
		c.before = deadlineAmong(args[2:])
	case "HSETEX":
		c.Args, c.before = withoutKeyCondition(args), deadlineAmong(args[2:])
	case "PEXPIREAT", "HPEXPIREAT":
		c.before = milliseconds(args[2], 1)
	case "EXPIREAT", "HEXPIREAT":
		c.before = milliseconds(args[2], 1000)
	case "RESTORE", "RESTORE-ASKING":
		if args[0] = args[0][:len("RESTORE")]; slices.ContainsFunc(args[min(4, len(args)):], isAbsolute) {
			c.before = milliseconds(args[2], 1)
		}
	case "DELIFEQ":
		c.Args = [][]byte{[]byte("DELEX"), args[1], []byte("IFEQ"), args[2]}
	case "XCLAIM":
		c.describeClaim()
	case "XADD", "XTRIM":
		return translateAddOrTrim(commands, args)
	}
	return append(commands, c)
}

// describeClaim knows the one form that masters send:
//
//	XCLAIM key group consumer 0 id TIME ms RETRYCOUNT n FORCE JUSTID LASTID id
func (c *Command) describeClaim() {
	const id, time, deliveries, lastID = 5, 7, 9, 13
	if len(c.Args) != lastID+1 || !command.Is(c.Args[time-1], "TIME") {
		return
	}
	c.reached = milliseconds(c.Args[time], 1)
	if string(c.Args[deliveries]) == "1" && bytes.Equal(c.Args[id], c.Args[lastID]) {
		c.Prepare = consumergroups.CountDelivery
	}
}

func isAbsolute(option []byte) bool { return command.Is(option, "ABSTTL") }

// milliseconds returns 0 for what is no time.
func milliseconds(arg []byte, unit int64) int64 {
	n, _ := resp.ParseInt(arg)
	return min(max(n, 0), math.MaxInt64/unit) * unit
}

// deadlineAmong returns the earliest time after a PXAT or an EXAT, or 0. A value that only looks like one
// does no harm: such commands have no relative time.
func deadlineAmong(args [][]byte) (earliest int64) {
	for i := 1; i < len(args); i++ {
		var at int64
		switch {
		case command.Is(args[i-1], "PXAT"):
			at = milliseconds(args[i], 1)
		case command.Is(args[i-1], "EXAT"):
			at = milliseconds(args[i], 1000)
		}
		if at > 0 && (earliest == 0 || at < earliest) {
			earliest = at
		}
	}
	return earliest
}

// withoutKeyCondition drops Valkey's NX and XX from an HSETEX, which would not be here had they not held.
func withoutKeyCondition(args [][]byte) [][]byte {
	for i := 2; i < len(args) && !command.Is(args[i], "FIELDS"); i++ {
		if command.Is(args[i], "NX") || command.Is(args[i], "XX") {
			return slices.Concat(args[:i], args[i+1:])
		}
	}
	return args
}

// translateAddOrTrim deals with what a master sends and a client may not: a LIMIT that is left over from
// trimming with ~, and an idempotent add with the ID that it got. That must add whatever we remember of the
// producer, so it becomes a plain add, the receipt, and then the trimming.
func translateAddOrTrim(commands []Command, args [][]byte) []Command {
	var trim, receipt [][]byte
	rest, changed := args[2:], false
options:
	for len(rest) > 1 {
		size := 2
		switch option := rest[0]; {
		case command.Is(option, "NOMKSTREAM"):
			size = 1
		case command.Is(option, "KEEPREF") || command.Is(option, "DELREF") || command.Is(option, "ACKED"):
			size, trim = 1, append(trim, option)
		case command.Is(option, "MAXLEN") || command.Is(option, "MINID"):
			if sign := string(rest[1]); len(rest) > 2 && (sign == "=" || sign == "~") {
				size = 3
			}
			trim = append(trim, rest[:size]...)
		case command.Is(option, "LIMIT"):
			changed = true
		case command.Is(option, "IDMPAUTO"):
			changed, receipt = true, [][]byte{rest[1], nil}
		case command.Is(option, "IDMP") && len(rest) > 2:
			size, changed, receipt = 3, true, [][]byte{rest[1], rest[2]}
		default:
			break options
		}
		rest = rest[size:]
	}
	named := func(name string, parts ...[][]byte) [][]byte {
		return append([][]byte{[]byte(name), args[1]}, slices.Concat(parts...)...)
	}
	switch {
	case !changed:
		return append(commands, Command{Args: args})
	case receipt == nil || len(rest) == 0:
		return append(commands, Command{Args: named(string(args[0]), trim, rest)})
	case receipt[1] == nil:
		receipt[1] = streams.ContentID(rest[1:])
	}
	commands = append(commands, Command{Args: named("XADD", rest)}, Command{Args: named("XIDMPRECORD", receipt, rest[:1]), Advisory: true})
	if len(trim) > 1 {
		commands = append(commands, Command{Args: named("XTRIM", trim)})
	}
	return commands
}
