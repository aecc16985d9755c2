package streams

import (
	"bytes"
	"math"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/policy"
)

// addition is the arguments of XADD.
type addition struct {
	mustExist bool
	trim      trim
	// producer is nil unless the add is idempotent, and iid is nil if the fields stand for it.
	producer, iid []byte

	id     idRequest
	entry  [][]byte // the ID as it was given, and the fields
	fields [][]byte
}

// idRequest is an ID of which a client may leave parts to the stream: "*", "ms-*" or "ms-seq".
type idRequest struct {
	ID
	hasMs, hasSeq bool
}

func xadd(c *keyspace.Call) error {
	var a addition
	if err := a.parse(c.Args[2:]); err != nil {
		return err
	}
	key := c.Args[1]
	s, err := Edit(c, key)
	if err != nil {
		return err
	}
	if s == nil && a.mustExist {
		c.Reply.Null()
		return nil
	}
	if a.producer != nil && a.iid == nil {
		a.iid = ContentID(a.fields)
	}

	var last ID
	if s != nil {
		if original, found := s.idempotence.find(a.producer, a.iid, c.Now()); found {
			s.idempotence.duplicates++
			c.ChangedQuietly()
			original.Reply(c.Reply)
			return nil
		}
		last = s.last
	}
	id, err := a.id.after(last, c.Now())
	if p := c.Policy(key); p.MaxLen != 0 && err == nil {
		err = a.fit(c, p, s)
	}
	if err != nil {
		return err
	}
	if s != nil && a.trim.wanted() {
		a.trim.needAfterAdd(s)
	}
	a.apply(c, key, s, id)
	id.Reply(c.Reply)
	return nil
}

// fit refuses an add that would leave the stream beyond MAX-LEN. One that trims it to within the limit
// by itself may go ahead, and then trims exactly.
func (a *addition) fit(c *keyspace.Call, p *policy.Policy, s *Stream) error {
	err := c.CheckLength(c.Args[1], s.held()+1)
	if t := &a.trim; err != nil && t.byLength && t.policy != Acked && t.maxLen <= p.MaxLen-int64(s.Delayed()) {
		t.approximate, t.limit, err = false, 0, nil
	}
	return err
}

// apply adds the entry to s, which may be nil. A new stream and trimming depend on the settings; then
// the journal gets each step as a command of its own.
func (a *addition) apply(c *keyspace.Call, key []byte, s *Stream, id ID) {
	stepwise := s == nil || a.trim.wanted()
	if stepwise {
		var few [8][]byte
		s = recordOrCreate(c, key, s, append(append(few[:0], c.Args[0], key), a.entry...))
	}
	s.addAt(c, key, id, a.fields)
	c.CountIn(1)
	if a.producer != nil {
		s.remember(receipt{a.producer, a.iid, id}, c.Now())
		if stepwise {
			c.Record([]byte("XIDMPRECORD"), key, a.producer, a.iid, id.Text())
		}
	}
	if a.trim.wanted() {
		a.trim.apply(c, key, s)
	}
}

func (a *addition) parse(args [][]byte) error {
	for len(args) > 0 && string(args[0]) != "*" {
		used, err := a.parseOption(args)
		if err != nil {
			return err
		}
		if used == 0 {
			if a.id, err = parseIDRequest(args[0]); err != nil {
				return err
			}
			if a.producer != nil {
				return command.Error("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs")
			}
			break
		}
		args = args[used:]
	}
	if err := a.trim.check(); err != nil {
		return err
	}
	if len(args) < 3 || len(args)%2 == 0 {
		return command.ErrArity("xadd")
	}
	if a.id.hasSeq && a.id.IsZero() {
		return command.Error("ERR The ID specified in XADD must be greater than 0-0")
	}
	a.entry, a.fields = args, args[1:]
	return nil
}

// parseOption returns the number of arguments that the option at the start takes, or 0 if it is none.
func (a *addition) parseOption(args [][]byte) (used int, err error) {
	switch {
	case command.Is(args[0], "NOMKSTREAM"):
		a.mustExist = true
		return 1, nil
	case command.Is(args[0], "IDMPAUTO") && len(args) > 1:
		return 2, a.setProducer("IDMPAUTO", args[1])
	case command.Is(args[0], "IDMP") && len(args) > 2:
		a.iid = args[2]
		if err = a.setProducer("IDMP", args[1]); err == nil && len(a.iid) == 0 {
			err = command.Error("ERR syntax error, IDMP requires a non-empty idempotent ID")
		}
		return 3, err
	}
	return a.trim.parseOption(args)
}

func (a *addition) setProducer(option string, producer []byte) error {
	switch {
	case a.producer != nil:
		return command.Error("ERR syntax error, IDMP/IDMPAUTO specified multiple times")
	case len(producer) == 0:
		return command.Errorf("ERR syntax error, %s requires a non-empty producer ID", option)
	}
	a.producer = producer
	return nil
}

func parseIDRequest(arg []byte) (idRequest, error) {
	ms, anySeq := bytes.CutSuffix(arg, []byte("-*"))
	if anySeq && bytes.Contains(ms, []byte("-")) {
		return idRequest{}, ErrInvalidID
	}
	id, err := ParseID(ms)
	return idRequest{ID: id, hasMs: true, hasSeq: !anySeq}, err
}

// after returns the ID for an entry that follows last. A clock that went back cannot make it smaller.
func (r idRequest) after(last ID, now int64) (ID, error) {
	if last == MaxID {
		return ID{}, command.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	}
	id := r.ID
	switch {
	case !r.hasMs && last.Ms < uint64(now):
		id = ID{Ms: uint64(now)}
	case !r.hasMs, !r.hasSeq && id.Ms == last.Ms && last.Seq < math.MaxUint64:
		id = last.Next()
	}
	if !last.Less(id) {
		return ID{}, command.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	}
	return id, nil
}
