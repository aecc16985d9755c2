package queue

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage/table"
)

// submission is a QPUSH.
type submission struct {
	key, element, id []byte
	due              int64
	digest           []byte // of the token, if there is one
	windowEnd        int64
}

func parseSubmission(c *keyspace.Call) (s submission, err error) {
	s.key, s.element = c.Args[1], c.Args[2]
	timed := false
	for options := c.Args[3:]; len(options) > 0 && err == nil; {
		switch {
		case command.Is(options[0], "UNIQUE") && len(options) >= 3 && s.digest == nil:
			var window int64
			window, err = parseDuration(c, options[2])
			s.digest, s.windowEnd, options = digest(options[1]), c.After(window), options[3:]
		case len(options) >= 2 && !timed:
			s.due, err = c.ParseDue(options[0], options[1])
			timed, options = true, options[2:]
		default:
			err = command.ErrSyntax
		}
	}
	return s, err
}

// parseDuration reads the length of a lease or of a window.
func parseDuration(c *keyspace.Call, arg []byte) (int64, error) {
	ms, err := c.ParseDelay(arg)
	if err == nil && ms == 0 {
		return 0, command.ErrNotPositive
	}
	return ms, err
}

func qpush(c *keyspace.Call) error {
	s, err := parseSubmission(c)
	if err != nil {
		return err
	}
	l, err := keyspace.Edit[*list](c, s.key)
	if err != nil {
		return err
	}
	if s.digest != nil && l != nil && l.aside != nil && l.aside.tokens.has(s.digest, c.Now()) {
		c.Reply.Null()
		return nil
	}
	if err := l.admit(c, s.key, 1); err != nil {
		return err
	}
	if l != nil && s.due <= c.Now() {
		l.NeedToInsert(0)
	}
	s.id = keyspace.NewJobID()
	s.apply(c, l)
	switch {
	case s.digest != nil:
		c.Record(wordPush, s.key, s.element, pack(c.Scratch(), s.due, s.windowEnd), s.id, s.digest)
	case s.due > c.Now():
		c.Record(wordPush, s.key, s.element, pack(c.Scratch(), s.due), s.id)
	default:
		c.Record(wordLPush, s.key, s.element)
	}
	c.Reply.Bulk(s.id)
	return nil
}

func replayPush(c *keyspace.Call) error {
	times := unpack(c.Args[3])
	s := submission{key: c.Args[1], element: c.Args[2], due: times[0], windowEnd: times[1], id: c.Args[4]}
	if len(c.Args) > 5 {
		s.digest = c.Args[5]
	}
	l, err := keyspace.Edit[*list](c, s.key)
	if err == nil {
		s.apply(c, l)
	}
	return err
}

// apply takes the job in. l is nil for a new key.
func (s *submission) apply(c *keyspace.Call, l *list) {
	c.ChangedQuietly()
	c.CountIn(1)
	if l == nil {
		l = create(c, s.key)
	}
	if s.digest != nil {
		a := l.needAside()
		if a.tokens == nil {
			a.tokens = &tokens{table: table.New(c.Chunks())}
		}
		a.tokens.add(s.digest, s.windowEnd)
		c.DB.Expect(s.key, keyspace.List, a.tokens.nextPurge())
	}
	if s.due <= c.Now() {
		l.push(left, s.element)
		l.changed(c, s.key, left.pushEvent())
		return
	}
	l.delay(c, s.key, s.due, s.id, job{element: s.element})
	l.tally.Pushed++
	l.changed(c, s.key, "qdelay")
}

func (l *list) delay(c *keyspace.Call, key []byte, due int64, id []byte, j job) {
	setAside(c, &l.needAside().delayed, due, id, j)
	c.DB.Expect(key, keyspace.List, due)
}

func qcancel(c *keyspace.Call) error {
	key := c.Args[1]
	entry, found := c.DB.Edit(key)
	if !found {
		c.Reply.Flag(false)
		return nil
	}
	cancel := c.TypeOf(entry.Kind).Cancel
	if cancel == nil {
		return command.ErrWrongType
	}
	c.Reply.Flag(cancel(c, key, entry.Object, c.Args[2]))
	return nil
}

func cancel(c *keyspace.Call, key []byte, o keyspace.Object, id []byte) bool {
	l := o.(*list)
	if l.aside == nil || !l.aside.delayed.Cancel(id) {
		return false
	}
	l.changed(c, key, "qcancel")
	return true
}
