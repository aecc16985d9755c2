package endtoend

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestASubscriberThatStopsReadingIsDisconnectedAndSlowsNobody(t *testing.T) {
	s := brokertest.Start(t, "--client-output-buffer-limit", "pubsub 1mb 0 0")
	stuck, reader, publisher := s.Dial(), s.Dial(), s.Dial()
	stuck.Do("SUBSCRIBE", "news")
	reader.Do("SUBSCRIBE", "news")
	message := strings.Repeat("m", 100_000)
	for sent := 0; publisher.Do("PUBLISH", "news", message).Int() == 2; sent++ {
		receive(t, reader.Client, `["message" "news" "m"*100000]`)
		if sent > 1000 {
			t.Fatal("the subscriber is still connected after 100 MB")
		}
	}
	await(t, publisher.Client, "client_output_buffer_limit_disconnections", 1)
}

func TestASubscriberThatIsBehindCanStillUnsubscribe(t *testing.T) {
	s := brokertest.Start(t)
	behind, publisher := s.Dial(), s.Dial()
	behind.Do("SUBSCRIBE", "news")
	for range 20 {
		publisher.Expect("1", "PUBLISH", "news", strings.Repeat("m", 1<<20))
	}
	must(t, behind.Send("UNSUBSCRIBE"))
	brokertest.Await(t, "the end of the subscription", func() bool { return publisher.Do("PUBSUB", "NUMSUB", "news").Elems[1].Int() == 0 })
}

func TestNoMessageFollowsTheReplyToQuit(t *testing.T) {
	s := brokertest.Start(t)
	behind, publisher := s.Dial(), s.Dial()
	behind.Do("SUBSCRIBE", "news")
	const backlog = 20
	for range backlog {
		publisher.Expect("1", "PUBLISH", "news", strings.Repeat("m", 1<<20))
	}
	must(t, behind.Send("QUIT"))
	brokertest.Await(t, "the end of the subscription", func() bool { return publisher.Do("PUBSUB", "NUMSUB", "news").Elems[1].Int() == 0 })
	publisher.Expect("0", "PUBLISH", "news", "late")
	for range backlog {
		receive(t, behind.Client, `["message" "news" "m"*1048576]`)
	}
	receive(t, behind.Client, "+OK")
	expectClosed(t, behind.Client)
}

func TestAClientThatFloodsItselfIsHeldToItsLimit(t *testing.T) {
	s := brokertest.Start(t, "--client-output-buffer-limit", "pubsub 1mb 0 0")
	flooder, other := s.Dial(), s.Dial()
	flooder.Do("HELLO", "3")
	for stars := range 20 {
		flooder.Do("PSUBSCRIBE", strings.Repeat("*", stars+1))
	}
	must(t, flooder.Send("PUBLISH", "news", strings.Repeat("m", 100_000)))
	expectClosed(t, flooder.Client)

	other.Do("HELLO", "3")
	other.Do("SUBSCRIBE", "news")
	other.Expect("1", "PUBLISH", "news", "mine")
	receive(t, other.Client, `>["message" "news" "mine"]`)
}

func TestAClientOverItsOutputLimitTakesNoMoreJobs(t *testing.T) {
	s := brokertest.Start(t, "--client-output-buffer-limit", "normal 10kb 0 0")
	doomed, other := s.Dial(), s.Dial()
	other.Do("SET", "big", strings.Repeat("v", 20_000))
	other.Do("RPUSH", "jobs", "a")
	must(t, doomed.SendRaw([]byte("GET big\r\nLPOP jobs\r\n")))
	expectClosed(t, doomed.Client)
	other.Expect("1", "LLEN", "jobs")
}

