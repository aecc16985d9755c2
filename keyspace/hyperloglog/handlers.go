package hyperloglog

import (
	"encoding/binary"

	"example.org/broker/keyspace"
	"example.org/broker/keyspace/strings"
)

func pfAdd(c *keyspace.Call) error {
	var u update
	if err := u.begin(c); err != nil {
		return err
	}
	for _, element := range c.Args[2:] {
		if err := u.raise(place(element)); err != nil {
			return err
		}
	}
	changed := u.changed || !u.stored.Found
	if changed {
		u.commit()
	}
	c.Reply.Flag(changed)
	return nil
}

func pfMerge(c *keyspace.Call) error {
	var union dense
	anyDense, err := union.mergeKeys(c)
	if err != nil {
		return err
	}
	var u update
	if err := u.begin(c); err != nil {
		return err
	}
	if anyDense {
		u.setDense(&union)
	} else if err := u.raiseAll(&union); err != nil {
		return err
	}
	u.commit()
	c.Reply.OK()
	return nil
}

// mergeKeys merges the sketches at all of the command's keys. It must begin empty.
func (d *dense) mergeKeys(c *keyspace.Call) (anyDense bool, err error) {
	for i, key := range c.Args[1:] {
		s, err := read(c, key)
		switch {
		case err != nil:
		case i == 0 && s.isDense():
			copy(d[:], s.dense()[:])
		default:
			err = d.merge(s)
		}
		if err != nil {
			return false, err
		}
		anyDense = anyDense || s.isDense()
	}
	return anyDense, nil
}

func read(c *keyspace.Call, key []byte) (sketch, error) {
	v, err := strings.Read(c, key)
	if err != nil {
		return nil, err
	}
	return sketchOf(&v)
}

func pfCount(c *keyspace.Call) error {
	if len(c.Args) > 2 {
		return countUnion(c)
	}
	key := c.Args[1]
	s, err := read(c, key)
	if err != nil {
		return err
	}
	estimate, fresh := s.lastEstimate()
	if !fresh {
		h, err := s.histogram()
		if err != nil {
			return err
		}
		estimate = h.estimate()
		remember(c, key, estimate)
	}
	c.Reply.Int64(estimate)
	return nil
}

// remember writes an estimate into its sketch. GET can see that, so it is a change, though without an event.
// A follower waits for its leader to make it.
func remember(c *keyspace.Call, key []byte, estimate int64) {
	if c.DB.Paused() && !c.Replaying() {
		return
	}
	var field [8]byte
	binary.LittleEndian.PutUint64(field[:], uint64(estimate))
	e, _ := strings.Edit(c, key) // its type was checked
	e.WriteAt(field[:], estimateAt)
	c.Changed(key, 0, "")
}

func countUnion(c *keyspace.Call) error {
	var union dense
	if _, err := union.mergeKeys(c); err != nil {
		return err
	}
	h := union.histogram()
	c.Reply.Int64(h.estimate())
	return nil
}
