package queue

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
	"example.org/broker/storage/schedule"
)

// A page of QPENDING has defaultPage jobs unless COUNT says otherwise. It ends early at maxPage jobs, or
// after pageBytes of them.
const (
	defaultPage = 100
	maxPage     = 1000
	pageBytes   = 1 << 20
)

const cursorFormat = "%d-%d-%d"

// page is a QPENDING.
type page struct {
	from  keyspace.JobPlace
	last  keyspace.JobState
	count int64
}

func parsePage(options [][]byte) (p page, err error) {
	p = page{last: keyspace.Dead, count: defaultPage}
	first := keyspace.Leased
	for state := keyspace.Leased; state <= keyspace.Dead && len(options) > 0; state++ {
		if command.Is(options[0], strings.ToUpper(state.String())) {
			first, p.last, options = state, state, options[1:]
			break
		}
	}
	for ; len(options) > 0 && err == nil; options = options[2:] {
		switch {
		case len(options) < 2:
			return p, command.ErrSyntax
		case command.Is(options[0], "CURSOR"):
			p.from, err = parseCursor(string(options[1]))
		default:
			p.count, err = parseCount(options[:2], defaultPage)
		}
	}
	if p.from.State < first {
		p.from = keyspace.JobPlace{State: first}
	}
	return p, err
}

func formatCursor(place keyspace.JobPlace) string {
	return fmt.Sprintf(cursorFormat, place.State, place.Due, place.Arrival)
}

func parseCursor(text string) (place keyspace.JobPlace, err error) {
	if text == "0" {
		return place, nil
	}
	_, err = fmt.Sscanf(text, cursorFormat, &place.State, &place.Due, &place.Arrival)
	if err != nil || place.State > keyspace.Dead || place.Due < 0 || formatCursor(place) != text {
		return place, command.Error("ERR invalid cursor")
	}
	return place, nil
}

func qpending(c *keyspace.Call) error {
	p, err := parsePage(c.Args[2:])
	if err != nil {
		return err
	}
	var jobs []keyspace.Job
	cursor := "0"
	if entry, found := c.DB.Inspect(c.Args[1]); found {
		all := c.TypeOf(entry.Kind).Jobs
		if all == nil {
			return command.ErrWrongType
		}
		jobs, cursor = p.collect(all(entry.Object, p.from))
	}
	c.Reply.Array(2)
	c.Reply.String(cursor)
	c.Reply.Array(len(jobs))
	for i := range jobs {
		replyJob(c, &jobs[i])
	}
	return nil
}

// collect returns copies of the page's jobs, and the cursor for the next page.
func (p *page) collect(all iter.Seq[keyspace.Job]) (jobs []keyspace.Job, cursor string) {
	size := 0
	keep := func(b []byte) []byte {
		size += len(b)
		return bytes.Clone(b)
	}
	for j := range all {
		if j.Place.State > p.last {
			break
		}
		if int64(len(jobs)) == min(p.count, maxPage) || size >= pageBytes {
			return jobs, formatCursor(j.Place)
		}
		j.ID, j.Element, j.Fields = keep(j.ID), keep(j.Element), slices.Clone(j.Fields)
		for i, field := range j.Fields {
			j.Fields[i] = keep(field)
		}
		jobs = append(jobs, j)
	}
	return jobs, "0"
}

func replyJob(c *keyspace.Call, j *keyspace.Job) {
	c.Reply.Map(5)
	c.Reply.String("state")
	c.Reply.String(j.Place.State.String())
	if c.Reply.String("id"); j.ID == nil {
		c.Reply.Null()
	} else {
		c.Reply.Bulk(j.ID)
	}
	c.Reply.String("due")
	c.Reply.Int64(j.Due)
	c.Reply.String("deliveries")
	c.Reply.Int(j.Deliveries)
	if j.Fields == nil {
		c.Reply.String("element")
		c.Reply.Bulk(j.Element)
		return
	}
	c.Reply.String("fields")
	c.Reply.Array(len(j.Fields))
	for _, field := range j.Fields {
		c.Reply.Bulk(field)
	}
}

// jobsAside yields the leases from the oldest on, the delayed jobs by due time, and the dead letters that
// are stuck.
func jobsAside(o keyspace.Object, from keyspace.JobPlace) iter.Seq[keyspace.Job] {
	return func(yield func(keyspace.Job) bool) {
		a := o.(*list).aside
		if a == nil {
			return
		}
		if from.State == keyspace.Leased {
			for l := range a.leases.from(from.Arrival) {
				if !yield(l.show()) {
					return
				}
			}
		}
		for state := max(from.State, keyspace.Delayed); state <= keyspace.Dead; state++ {
			if state != from.State {
				from.Place = schedule.Place{}
			}
			waiting := a.delayed
			if state == keyspace.Dead {
				waiting = a.dead
			}
			for item := range waiting.From(from.Place) {
				j := parseJob(item.Body).show(keyspace.JobPlace{State: state, Place: item.Place}, item.ID)
				if state == keyspace.Delayed {
					j.Due = item.Due
				}
				if !yield(j) {
					return
				}
			}
		}
	}
}

func (l lease) show() keyspace.Job {
	receipt := l.receipt()
	j := l.job().show(keyspace.JobPlace{State: keyspace.Leased, Place: schedule.Place{Arrival: l.number()}}, receipt[:])
	j.Due = l.end()
	return j
}

func (j job) show(place keyspace.JobPlace, id []byte) keyspace.Job {
	return keyspace.Job{Place: place, ID: id, Deliveries: int(j.deliveries), Element: j.element}
}
