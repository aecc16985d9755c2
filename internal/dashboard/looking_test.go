package dashboard_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestQueuesAmongOtherKeys(t *testing.T) {
	operator, v := start(t)
	const queues = 3000
	load(t, operator, 10*queues, func(i int) []string {
		if i%10 != 0 {
			return []string{"SET", "string:" + strconv.Itoa(i), "v"}
		}
		return []string{"LPUSH", fmt.Sprintf("Queue:%04d", i/10), "job"}
	})
	operator.Expect("3", "LPUSH", "Queue:1234", "a", "b")
	operator.Expect("2", "LPUSH", "Queue:0007", "a")
	operator.Expect(`"1-1"`, "XADD", "events", "1-1", "f", strings.Repeat("v", 50_000))
	operator.Expect("+OK", "XGROUP", "CREATE", "events", "workers", "0")

	for _, c := range []struct {
		query   object
		matches int
		want    string
	}{
		{object{"sort": "ready", "limit": 3}, queues, "Queue:1234 Queue:0007 Queue:0000"},
		{object{"sort": "name", "limit": 2}, queues, "Queue:2999 Queue:2998"},
		{object{"sort": "name", "ascending": true, "limit": 2, "offset": 10}, queues, "Queue:0010 Queue:0011"},
		{object{"sort": "name", "ascending": true, "limit": 2, "offset": 9999}, queues, "Queue:2998 Queue:2999"},
		{object{"sort": "ready", "search": "123 queue", "limit": 2}, 13, "Queue:1234 Queue:0123"},
		{object{"sort": "lag", "stream": true}, 1, "events"},
	} {
		if got := strings.Join(v.await(c.matches, "queues", c.query).names(), " "); got != c.want {
			t.Errorf("%v: got %s, want %s", c.query, got, c.want)
		}
	}
	if all := v.await(queues, "queues", nil); all.Count != queues || all.Totals["ready"] != queues+3 {
		t.Errorf("%d queues with %v", all.Count, all.Totals)
	}
	if first := v.await(50, "biggest", nil).Rows[0]; first["name"] != "events" || first["type"] != "stream" || first["length"] != 1.0 {
		t.Errorf("the biggest key is %v", first)
	}
	v.await(0, "queues?db=1", nil)
	operator.Expect("1", "DEL", "Queue:1234")
	v.await(queues-1, "queues", nil)
}

func TestLookingLeavesNoTrace(t *testing.T) {
	operator, v := start(t, "--slowlog-log-slower-than", "0", "--maxmemory-policy", "allkeys-lfu", "--lfu-log-factor", "0", "--lfu-decay-time", "0")
	operator.Expect("1", "LPUSH", "jobs", "a")
	operator.Expect(`"1-1"`, "XADD", "events", "1-1", "f", "v")
	uses := func() string {
		return operator.Do("OBJECT", "FREQ", "jobs").Text + " " + operator.Do("OBJECT", "FREQ", "events").Text
	}
	before := uses()
	operator.Expect("+OK", "SLOWLOG", "RESET")
	operator.Expect("+OK", "CONFIG", "RESETSTAT")

	v.await(1, "queues", nil)
	v.await(1, "queues", object{"stream": true})
	v.await(2, "biggest", nil)
	v.await(1, "clients", nil)
	v.await(0, "channels", nil)
	v.expect(200, `"id":"0"`, "messages", object{"key": "jobs"})
	v.expect(200, `"id":"1-1"`, "messages", object{"key": "events", "stream": true})
	v.expect(400, "WRONGTYPE", "messages", object{"key": "events"})

	stats := operator.Do("INFO", "stats").Text
	for _, line := range []string{"total_commands_processed:1", "total_connections_received:0", "keyspace_hits:0", "total_error_replies:0", "total_net_output_bytes:5"} {
		if !strings.Contains(stats, line+"\r\n") {
			t.Errorf("INFO lacks %s:\n%s", line, stats)
		}
	}
	operator.Expect("3", "SLOWLOG", "LEN") // the operator's own
	if after := uses(); after != before {
		t.Errorf("the keys' uses went from %s to %s", before, after)
	}

	v.expect(200, "2", "act", words("LPUSH", "jobs", "b"))
	if last := operator.Do("SLOWLOG", "GET", "1").Elems[0]; last.Elems[3].String() != `["LPUSH" "jobs" "b"]` || last.Elems[5].Text != "dashboard" {
		t.Errorf("an action must show like any client's, but the slow log has %v", last)
	}
}

