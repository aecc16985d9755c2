package dashboard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.org/broker/internal/inproc"
)

// The server lists clients and channels only all at once, which takes too long when there are many. So
// their names are gathered first, and then described a few at a time.
const (
	maxListed        = 100_000
	describedAtATime = 64
)

// client has the fields of a line of CLIENT LIST, which are all printable.
type client map[string]string

var clientFields = []string{"id", "addr", "name", "user", "lib-name", "lib-ver", "db", "flags", "cmd", "age", "idle", "sub", "psub", "ssub", "tot-mem", "tot-cmds"}

func clients(v visit, q query) (any, error) {
	ids, err := v.List(inproc.Clients, maxListed)
	if err != nil {
		return nil, err
	}
	type line struct {
		text, cell string
		number, id int64
	}
	var lines []line
	matches := q.matcher()
	for some := range slices.Chunk(ids, describedAtATime) {
		reply, err := v.Do(append([]string{"CLIENT", "LIST", "ID"}, some...)...)
		if err != nil {
			return nil, err
		}
		for text := range strings.Lines(reply.Text) {
			if matches(text) {
				l := line{text: text, cell: clientField(text, q.Sort)}
				l.number, _ = strconv.ParseInt(l.cell, 10, 64)
				l.id, _ = strconv.ParseInt(clientField(text, "id"), 10, 64)
				lines = append(lines, l)
			}
		}
	}
	page := pageOf(q, lines,
		func(a, b line) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.cell, b.cell)) },
		func(a, b line) int { return cmp.Compare(a.id, b.id) })
	page.Truncated = len(ids) == maxListed
	return convert(page, func(l line) client {
		c := client{}
		for _, field := range clientFields {
			c[field] = clientField(l.text, field)
		}
		return c
	}), nil
}

func clientField(line, field string) string {
	for pair := range strings.FieldsSeq(line) {
		if label, value, _ := strings.Cut(pair, "="); label == field {
			return value
		}
	}
	return ""
}

type channel struct {
	Name        name  `json:"name"`
	Shard       bool  `json:"shard"`
	Subscribers int64 `json:"subscribers"`
}

func channels(v visit, q query) (any, error) {
	var rows []channel
	matches, truncated := q.matcher(), false
	for _, kind := range []struct {
		listing inproc.Listing
		count   string
	}{{inproc.Channels, "NUMSUB"}, {inproc.ShardChannels, "SHARDNUMSUB"}} {
		shard := kind.listing == inproc.ShardChannels
		names, err := v.List(kind.listing, maxListed)
		if err != nil && (!shard || inproc.Code(err) != "NOPERM") {
			return nil, err
		}
		truncated = truncated || len(names) == maxListed
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !matches(name) })
		for some := range slices.Chunk(names, 8*describedAtATime) {
			reply, err := v.Do(append([]string{"PUBSUB", kind.count}, some...)...)
			if err != nil {
				return nil, err
			}
			for i, channelName := range some {
				rows = append(rows, channel{name(channelName), shard, reply.At(2*i + 1).Int()})
			}
		}
	}
	byName := func(a, b channel) int { return cmp.Compare(a.Name, b.Name) }
	byColumn := func(a, b channel) int { return cmp.Compare(a.Subscribers, b.Subscribers) }
	if q.Sort == "name" {
		byColumn = byName
	}
	page := pageOf(q, rows, byColumn, byName)
	page.Truncated = truncated
	return page, nil
}
