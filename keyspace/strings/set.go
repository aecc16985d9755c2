package strings

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

// condition is when SET takes effect, named as its option is.
type condition string

const (
	ifMissing       condition = "NX"
	ifExists        condition = "XX"
	ifEqual         condition = "IFEQ"
	ifNotEqual      condition = "IFNE"
	ifDigestEqual   condition = "IFDEQ"
	ifDigestDiffers condition = "IFDNE"
)

var (
	conditions = []condition{ifMissing, ifExists, ifEqual, ifNotEqual, ifDigestEqual, ifDigestDiffers}
	timeForms  = []struct {
		option string
		form   keyspace.TimeForm
	}{{"EX", keyspace.EX}, {"PX", keyspace.PX}, {"EXAT", keyspace.EXAT}, {"PXAT", keyspace.PXAT}}
)

func (when condition) compares() bool { return len(when) > len(ifMissing) }

// holds tests the condition on a key's entry.
func (when condition) holds(entry keyspace.Entry, found bool, operand []byte) (bool, error) {
	if !when.compares() {
		return when == "" || found == (when == ifExists), nil
	}
	wantsEqual := when == ifEqual || when == ifDigestEqual
	value, err := valueOf(entry)
	switch {
	case err != nil || !found:
		return !wantsEqual, err
	case when == ifEqual || when == ifNotEqual:
		return bytes.Equal(value, operand) == wantsEqual, nil
	case len(operand) != 16:
		return false, command.Error("ERR must be exactly 16 hexadecimal characters")
	}
	return bytes.EqualFold(fmt.Appendf(nil, "%016x", xxh3.Hash(value)), operand) == wantsEqual, nil
}

type setOptions struct {
	when    condition
	operand []byte
	get     bool

	keepTTL bool
	form    keyspace.TimeForm
	amount  []byte
}

// parse takes the next option, and returns how many words it has, or 0 if it is not allowed here.
func (o *setOptions) parse(words [][]byte) int {
	switch {
	case command.Is(words[0], "GET"):
		o.get = true
		return 1
	case command.Is(words[0], "KEEPTTL") && o.amount == nil:
		o.keepTTL = true
		return 1
	}
	for _, t := range timeForms {
		if command.Is(words[0], t.option) && len(words) > 1 && !o.keepTTL && (o.amount == nil || o.form == t.form) {
			o.form, o.amount = t.form, words[1]
			return 2
		}
	}
	for _, when := range conditions {
		switch {
		case !command.Is(words[0], string(when)) || o.when != "" && o.when != when:
		case !when.compares():
			o.when = when
			return 1
		case len(words) > 1:
			o.when, o.operand = when, words[1]
			return 2
		}
	}
	return 0
}

// deadline returns the deadline that the options give, or 0.
func (o *setOptions) deadline(c *keyspace.Call) (int64, error) {
	if o.amount == nil {
		return 0, nil
	}
	amount, err := command.Int(o.amount)
	if err != nil {
		return 0, err
	}
	if amount <= 0 {
		return 0, keyspace.ErrExpireTime(c)
	}
	return o.form.Deadline(c, amount)
}

func set(c *keyspace.Call) error {
	var o setOptions
	for words := c.Args[3:]; len(words) > 0; {
		used := o.parse(words)
		if used == 0 {
			return command.ErrSyntax
		}
		words = words[used:]
	}
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}

	key := c.Args[1]
	var old keyspace.Entry
	var found bool
	if o.get {
		old, found = c.DB.Read(key)
	} else if len(c.Args) > 3 {
		old, found = c.DB.Peek(key)
	}
	oldValue, err := valueOf(old)
	if err != nil && o.get {
		return err
	}
	allowed, err := o.when.holds(old, found, o.operand)
	switch {
	case err != nil:
		return err
	case o.get:
		replyValue(c, oldValue, found)
	case allowed:
		c.Reply.OK()
	default:
		c.Reply.Null()
	}

	switch {
	case !allowed:
	case o.keepTTL:
		overwrite(c, key, c.Args[2], old.Deadline)
	case deadline == 0:
		overwrite(c, key, c.Args[2], 0)
	case deadline > c.Now():
		overwrite(c, key, c.Args[2], deadline)
		c.DB.Notify(key, config.EventGeneric, "expire")
	case found:
		c.Remove(key)
	}
	return nil
}

func overwrite(c *keyspace.Call, key, value []byte, deadline int64) {
	c.DB.Overwrite(key, newEntry(value, deadline))
	c.Changed(key, config.EventString, "set")
}