type messagePage struct {
	Next     string
	Messages []struct {
		ID     string
		Fields []struct {
			Value struct {
				Head []byte
				Size int
			}
		}
	}
}

// readAll returns the beginning of each message, and the number of pages.
func readAll(v visitor, request object) (heads []string, pages int) {
	for more := true; more; pages++ {
		page := ask[messagePage](v, "messages", request)
		for _, m := range page.Messages {
			heads = append(heads, string(m.Fields[0].Value.Head))
		}
		request["from"], more = page.Next, page.Next != ""
	}
	return heads, pages
}

func TestPagingSeesEachMessageOnce(t *testing.T) {
	operator, v := start(t)
	for _, n := range []int{0, 1, 20, 40, 41} {
		list, stream := "list:"+strconv.Itoa(n), "stream:"+strconv.Itoa(n)
		var want []string
		for i := range n {
			want = append(want, strconv.Itoa(i))
		}
		load(t, operator, n, func(i int) []string { return []string{"RPUSH", list, want[i]} })
		load(t, operator, n, func(i int) []string { return []string{"XADD", stream, "*", "f", want[i]} })
		for _, backwards := range []bool{false, true} {
			for _, key := range []string{list, stream} {
				got, pages := readAll(v, object{"key": key, "stream": key == stream, "backwards": backwards})
				if !slices.Equal(got, want) || pages != max((n+19)/20, 1) {
					t.Errorf("%s, backwards %v: got %v on %d pages", key, backwards, got, pages)
				}
			}
			slices.Reverse(want)
		}
	}
	operator.Do("XADD", "full", "18446744073709551615-18446744073709551615", "f", "v")
	v.expect(200, `"next":""`, "messages", object{"key": "full", "stream": true})
}

func TestLargeMessagesArePreviewed(t *testing.T) {
	operator, v := start(t)
	large := strings.Repeat("\xff\x00ab", 9<<20/4)
	load(t, operator, 3, func(int) []string { return []string{"LPUSH", "jobs", large} })
	load(t, operator, 3, func(i int) []string { return []string{"XADD", "events", strconv.Itoa(i + 1), "f", large} })
	for _, key := range []string{"jobs", "events"} {
		request := object{"key": key, "stream": key == "events", "id": "2"}
		if heads, pages := readAll(v, request); len(heads) != 3 || pages != 2 || heads[2] != large[:4<<10] {
			t.Errorf("%s: %d messages on %d pages", key, len(heads), pages)
		}
		for limit, want := range map[int]string{0: large, 100_000: large[:100_000]} {
			request["limit"] = limit
			if _, got := v.post("payload", request); got != want {
				t.Errorf("%s: got %d bytes, want %d", key, len(got), len(want))
			}
		}
		request["id"] = "9"
		v.expect(400, "GONE", "payload", request)
	}
}

func TestEveryKeyCanBeAddressed(t *testing.T) {
	operator, v := start(t)
	keys := []string{"", " ", "\xff", "\xfe", `\xff`, "\x00\r\n", "\ufffd", "<b>&", "../a?b#c", "é", "e\u0301", strings.Repeat("\x80", 100_000)}
	load(t, operator, len(keys), func(i int) []string { return []string{"LPUSH", keys[i], strconv.Itoa(i)} })
	for _, shown := range v.await(len(keys), "queues", nil).names() {
		heads, _ := readAll(v, object{"key": shown})
		i, _ := strconv.Atoi(heads[0])
		operator.Expect("1", "EXISTS", keys[i])
		v.expect(200, "1", "act", words("UNLINK", shown))
		operator.Expect("0", "EXISTS", keys[i])
	}
}

