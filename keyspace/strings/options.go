package strings

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// accepts is a set of the options that SET shares with its relatives. All of them take a deadline.
type accepts uint8

const (
	acceptsExistence accepts = 1 << iota
	acceptsComparison
	acceptsGet
	acceptsKeepTTL
	acceptsPersist

	acceptedBySet = acceptsExistence | acceptsComparison | acceptsGet | acceptsKeepTTL
)

type options struct {
	nx, xx     bool
	comparison comparison
	get        bool
	expiry     expiry
}

// parse follows Redis: an option may be repeated, and NX or XX may follow a comparison but not precede it.
func (o *options) parse(words [][]byte, allowed accepts) error {
	for len(words) > 0 {
		word, used := words[0], 1
		switch {
		case allowed&acceptsExistence != 0 && command.Is(word, "NX") && !o.xx:
			o.nx = true
		case allowed&acceptsExistence != 0 && command.Is(word, "XX") && !o.nx:
			o.xx = true
		case allowed&acceptsGet != 0 && command.Is(word, "GET"):
			o.get = true
		case allowed&acceptsKeepTTL != 0 && command.Is(word, "KEEPTTL") && !o.expiry.timed():
			o.expiry.keep = true
		case allowed&acceptsPersist != 0 && command.Is(word, "PERSIST") && !o.expiry.timed():
			o.expiry.persist = true
		case o.expiry.take(words),
			allowed&acceptsComparison != 0 && !o.nx && !o.xx && o.comparison.take(words):
			used = 2
		default:
			return command.ErrSyntax
		}
		words = words[used:]
	}
	return nil
}

// forbid reports whether NX or XX rules out writing to a key.
func (o *options) forbid(found bool) bool { return o.nx && found || o.xx && !found }

// expiry is what a command's options say about the key's deadline.
type expiry struct {
	keep, persist bool
	form          keyspace.TimeForm
	amount        []byte
}

func (e *expiry) timed() bool { return e.form.Unit != 0 }

// take reports whether the words begin with a deadline that agrees with the options so far.
func (e *expiry) take(words [][]byte) bool {
	if len(words) < 2 || e.keep || e.persist {
		return false
	}
	form, ok := keyspace.ParseTimeForm(words[0])
	if ok = ok && (!e.timed() || e.form == form); ok {
		e.form, e.amount = form, words[1]
	}
	return ok
}

// deadline returns the deadline that was given, or 0.
func (e *expiry) deadline(c *keyspace.Call) (int64, error) {
	if !e.timed() {
		return 0, nil
	}
	amount, err := command.Int(e.amount)
	if err != nil {
		return 0, err
	}
	if amount <= 0 {
		return 0, keyspace.ErrExpireTime(c)
	}
	return e.form.Deadline(c, amount)
}

// elapsed reports whether a deadline that was just given, or 0 for none, has already come.
func elapsed(c *keyspace.Call, deadline int64) bool { return deadline != 0 && deadline <= c.Now() }
