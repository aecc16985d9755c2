package streams

import (
	"iter"
	"strconv"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/storage/schedule"
)

// A delayed entry waits in a schedule, as an Entry without its ID. It gets one when it is due.

// SliceBytes ends a slice of timed work that has moved so much.
const SliceBytes = 256 << 10

// Delayed is the number of entries that are not due yet.
func (s *Stream) Delayed() int {
	if s.extras == nil {
		return 0
	}
	return s.extras.delayed.Len()
}

// NextDue is when the first of them is, or 0.
func (s *Stream) NextDue() int64 {
	if s.extras == nil {
		return 0
	}
	return s.extras.delayed.Next()
}

func xdelay(c *keyspace.Call) error {
	key, fields := c.Args[1], c.Args[4:]
	if len(fields)%2 != 0 {
		return command.ErrArity("xdelay")
	}
	due, err := c.ParseDue(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	job := keyspace.NewJobID()
	if due <= c.Now() {
		_, err = Append(c, key, fields, true)
	} else {
		var few [16][]byte
		var digits [20]byte
		err = delay(c, append(append(few[:0], []byte(recordDelay), key, strconv.AppendInt(digits[:0], due, 10), job), fields...))
	}
	if err == nil {
		c.CountIn(1)
		c.Reply.Bulk(job)
	}
	return err
}

// delay does what the words of a recordDelay say, and records them.
func delay(c *keyspace.Call, words [][]byte) error {
	key, job, fields := words[1], words[3], words[4:]
	due, err := command.Int(words[2])
	if err != nil {
		return err
	}
	s, _, err := editToAdd(c, key, true)
	if err != nil {
		return err
	}
	s = recordOrCreate(c, key, s, words)
	c.Changed(key, config.EventStream, "xdelay")
	x := s.extended()
	if x.delayed == nil {
		x.delayed = schedule.New(s.chunks)
	}
	sooner := x.delayed.Len() == 0 || due < x.delayed.Next()
	x.delayed.Add(due, job, appendFields(c.Scratch(), fields))
	if sooner {
		Expect(c, key, due)
	}
	return nil
}

// Cancel implements keyspace.Queueing.
func Cancel(c *keyspace.Call, key []byte, o keyspace.Object, job []byte) bool {
	s := o.(*Stream)
	withdrawn := s.Delayed() > 0 && s.extras.delayed.Cancel(job)
	if withdrawn {
		c.Changed(key, config.EventStream, "qcancel")
	}
	return withdrawn
}

// dueAlarm is when the next delayed entry can be added, or 0. In a stream that has used up its IDs, they
// wait for XSETID.
func (s *Stream) dueAlarm() int64 {
	if s.last == MaxID {
		return 0
	}
	return s.NextDue()
}

// nextSlice loads the delayed entries that the next AddDue adds, and counts them.
func (s *Stream) nextSlice(now int64) (count int) {
	const most = 256
	if at := s.dueAlarm(); at == 0 || at > now {
		return 0
	}
	size := 0
	s.extras.delayed.NeedDue(now, func(body []byte) bool {
		count, size = count+1, size+len(body)
		return count < most && size < SliceBytes
	})
	return count
}

// AddDue adds a slice of the delayed entries that are due.
func (s *Stream) AddDue(c *keyspace.Call, key []byte) {
	count := 0
	var fields [][]byte
	for slice := s.nextSlice(c.Now()); count < slice && s.last != MaxID; count++ {
		fields = s.addNextDelayed(c, key, fields[:0])
	}
	if count > 0 {
		c.Record([]byte(recordDue), key, strconv.AppendInt(nil, int64(count), 10))
	}
}

// addNextDelayed returns the entry's fields, appended to room.
func (s *Stream) addNextDelayed(c *keyspace.Call, key []byte, room [][]byte) [][]byte {
	id, _ := s.nextID(c.Now()) // AddDue has seen that there is one
	fields := cutFields(room, s.extras.delayed.Pop().Body)
	s.addAt(c, key, id, fields)
	return fields
}

// Aside implements keyspace.Queueing.
func Aside(o keyspace.Object) keyspace.Aside { return keyspace.Aside{Delayed: o.(*Stream).Delayed()} }

// Jobs implements keyspace.Queueing.
func Jobs(o keyspace.Object, from keyspace.JobPlace) iter.Seq[keyspace.Job] {
	s := o.(*Stream)
	return func(yield func(keyspace.Job) bool) {
		if s.Delayed() == 0 || from.State > keyspace.Delayed {
			return
		}
		var start schedule.Place
		if from.State == keyspace.Delayed {
			start = from.Place
		}
		var fields [][]byte
		for item := range s.extras.delayed.From(start) {
			fields = cutFields(fields[:0], item.Body)
			if !yield(keyspace.Job{Place: keyspace.JobPlace{State: keyspace.Delayed, Place: item.Place}, ID: item.ID, Due: item.Due, Fields: fields}) {
				return
			}
		}
	}
}
