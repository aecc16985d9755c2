package dashboard

import (
	"cmp"
	"strings"

	"example.org/broker/internal/census"
	"example.org/broker/internal/inproc"
)

// scan tells the page how good a result of the census is.
type scan struct {
	Partial  bool    `json:"partial"`
	Progress float64 `json:"progress"`
	Age      int64   `json:"age"`
}

func scanOf(s census.Status) scan { return scan{s.Partial, s.Progress, s.Age.Milliseconds()} }

type queueRow struct {
	Name name `json:"name"`
	census.Figures
	HoldsDeadLetters bool `json:"holdsDeadLetters"`
}

var queueColumns = map[string]func(*census.Queue) int64{
	"":              (*census.Queue).Backlog,
	"ready":         func(q *census.Queue) int64 { return q.Ready },
	"delayed":       func(q *census.Queue) int64 { return q.Delayed },
	"leased":        func(q *census.Queue) int64 { return q.Leased },
	"dead":          func(q *census.Queue) int64 { return q.Dead },
	"waiting":       func(q *census.Queue) int64 { return q.Waiting },
	"length":        func(q *census.Queue) int64 { return q.Length },
	"groups":        func(q *census.Queue) int64 { return q.Groups },
	"lag":           func(q *census.Queue) int64 { return q.Lag },
	"pending":       func(q *census.Queue) int64 { return q.Pending },
	"oldestPending": func(q *census.Queue) int64 { return q.OldestPending },
}

type queuesRequest struct {
	query
	Stream bool
}

// queues chooses its rows by the census, and then asks for their figures anew.
func (d *dashboard) queues(v visit, r queuesRequest) (any, error) {
	byName := func(a, b *census.Queue) int { return strings.Compare(a.Name, b.Name) }
	byColumn := byName
	if figure := queueColumns[r.Sort]; figure != nil {
		byColumn = func(a, b *census.Queue) int { return cmp.Compare(figure(a), figure(b)) }
	} else if r.Sort != "name" {
		return nil, inproc.Error("ERR There is no such column")
	}
	keyType := "list"
	if r.Stream {
		keyType = "stream"
	}
	all, status, err := d.census.Queues(v.request.Context(), v.asker, keyType)
	if err != nil {
		return nil, err
	}
	var found []*census.Queue
	matches := r.matcher()
	for i := range all.Kept {
		if matches(all.Kept[i].Name) {
			found = append(found, &all.Kept[i])
		}
	}
	page := pageOf(r.query, found, byColumn, byName)
	page.Truncated = all.Count > len(all.Kept)

	infos, err := v.Pipeline(convert(page, func(q *census.Queue) []string { return []string{"QINFO", q.Name} }).Rows...)
	for i, q := range page.Rows {
		page.Rows[i] = &census.Queue{Name: q.Name, Figures: census.FiguresOf(infos[i])}
	}
	page.Rows = pageOf(query{Ascending: r.Ascending}, page.Rows, byColumn, byName).Rows
	rows := convert(page, func(q *census.Queue) queueRow {
		return queueRow{name(q.Name), q.Figures, all.DeadLetterKeys[q.Name] > 0}
	})
	return struct {
		listing[queueRow]
		Count  int            `json:"count"`
		Totals census.Figures `json:"totals"`
		Scan   scan           `json:"scan"`
	}{rows, all.Count, all.Totals, scanOf(status)}, err
}

type keyRow struct {
	Name   name   `json:"name"`
	Type   string `json:"type"`
	Bytes  int64  `json:"bytes"`
	Length int64  `json:"length"`
}

var lengthCommands = map[string]string{"list": "LLEN", "stream": "XLEN", "hash": "HLEN", "set": "SCARD", "zset": "ZCARD"}

func (d *dashboard) biggest(v visit, _ struct{}) (any, error) {
	keys, status, err := d.census.Biggest(v.request.Context(), v.asker)
	if err != nil {
		return nil, err
	}
	rows := []keyRow{}
	for _, key := range keys {
		keyType, err := v.Do("TYPE", key.Name)
		if err != nil {
			return nil, err
		}
		row := keyRow{Name: name(key.Name), Type: keyType.Text, Bytes: key.Bytes}
		if command := lengthCommands[row.Type]; command != "" {
			length, _ := v.Do(command, key.Name) // the key is worth showing without
			row.Length = length.Int()
		}
		if row.Type != "none" {
			rows = append(rows, row)
		}
	}
	return struct {
		listing[keyRow]
		Scan scan `json:"scan"`
	}{listing[keyRow]{Rows: rows, Matches: len(rows)}, scanOf(status)}, nil
}