func TestClientsAndChannels(t *testing.T) {
	t.Parallel()
	s, addr := brokertest.StartWithHTTP(t)
	v := visitor{t: t, url: "http://" + addr}
	for i := range 70 {
		conn := s.Dial()
		conn.Expect("+OK", "CLIENT", "SETNAME", fmt.Sprintf("worker-%02d", i))
		conn.Do([]string{"SUBSCRIBE", "SSUBSCRIBE"}[i%2], []string{"news", "\xff", "news"}[i%3])
	}
	if got := v.await(10, "clients", object{"search": "WORKER-6", "sort": "name", "limit": 2}).names(); !slices.Equal(got, []string{"worker-69", "worker-68"}) {
		t.Errorf("got %v", got)
	}
	want := "[map[name:news shard:false subscribers:24] map[name:news shard:true subscribers:23] " +
		`map[name:\xff shard:true subscribers:12] map[name:\xff shard:false subscribers:11]]`
	if got := fmt.Sprint(v.await(4, "channels", nil).Rows); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEmptyQueuesThatMatter(t *testing.T) {
	t.Parallel()
	s, addr := brokertest.StartWithHTTP(t)
	operator, v := s.Dial(), visitor{t: t, url: "http://" + addr}
	operator.Expect("+OK", "POLICY", "SET", "*", "MAX-DELIVERIES", "1")
	operator.Expect("+OK", "POLICY", "SET", "shared:*", "DEAD-LETTER", "morgue")
	for key, jobs := range map[string][]string{"drained": {"a"}, "shared:1": {"a", "b"}, "shared:2": {"a", "b"}} {
		operator.Do(append([]string{"LPUSH", key}, jobs...)...)
		operator.Expect("1", "QNACK", key, operator.Do("QLEASE", "1", "600000", "1", key).Elems[0].Elems[1].Text)
	}
	if err := errors.Join(s.Dial().Send("BRPOP", "idle", "0"), s.Dial().Send("XREAD", "BLOCK", "0", "STREAMS", "none", "$")); err != nil {
		t.Fatal(err)
	}
	all := v.await(6, "queues", object{"sort": "name", "ascending": true})
	if got := strings.Join(all.names(), " "); got != "drained idle morgue shared:1 shared:2 {drained}:dead" {
		t.Errorf("got %s", got)
	}
	if all.Totals["dead"] != 3 || all.Totals["ready"] != 2 || all.Totals["waiting"] != 1 {
		t.Errorf("got %v", all.Totals)
	}
}

func TestDelayedJobsArePagedToo(t *testing.T) {
	operator, v := start(t)
	large := strings.Repeat("x", 10_000)
	load(t, operator, 25, func(i int) []string { return []string{"QPUSH", "jobs", strconv.Itoa(i) + large, "DELAY", "600000"} })
	load(t, operator, 25, func(i int) []string {
		return []string{"XDELAY", "events", "DELAY", "600000", "f", strconv.Itoa(i) + large}
	})
	for _, key := range []string{"jobs", "events"} {
		request := object{"key": key, "state": "DELAYED"}
		request["id"] = ask[messagePage](v, "messages", request).Messages[3].ID
		if _, got := v.post("payload", request); got != "3"+large {
			t.Errorf("%s: got %.20s, of %d bytes", key, got, len(got))
		}
		if heads, pages := readAll(v, request); len(heads) != 25 || pages != 2 {
			t.Errorf("%s: %d jobs on %d pages", key, len(heads), pages)
		}
	}
}
