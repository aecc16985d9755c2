package keyspace

import (
	"iter"
	"math"

	"github.com/nats-io/nuid"

	"example.org/broker/internal/command"
	"example.org/broker/storage/schedule"
)

// Queueing is the part of a Type that only lists and streams have. Any of its fields may be nil.
type Queueing struct {
	// Info answers QINFO with a map. It is polled for thousands of keys, so it must be quick.
	Info func(c *Call, key []byte, o Object)
	// Cancel does QCANCEL on an object that was looked up for editing. It calls Changed, and does not reply.
	Cancel func(c *Call, key []byte, o Object, id []byte) (withdrawn bool)
	// Redrive does QREDRIVE: it sends up to limit of a key's dead letters back, and does not reply. It is
	// chosen by the key's type or, if there is no such key, by that of its dead-letter key. 0 says that
	// there are none, so while it has yet to find the first it yields, where it can.
	Redrive func(c *Call, key []byte, limit int) (sent int, err error)
	// Admit returns an error if a policy forbids that this whole value be put at a key. See Call.Admit.
	Admit func(c *Call, key []byte, o Object) error
	// Drained reports whether an object has nothing for any client that waits for it.
	Drained func(Object) bool

	// Aside counts what an object holds besides its items, in constant time. Jobs yields those of them that
	// are jobs, in order of their places and from the given one on, each valid until the next.
	Aside func(Object) Aside
	Jobs  func(o Object, from JobPlace) iter.Seq[Job]
}

// One Queueing.Redrive ends early once it has sent back so many bytes, or passed over so many letters of others.
const (
	RedriveBytes = 4 << 20
	RedriveLooks = 4096
)

// Yield ends a handler that has no answer yet, and has it run again once other clients have had their turn.
func (c *Call) Yield(key []byte) error {
	return c.Block(Wait{Keys: [][]byte{key}, OrLoss: true, Everyone: true, RetryAt: c.Now(), Yields: true})
}

// Aside is what a value holds that Redis has no form for. A list that has some may have no items.
type Aside struct {
	Leased, Delayed, Dead int // jobs in each JobState
	Tokens                int // of QPUSH UNIQUE
	// Noted says that some items have a delivery count, or the name of the key whose dead letters they are.
	Noted bool
}

// Jobs is the number of jobs in all states.
func (a Aside) Jobs() int { return a.Leased + a.Delayed + a.Dead }

// AsideOf is the Aside of a value of the type.
func (t *Type) AsideOf(entry Entry) Aside {
	if t.Aside == nil || entry.Object == nil {
		return Aside{}
	}
	return t.Aside(entry.Object)
}

// JobState says why a job is not among its key's items.
type JobState uint8

// The states, in the order in which Queueing.Jobs yields them.
const (
	Leased JobState = iota
	Delayed
	Dead // but its dead-letter key cannot take it
)

func (s JobState) String() string { return [...]string{"leased", "delayed", "dead"}[s] }

// JobPlace orders a key's jobs. The zero value is before all of them.
type JobPlace struct {
	State JobState
	schedule.Place
}

// Job is a list's element or a stream's entry that is set aside.
type Job struct {
	Place JobPlace
	// ID is a receipt, or what QCANCEL takes, or nil.
	ID []byte
	// Due is the Unix time in milliseconds at which the lease or the delay is over, or 0.
	Due        int64
	Deliveries int
	// A list's job has an Element, and a stream's has Fields, each followed by its value.
	Element []byte
	Fields  [][]byte
}

// NewJobID returns an ID for a schedule. A command that calls it must record the result.
func NewJobID() []byte { return []byte(nuid.Next()) }

// Admit must precede putting a whole value at a key, as RENAME and RESTORE do.
func (c *Call) Admit(key []byte, entry Entry) error {
	if admit := c.TypeOf(entry.Kind).Admit; admit != nil && entry.Object != nil {
		return admit(c, key, entry.Object)
	}
	return nil
}

// CheckLength returns an error if the policy for a key does not let it grow to a length.
func (c *Call) CheckLength(key []byte, length int) error {
	if p := c.Policy(key); !p.Admits(length) && c.Leading() {
		return command.Errorf("FULL the key would exceed its MAX-LEN of %d", p.MaxLen)
	}
	return nil
}

// ReplyDead writes the two fields of QINFO that count the dead letters of a key, of which so many are stuck
// there. The length of the dead-letter key is only for those who may read that.
func (c *Call) ReplyDead(key []byte, kind Kind, stuck int) {
	deadKey := c.Policy(key).DeadLetterKey(key)
	c.Reply.String("dead")
	if c.Authorize != nil && c.Authorize(deadKey, false) != nil {
		c.Reply.Null()
	} else if entry, found := c.DB.Peek(deadKey); found && entry.Kind == kind {
		c.Reply.Int(stuck + c.TypeOf(kind).Len(entry))
	} else {
		c.Reply.Int(stuck)
	}
	c.Reply.String("dead-stuck")
	c.Reply.Int(stuck)
}

// MaxTime is the latest time that a job can be due at, in Unix milliseconds. Lua and JavaScript still
// hold it exactly.
const MaxTime = 1<<53 - 1

const errTime command.Error = "ERR time is negative or too far away"

// After returns the first time by which so many milliseconds have certainly passed. Some of the present
// millisecond is already over, so that does not count.
func (c *Call) After(milliseconds int64) int64 {
	if milliseconds == 0 {
		return c.Now()
	}
	return min(c.Now()+min(milliseconds, math.MaxInt64/2)+1, MaxTime)
}

// ParseDelay reads a number of milliseconds from now.
func (c *Call) ParseDelay(arg []byte) (int64, error) { return parseTime(arg, MaxTime-c.Now()) }

// ParseDue reads "DELAY ms" or "AT unix-ms", and returns the Unix time in milliseconds. What is due no
// later than Now must not wait.
func (c *Call) ParseDue(option, value []byte) (int64, error) {
	switch {
	case command.Is(option, "AT"):
		return parseTime(value, MaxTime)
	case command.Is(option, "DELAY"):
		delay, err := c.ParseDelay(value)
		return c.After(delay), err
	}
	return 0, command.ErrSyntax
}

func parseTime(arg []byte, most int64) (int64, error) {
	ms, err := command.Int(arg)
	if err == nil && (ms < 0 || ms > most) {
		return 0, errTime
	}
	return ms, err
}