func TestAllThatAClientSendsWithoutWantingRepliesRunsAfterItHasClosed(t *testing.T) {
	dir, err := os.MkdirTemp("", "socket") // that of t.TempDir is too long for a socket's path
	must(t, err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "s")
	c := brokertest.Start(t, "--unixsocket", path).Dial()
	sender, err := net.Dial("unix", path)
	must(t, err)
	_, err = sender.Write([]byte("CLIENT REPLY OFF\r\n" + strings.Repeat("INCR n\r\n", 50_000)))
	must(t, err)
	must(t, sender.Close())
	brokertest.Await(t, "all increments", func() bool { return c.Do("GET", "n").Text == "50000" })
	brokertest.Await(t, "the sender's leaving", func() bool { return info(t, c.Client, "connected_clients") == 1 })
}

func TestPipeliningWithoutReadingHoldsLittleMemoryAndLosesNoReply(t *testing.T) {
	s := brokertest.Start(t)
	greedy, other := s.Dial(), s.Dial()
	const requests, size = 300, 1 << 20
	other.Do("SET", "big", strings.Repeat("v", size))
	must(t, greedy.SendRaw(bytes.Repeat([]byte("GET big\r\n"), requests)))
	await(t, other.Client, "mem_clients_normal", size/2)
	if held := info(t, other.Client, "mem_clients_normal"); held > 8*size {
		t.Errorf("the clients hold %d bytes", held)
	}
	for range requests {
		if reply, err := greedy.Receive(); err != nil || len(reply.Text) != size {
			t.Fatalf("got %d bytes, %v", len(reply.Text), err)
		}
	}
}

// Many clients write a whole pipeline before they read, so a server that stops reading hangs them.
func TestAPipelineLargerThanTheSocketBuffersIsAnswered(t *testing.T) {
	c := brokertest.Start(t).Dial()
	const requests = 1500
	text := strings.Repeat("e", 60_000)
	must(t, c.SendRaw(bytes.Repeat(brokertest.Encode([]string{"ECHO", text}), requests)))
	for range requests {
		if reply, err := c.Receive(); err != nil || reply.Text != text {
			t.Fatalf("got %d bytes, %v", len(reply.Text), err)
		}
	}
}

func TestTheLargestClientsGoWhenAllTogetherHoldTooMuch(t *testing.T) {
	s := brokertest.Start(t, "--maxmemory-clients", "4mb")
	small, large := s.Dial(), s.Dial()
	_ = large.SendRaw(append([]byte("*2\r\n$4\r\nECHO\r\n$100000000\r\n"), make([]byte, 8<<20)...)) // it may be cut off
	expectClosed(t, large.Client)
	await(t, small.Client, "evicted_clients", 1)
}

func TestAClientThatHalfClosesGetsItsReplies(t *testing.T) {
	c := brokertest.Start(t).Dial()
	value := strings.Repeat("v", 8<<20)
	must(t, c.SendRaw(brokertest.Encode([]string{"RPUSH", "q", value}, []string{"LRANGE", "q", "0", "-1"},
		[]string{"INCR", "n"}, []string{"BLPOP", "empty", "0"}, []string{"LPOP", "q"})))
	must(t, c.CloseWrite())
	for _, want := range []string{"1", `["v"*8388608]`, "1", "nil-array"} {
		receive(t, c.Client, want)
	}
	expectClosed(t, c.Client)
}

