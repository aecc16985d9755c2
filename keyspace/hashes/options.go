package hashes

import (
	"cmp"
	"math"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// maxDeadline is the latest that Redis allows a field, in the year 4199.
const maxDeadline = 1<<46 - 1

// lookup is read or edit.
type lookup func(*keyspace.Call, []byte, fields) (dictionary.Dict, error)

// keyFirst returns the error for bad arguments to a command in which Redis looks at the key first.
func keyFirst(c *keyspace.Call, open lookup, err error) error {
	_, wrongType := open(c, c.Args[1], names(nil))
	return cmp.Or(wrongType, err)
}

// openFields starts a command whose arguments are "key FIELDS numfields field [field ...]".
func openFields(c *keyspace.Call, open lookup) (h dictionary.Dict, f fields, err error) {
	f = names(c.Args[4:])
	count, err := command.IntAtLeast(c.Args[3], 1, command.Error("ERR Number of fields must be a positive integer"))
	if !command.Is(c.Args[2], "FIELDS") {
		err = command.Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	} else if err == nil && count != int64(f.len()) {
		err = command.Error("ERR The `numfields` parameter must match the number of arguments")
	}
	if err != nil {
		return h, f, keyFirst(c, open, err)
	}
	h, err = open(c, c.Args[1], f)
	return h, f, err
}

func parseDeadline(c *keyspace.Call, form keyspace.TimeForm, arg []byte) (int64, error) {
	amount, err := command.Int(arg)
	if err != nil {
		return 0, err
	}
	if amount < 0 {
		return 0, command.Error("ERR invalid expire time, must be >= 0")
	}
	deadline, err := form.Deadline(c, amount)
	if err == nil && deadline > maxDeadline {
		err = keyspace.ErrExpireTime(c)
	}
	return deadline, err
}

// take reads "FIELDS numfields ..." from among a command's options, and returns those after it.
func (f *fields) take(c *keyspace.Call, args [][]byte, errCount error) (rest [][]byte, err error) {
	if f.words != nil {
		return nil, errFieldsTwice
	}
	if len(args) < 2 {
		return nil, command.ErrArity(strings.ToLower(string(c.Args[0])))
	}
	count, err := command.IntAtLeast(args[1], 1, errCount)
	switch args = args[2:]; {
	case err != nil || count > math.MaxInt32:
		return nil, errCount
	case count > int64(len(args)/f.width):
		return nil, command.Error("ERR wrong number of arguments")
	}
	f.words = args[:int(count)*f.width]
	return args[len(f.words):], nil
}

const (
	errFieldsTwice   command.Error = "ERR FIELDS keyword specified multiple times"
	errFieldsMissing command.Error = "ERR missing FIELDS argument"
)

func errUnknown(arg []byte) error {
	return command.Errorf("ERR unknown argument: %s", command.Excerpt(arg, 1024))
}

// parseExpireOptions reads what follows the time in HEXPIRE.
func parseExpireOptions(c *keyspace.Call, args [][]byte) (f fields, when keyspace.Conditions, err error) {
	for f = names(nil); len(args) > 0; {
		switch option := args[0]; {
		case command.Is(option, "FIELDS"):
			if len(args) < 3 && f.words == nil {
				return f, when, command.Error("ERR FIELDS requires at least numfields and one field argument")
			}
			if args, err = f.take(c, args, command.Error("ERR Parameter `numFields` should be greater than 0")); err != nil {
				return f, when, err
			}
			continue
		case !when.Take(option):
			return f, when, errUnknown(option)
		}
		args = args[1:]
	}
	switch {
	case f.words == nil:
		err = errFieldsMissing
	case when.Several():
		err = command.Error("ERR Multiple condition flags specified")
	}
	return f, when, err
}

// accessOptions is the arguments of HGETEX and HSETEX after the key.
type accessOptions struct {
	fields fields
	// At most one of timed and untimed is set. The second stands for PERSIST in one command, and for
	// KEEPTTL in the other.
	timed, untimed bool
	deadline       int64
	fnx, fxx       bool
}

func parseAccessOptions(c *keyspace.Call, setting bool) (o accessOptions, err error) {
	o.fields = names(nil)
	untimed := "PERSIST"
	if setting {
		o.fields, untimed = pairs(nil), "KEEPTTL"
	}
	for args := c.Args[2:]; len(args) > 0 && err == nil; {
		option := args[0]
		form, isTime := keyspace.ParseTimeForm(option)
		switch {
		case command.Is(option, "FIELDS"):
			args, err = o.fields.take(c, args, command.Error("ERR invalid number of fields"))
		case (isTime || command.Is(option, untimed)) && (o.timed || o.untimed):
			err = command.Errorf("ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", untimed)
		case isTime && len(args) < 2:
			err = command.Error("ERR missing expire time")
		case isTime:
			o.deadline, err = parseDeadline(c, form, args[1])
			o.timed, args = true, args[2:]
		case command.Is(option, untimed):
			o.untimed, args = true, args[1:]
		case !setting || !command.Is(option, "FNX") && !command.Is(option, "FXX"):
			err = errUnknown(option)
		case o.fnx || o.fxx:
			err = command.Error("ERR Only one of FXX or FNX arguments can be specified")
		default:
			o.fnx, o.fxx, args = command.Is(option, "FNX"), command.Is(option, "FXX"), args[1:]
		}
	}
	if err == nil && o.fields.words == nil {
		err = errFieldsMissing
	}
	return o, err
}
