package hashes

import (
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/internal/dictionary"
)

// What the commands for deadlines answer about each field.
const (
	noField    = -2
	noDeadline = -1
	skipped    = 0
	done       = 1
	removed    = 2
)

// retiming gives fields one deadline. If that has come already, it deletes them instead.
type retiming struct {
	deadline int64
	past     bool
	about    keyspace.Subkeys
}

func retime(c *keyspace.Call, deadline int64) retiming {
	return retiming{deadline: deadline, past: deadline <= c.Now(), about: c.Subkeys()}
}

// apply takes a field that is there.
func (r *retiming) apply(h *dictionary.Dict, name []byte) (outcome int) {
	r.about.Add(name)
	if r.past {
		h.Delete(name)
		return removed
	}
	h.SetDeadline(name, r.deadline)
	return done
}

func (r *retiming) finish(c *keyspace.Call, h *dictionary.Dict) {
	if r.past {
		changed(c, h, "hdel", r.about)
	} else {
		changed(c, h, "hexpire", r.about)
	}
}

// hexpire returns HEXPIRE or a sibling.
func hexpire(form keyspace.TimeForm) func(*keyspace.Call) error {
	return func(c *keyspace.Call) error {
		deadline, err := parseDeadline(c, form, c.Args[2])
		if err != nil {
			return keyFirst(c, edit, err)
		}
		f, when, err := parseExpireOptions(c, c.Args[3:])
		if err != nil {
			return keyFirst(c, edit, err)
		}
		h, err := edit(c, c.Args[1], f)
		if err != nil {
			return err
		}
		r := retime(c, deadline)
		c.Reply.Array(f.len())
		for name := range f.all {
			switch _, old, found := h.Get(name); {
			case !found:
				c.Reply.Int(noField)
			case !when.Allow(old, deadline):
				c.Reply.Int(skipped)
			default:
				c.Reply.Int(r.apply(&h, name))
			}
		}
		r.finish(c, &h)
		return nil
	}
}

// httl returns HTTL or a sibling.
func httl(form keyspace.TimeForm) func(*keyspace.Call) error {
	return func(c *keyspace.Call) error {
		h, f, err := openFields(c, read)
		if err != nil {
			return err
		}
		var base int64
		if form.Relative {
			base = c.Now()
		}
		c.Reply.Array(f.len())
		for name := range f.all {
			switch _, deadline, found := h.Get(name); {
			case !found:
				c.Reply.Int(noField)
			case deadline == 0:
				c.Reply.Int(noDeadline)
			default:
				c.Reply.Int64((deadline - base + form.Unit - 1) / form.Unit)
			}
		}
		return nil
	}
}

func hpersist(c *keyspace.Call) error {
	h, f, err := openFields(c, edit)
	if err != nil {
		return err
	}
	persisted := c.Subkeys()
	c.Reply.Array(f.len())
	for name := range f.all {
		switch _, deadline, found := h.Get(name); {
		case !found:
			c.Reply.Int(noField)
		case deadline == 0:
			c.Reply.Int(noDeadline)
		default:
			h.SetDeadline(name, 0)
			persisted.Add(name)
			c.Reply.Int(done)
		}
	}
	changed(c, &h, "hpersist", persisted)
	return nil
}

func hgetex(c *keyspace.Call) error {
	o, err := parseAccessOptions(c, false)
	if err != nil {
		return keyFirst(c, edit, err)
	}
	h, err := edit(c, c.Args[1], o.fields)
	if err != nil {
		return err
	}
	r, persisted := retime(c, o.deadline), c.Subkeys()
	c.Reply.Array(o.fields.len())
	for name := range o.fields.all {
		switch deadline, found := replyValue(c, &h, name); {
		case o.timed && found:
			r.apply(&h, name)
		case o.untimed && deadline != 0:
			h.SetDeadline(name, 0)
			persisted.Add(name)
		}
	}
	r.finish(c, &h)
	changed(c, &h, "hpersist", persisted)
	return nil
}

func hsetex(c *keyspace.Call) error {
	o, err := parseAccessOptions(c, true)
	if err != nil {
		return err
	}
	h, err := edit(c, c.Args[1], o.fields)
	if err != nil {
		return err
	}
	if o.fnx || o.fxx {
		for name := range o.fields.all {
			if h.Has(name) != o.fxx {
				c.Reply.Flag(false)
				return nil
			}
		}
	}
	r := retime(c, o.deadline)
	for name, value := range o.fields.all {
		if o.untimed {
			_, o.deadline, _ = h.Get(name)
		}
		h.Put(name, value, o.deadline)
	}
	r.about = o.fields.subkeys(c)
	changed(c, &h, "hset", r.about)
	if o.timed {
		if r.past {
			for name := range o.fields.all {
				h.Delete(name)
			}
		}
		r.finish(c, &h)
	}
	c.Reply.Flag(true)
	return nil
}
