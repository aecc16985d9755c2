package metrics

import (
	"strconv"
	"time"

	"example.org/broker/internal/inproc"
)

var (
	listFigures = []figure{
		{"waiting", 1, "queue_waiting_clients", "Clients blocked on a list."},
		{"oldest-lease-age", milli, "queue_oldest_lease_age_seconds", "The age of its oldest lease."},
		{"pushes", 1, "queue_pushes_total", "Jobs that entered it."},
		{"redeliveries", 1, "queue_redeliveries_total", "Jobs that were delivered again."},
		{"dead-letters", 1, "queue_dead_letters_total", "Jobs that became dead letters."},
		{"pops", 1, "queue_pops_total", "Jobs that left it for good."},
	}
	streamFigures = []figure{
		{"length", 1, "stream_entries", "The length of a stream."},
		{"delayed", 1, "stream_delayed_entries", "Entries that are not yet due."},
		{"dead", 1, "stream_dead_entries", "Its dead letters."},
		{"waiting", 1, "stream_waiting_clients", "Clients blocked on it."},
	}
	groupFigures = []figure{
		{"lag", 1, "group_lag_entries", "Entries that a consumer group has yet to be given."},
		{"pending", 1, "group_pending_entries", "Entries that it has not acknowledged."},
		{"retrying", 1, "group_retrying_entries", "Pending entries that wait for a redelivery."},
		{"oldest-pending-age", milli, "group_oldest_pending_age_seconds", "The time since its oldest pending entry was added."},
		{"consumers", 1, "group_consumers", "Its consumers."},
		{"redeliveries", 1, "group_redeliveries_total", "Entries that were delivered to it again."},
		{"dead-letters", 1, "group_dead_letters_total", "Entries that it gave up as dead letters."},
	}

	depth = family{"queue_messages", "The jobs of a list.", []string{"db", "queue", "state"}}
	named = family{"named", "The queues and the groups that have series of their own.", []string{"kind"}}
)

// addChosen adds fresh figures for up to limit of the queues, and as many of their groups.
func (s *scrape) addChosen(by *scraper, found []candidate, limit int) error {
	by.Lock()
	defer by.Unlock()
	queues := by.queues.choose(found, limit, time.Now())
	infos, err := s.describe(queues)
	if err != nil {
		return err
	}
	var groups []candidate
	groupInfos := map[subject]inproc.Reply{}
	for i, q := range queues {
		if infos[i].Field("type").Text != q.keyType { // it has gone, or may no longer be read
			delete(by.queues, q)
			continue
		}
		s.addQueue(q, fieldsOf(infos[i]))
		for _, info := range infos[i].Field("groups").Elems {
			q.group = info.Field("name").Text
			groups, groupInfos[q] = append(groups, candidate{q, float64(info.Field("lag").Int() + info.Field("pending").Int())}), info
		}
	}
	for g := range by.groups {
		if _, exists := groupInfos[g]; !exists {
			delete(by.groups, g)
		}
	}
	for _, g := range by.groups.choose(groups, limit, time.Now()) {
		s.addFigures(groupFigures, fieldsOf(groupInfos[g]), []string{"db", "stream", "group"}, strconv.Itoa(g.db), label(g.key), label(g.group))
	}
	s.add(named, float64(len(by.queues)), "queue")
	s.add(named, float64(len(by.groups)), "group")
	return nil
}

// describe returns the QINFO of each queue. They are in order of database.
func (s *scrape) describe(queues []subject) (infos []inproc.Reply, _ error) {
	for selected := 0; len(infos) < len(queues); {
		rest := queues[len(infos):]
		if rest[0].db != selected {
			selected = rest[0].db
			if _, err := s.conn.Do("SELECT", strconv.Itoa(selected)); err != nil {
				return nil, err
			}
		}
		var commands [][]string
		for i := 0; i < len(rest) && rest[i].db == selected; i++ {
			commands = append(commands, []string{"QINFO", rest[i].key})
		}
		replies, err := s.conn.Pipeline(commands...)
		if err != nil {
			return nil, err
		}
		for _, reply := range replies {
			if code := inproc.Code(reply.Err()); code == "BUSY" || code == "LOADING" { // which says nothing of the key
				return nil, reply.Err()
			}
		}
		infos = append(infos, replies...)
	}
	return infos, nil
}

func (s *scrape) addQueue(q subject, info fields) {
	db, name := strconv.Itoa(q.db), label(q.key)
	if q.keyType == "stream" {
		s.addFigures(streamFigures, info, []string{"db", "stream"}, db, name)
		return
	}
	for _, state := range []string{"ready", "delayed", "leased", "dead"} {
		s.add(depth, info.number(state), db, name, state)
	}
	s.addFigures(listFigures, info, []string{"db", "queue"}, db, name)
}