func TestACommandThatOnlyLetsOthersRunOutlastsAHalfClose(t *testing.T) {
	s := brokertest.Start(t)
	c := s.Dial()
	const bury = "for i = 1, 3000 do redis.call('XADD', KEYS[1], i, 'job', i) redis.call('XNACK', KEYS[1], 'g', 'FATAL', 'IDS', 1, i, 'FORCE') end"
	c.Expect("+OK", "POLICY", "SET", "s", "MAX-DELIVERIES", "1")
	c.Expect("+OK", "XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
	c.Expect("nil", "EVAL", bury, "1", "s")
	c.Expect("+OK", "XGROUP", "CREATE", "s", "alone", "$")
	c.Expect("+OK", "XGROUP", "CREATE", "s", "followed", "$")
	c.Do("XTRIM", "s", "MAXLEN", "0")
	for c.Do("QREDRIVE", "s").Int() > 0 { // for g only, so the others must pass over them
		continue
	}
	c.Do("XADD", "s", "99999999999999", "job", "last")

	for group, then := range map[string][][]string{"alone": nil, "followed": {{"INCR", "n"}}} {
		reader := s.Dial()
		read := []string{"XREADGROUP", "GROUP", group, "ann", "STREAMS", "s", ">"}
		must(t, reader.SendRaw(brokertest.Encode(append([][]string{read}, then...)...)))
		must(t, reader.CloseWrite())
		receive(t, reader.Client, `[["s" [["99999999999999-0" ["job" "last"]]]]]`)
		for range then {
			receive(t, reader.Client, "1")
		}
		expectClosed(t, reader.Client)
	}
}

func TestBadInputClosesThatConnectionOnly(t *testing.T) {
	s := brokertest.Start(t, "--client-query-buffer-limit", "1mb")
	bystander := s.Dial()
	queued := brokertest.Encode([]string{"SET", "k", strings.Repeat("v", 600_000)})
	for input, want := range map[string]string{
		"*1\r\n$-2\r\n":                    "invalid bulk length",
		"*1\r\n$536870913\r\n":             "invalid bulk length",
		"*2\r\n$4\r\nECHO\r\n$2000000\r\n": "request exceeds client-query-buffer-limit",
		"*2147483647\r\n" + strings.Repeat("$0\r\n\r\n", 50_000): "request exceeds client-query-buffer-limit",
		"MULTI\r\n" + string(queued) + string(queued):            "request exceeds client-query-buffer-limit",
	} {
		c := s.Dial()
		_ = c.SendRaw([]byte(input)) // it may be cut off
		reply, err := c.Receive()
		for err == nil && reply.Kind == brokertest.Simple {
			reply, err = c.Receive()
		}
		if err != nil || reply.Text != "ERR Protocol error: "+want {
			t.Fatalf("%.40q: got %s, %v", input, reply, err)
		}
		expectClosed(t, c.Client)
	}
	bystander.Expect("0", "DBSIZE")
}

func TestClientsBeyondTheLimitAreToldSo(t *testing.T) {
	s := brokertest.Start(t)
	first := s.Dial()
	first.Expect("+OK", "CONFIG", "SET", "maxclients", "1")
	extra := s.Dial()
	receive(t, extra.Client, "-ERR max number of clients reached")
	expectClosed(t, extra.Client)
	first.Expect("+PONG", "PING")
}

// Badger takes keys of up to 65,000 bytes, and transactions of some hundred KB as it is set up here.
func TestKeysValuesAndTransactionsMayExceedBadgersLimits(t *testing.T) {
	s := brokertest.Start(t)
	c := s.Dial()
	key, value := strings.Repeat("k\x00\r\n", 50_000), strings.Repeat("0123456789\xff", 2<<20)
	c.Expect("+OK", "SET", key, value)
	c.Expect("1", "RPUSH", key+"list", value)
	c.Expect(`"1-1"`, "XADD", key+"stream", "1-1", key, value)
	transaction := [][]string{{"MULTI"}}
	for i := range 20_000 {
		transaction = append(transaction, []string{"SET", strconv.Itoa(i), value[:1100]})
	}
	must(t, c.SendRaw(brokertest.Encode(append(transaction, []string{"EXEC"})...)))
	for range len(transaction) + 1 {
		_, err := c.Receive()
		must(t, err)
	}

	for _, end := range []func(){s.Kill, s.Stop} {
		end()
		s.Restart()
		c = s.Dial()
		c.Expect("20003", "DBSIZE")
		entry := c.Do("XRANGE", key+"stream", "-", "+").Elems[0].Elems[1]
		if c.Do("GET", key).Text != value || c.Do("LINDEX", key+"list", "0").Text != value || entry.Elems[1].Text != value {
			t.Fatal("a large value came back changed")
		}
	}
}
