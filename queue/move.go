package queue

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// route says between which ends an element moves, from the first key's list to the second's.
type route struct{ from, to end }

var rightToLeft = route{right, left}

func parseRoute(c *keyspace.Call) (r route, err error) {
	if r.from, err = parseEnd(c.Args[3]); err == nil {
		r.to, err = parseEnd(c.Args[4])
	}
	return r, err
}

func lmove(c *keyspace.Call) error {
	r, err := parseRoute(c)
	if err != nil {
		return err
	}
	return r.move(c)
}

func blmove(c *keyspace.Call) error {
	r, err := parseRoute(c)
	if err != nil {
		return err
	}
	return r.blockingMove(c)
}

func (r route) move(c *keyspace.Call) error {
	moved, err := r.try(c)
	if err == nil && !moved {
		c.Reply.Null()
	}
	return err
}

func (r route) blockingMove(c *keyspace.Call) error {
	timeout, err := command.Seconds(c.Args[len(c.Args)-1], c.Now())
	if err != nil {
		return err
	}
	if !c.CanBlock {
		return r.move(c)
	}
	if moved, err := r.try(c); moved || err != nil {
		return err
	}
	return waitForList(c, c.Args[1:2], timeout)
}

func (r route) try(c *keyspace.Call) (moved bool, err error) {
	sourceKey, targetKey := c.Args[1], c.Args[2]
	source, err := editReady(c, sourceKey)
	if source == nil {
		return false, err
	}
	target, err := keyspace.Edit[*list](c, targetKey)
	if err == nil && target != source {
		err = target.admit(c, targetKey, 1)
	}
	if err != nil {
		return false, err
	}
	if target != nil {
		target.NeedToInsert(pick(r.to, 0, target.Len()))
	}
	element := source.peek(r.from)
	source.cut(r.from, 1)
	if target == nil {
		target = create(c, targetKey)
	}
	target.push(r.to, element)
	target.changed(c, targetKey, r.to.pushEvent())
	source.changed(c, sourceKey, r.from.popEvent())
	c.CountOut(1)
	c.Reply.Bulk(element)
	return true, nil
}
