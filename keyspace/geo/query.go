package geo

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/sortedsets"
)

// query is what a search asks for.
type query struct {
	set sortedsets.Set
	shape
	unit float64 // of the distances in the result, in metres

	order int   // 1 for the nearest first, -1 for the farthest first, 0 for as they are found
	count int64 // 0 for all
	any   bool  // the first count that are found will do

	withDistance, withHash, withPoint bool

	storing, storeDistance bool
	destination            []byte

	// Which of GEOSEARCH's alternatives were given.
	fromMember, fromPoint, byRadius bool
}

// dialect is the options that a command has beyond those of all searches.
type dialect uint8

const (
	radiusReadOnly dialect = iota // none
	radiusStoring                 // STORE key, STOREDIST key
	searchReadOnly                // FROM…, BY…
	searchStoring                 // FROM…, BY…, STOREDIST
)

// aroundPoint is GEORADIUS and its read-only form.
func (d dialect) aroundPoint(c *keyspace.Call) (err error) {
	var q query
	if q.set, err = sortedsets.Read(c, c.Args[1]); err != nil {
		return err
	}
	if q.center, err = parsePoint(c.Args[2:]); err != nil {
		return err
	}
	if err := q.parseRadius(c.Args[4:]); err != nil {
		return err
	}
	return q.finish(c, d, c.Args[6:])
}

// aroundMember is GEORADIUSBYMEMBER and its read-only form.
func (d dialect) aroundMember(c *keyspace.Call) (err error) {
	var q query
	if q.set, err = sortedsets.Read(c, c.Args[1]); err != nil {
		return err
	}
	if err := q.centerOn(c.Args[2]); err != nil {
		return err
	}
	if err := q.parseRadius(c.Args[3:]); err != nil && q.set.Len() > 0 {
		return err
	}
	return q.finish(c, d, c.Args[5:])
}

// search is GEOSEARCH and GEOSEARCHSTORE.
func (d dialect) search(c *keyspace.Call) (err error) {
	q, args := query{}, c.Args[1:]
	if d == searchStoring {
		q.storing, q.destination, args = true, args[0], args[1:]
	}
	if q.set, err = sortedsets.Read(c, args[0]); err != nil {
		return err
	}
	return q.finish(c, d, args[1:])
}

// finish reads the options and runs the query.
func (q *query) finish(c *keyspace.Call, d dialect, options [][]byte) error {
	for len(options) > 0 {
		used, err := q.parseOption(d, options[0], options[1:])
		if err != nil {
			return err
		}
		options = options[1+used:]
	}
	name, event := "STORE option in GEORADIUS", "georadiusstore"
	if d == searchStoring {
		name, event = "GEOSEARCHSTORE", "geosearchstore"
	}
	switch {
	case q.storing && q.extras() > 0:
		return command.Errorf("ERR %s is not compatible with WITHDIST, WITHHASH and WITHCOORD options", name)
	case d >= searchReadOnly && !q.fromMember && !q.fromPoint:
		return command.Errorf("ERR exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.Args[0])
	case d >= searchReadOnly && !q.byRadius && !q.box:
		return command.Errorf("ERR exactly one of BYRADIUS and BYBOX can be specified for %s", c.Args[0])
	case q.any && q.count == 0:
		return command.Error("ERR the ANY argument requires COUNT argument")
	case q.storing:
		q.store(c, event)
	default:
		q.answer(c.Reply)
	}
	return nil
}

// parseOption returns how many of the values belong to the option.
func (q *query) parseOption(d dialect, option []byte, values [][]byte) (used int, err error) {
	is := func(keyword string, needs int) bool {
		used = needs
		return len(values) >= needs && command.Is(option, keyword)
	}
	switch {
	case is("WITHDIST", 0):
		q.withDistance = true
	case is("WITHHASH", 0):
		q.withHash = true
	case is("WITHCOORD", 0):
		q.withPoint = true
	case is("ANY", 0):
		q.any = true
	case is("ASC", 0):
		q.order = 1
	case is("DESC", 0):
		q.order = -1
	case is("COUNT", 1):
		if q.count, err = command.Int(values[0]); err == nil && q.count <= 0 {
			err = command.Error("ERR COUNT must be > 0")
		}
	case d == radiusStoring && (is("STORE", 1) || is("STOREDIST", 1)):
		q.storing, q.destination, q.storeDistance = true, values[0], command.Is(option, "STOREDIST")
	case d == searchStoring && is("STOREDIST", 0):
		q.storeDistance = true
	case d < searchReadOnly:
		err = command.ErrSyntax
	case is("FROMMEMBER", 1) && !q.fromPoint:
		q.fromMember, err = true, q.centerOn(values[0])
	case is("FROMLONLAT", 2) && !q.fromMember:
		q.fromPoint = true
		q.center, err = parsePoint(values)
	case is("BYRADIUS", 2) && !q.box:
		q.byRadius, err = true, q.parseRadius(values)
	case is("BYBOX", 3) && !q.byRadius:
		q.box, err = true, q.parseBox(values)
	default:
		err = command.ErrSyntax
	}
	return used, err
}

// centerOn lets a missing key pass, so that its search finds nothing.
func (q *query) centerOn(member []byte) error {
	score, found := q.set.Score(member)
	if !found && q.set.Len() > 0 {
		return command.Error("ERR could not decode requested zset member")
	}
	q.center = pointOf(score)
	return nil
}

// parseRadius reads "radius unit".
func (q *query) parseRadius(args [][]byte) (err error) {
	radius, ok := resp.ParseFloat(args[0])
	switch {
	case !ok:
		return command.Error("ERR need numeric radius")
	case radius < 0:
		return command.Error("ERR radius cannot be negative")
	}
	q.unit, err = parseUnit(args[1])
	q.halfWidth, q.halfHeight = radius*q.unit, radius*q.unit
	return err
}

// parseBox reads "width height unit".
func (q *query) parseBox(args [][]byte) (err error) {
	width, hasWidth := resp.ParseFloat(args[0])
	height, hasHeight := resp.ParseFloat(args[1])
	switch {
	case !hasWidth:
		return command.Error("ERR need numeric width")
	case !hasHeight:
		return command.Error("ERR need numeric height")
	case width < 0 || height < 0:
		return command.Error("ERR height or width cannot be negative")
	}
	q.unit, err = parseUnit(args[2])
	q.halfWidth, q.halfHeight = width/2*q.unit, height/2*q.unit
	return err
}
