package scripting_test

import (
	"fmt"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// startBusy sends a pipeline in which a script runs long, and returns once another client is told so.
func startBusy(t *testing.T, server *brokertest.Server, pipeline ...[]string) (caller, other *brokertest.Conn) {
	t.Helper()
	caller, other = server.Dial(), server.Dial()
	other.Expect("+OK", "CONFIG", "SET", "busy-reply-threshold", "1")
	must(t, caller.SendRaw(brokertest.Encode(pipeline...)))
	must(t, brokertest.Poll(func() (bool, error) { return strings.HasPrefix(other.Do("PING").Text, "BUSY"), nil }))
	return caller, other
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectNext(t *testing.T, c *brokertest.Conn, part string) {
	t.Helper()
	reply, err := c.Receive()
	if must(t, err); !strings.Contains(reply.String(), part) {
		t.Fatalf("got %v, want it to have %q", reply, part)
	}
}

func eval(script string) []string { return []string{"EVAL", script, "0"} }

func TestEveryEndlessScriptCanBeKilled(t *testing.T) {
	server := brokertest.Start(t)
	for name, script := range map[string]string{
		"loop":      "while true do end",
		"pcall":     "while true do pcall(function() while true do redis.call('PING') end end) end",
		"coroutine": "while true do coroutine.resume(coroutine.create(function() repeat until false end)) end",
		"pattern":   "return string.find(('a'):rep(200), ('a*'):rep(50) .. 'b')",
	} {
		t.Run(name, func(t *testing.T) {
			caller, other := startBusy(t, server, []string{"ECHO", "before"}, eval(script), []string{"ECHO", "after"})
			other.Expect("/^BUSY/", "FUNCTION", "KILL")
			other.Expect("/^BUSY/", "SHUTDOWN")
			server.Dial().Expect("+OK", "SCRIPT", "KILL")
			expectNext(t, caller, "before")
			expectNext(t, caller, "ERR Script killed by user")
			expectNext(t, caller, "after")
			other.Expect("+PONG", "PING")
		})
	}
}

func TestABusyFunctionIsShownAndKilled(t *testing.T) {
	server := brokertest.Start(t)
	server.Dial().Expect(`"a"`, "FUNCTION", "LOAD", "#!lua name=a\nredis.register_function('spin', function() while true do end end)")
	caller, other := startBusy(t, server, []string{"MULTI"}, []string{"ECHO", "before"}, []string{"FCALL", "spin", "0", "x"}, []string{"EXEC"})
	other.Expect(`["running_script" ["name" "spin" "command" ["FCALL" "spin" "0" "x"] "duration_ms" <int>] ...]`, "FUNCTION", "STATS")
	other.Expect("/^BUSY .* FUNCTION KILL/", "SCRIPT", "KILL")
	other.Expect("+OK", "FUNCTION", "KILL")
	for _, part := range []string{"OK", "QUEUED", "QUEUED", `["before" -"ERR Script killed`} {
		expectNext(t, caller, part)
	}
}

func TestHalfAScriptNeverReachesTheDisk(t *testing.T) {
	for name, end := range map[string]func(*brokertest.Server, *brokertest.Conn){
		"kill -9": func(s *brokertest.Server, _ *brokertest.Conn) { s.Kill() },
		"SIGTERM": func(s *brokertest.Server, _ *brokertest.Conn) { s.Stop() },
		"SHUTDOWN NOSAVE": func(s *brokertest.Server, c *brokertest.Conn) {
			must(t, c.Send("SHUTDOWN", "NOSAVE"))
			if code := s.Wait(); code != 0 {
				t.Errorf("exit status %d", code)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := brokertest.Start(t)
			server.Dial().Expect("+OK", "SET", "k", "before")
			_, other := startBusy(t, server, []string{"BGSAVE"}, eval("redis.call('SET', 'k', 'half') while true do end"))
			other.Expect("/^UNKILLABLE/", "SCRIPT", "KILL")
			end(server, other)
			server.Restart()
			server.Dial().Expect(`"before"`, "GET", "k")
		})
	}
}

func TestAScriptThatIsCutShortTakesItsTransactionAlong(t *testing.T) {
	server := brokertest.Start(t)
	caller, _ := startBusy(t, server,
		[]string{"MULTI"}, []string{"SET", "a", "1"}, eval("while true do end"), []string{"SET", "b", "1"}, []string{"EXEC"})
	server.Stop()
	for reply, err := caller.Receive(); err == nil; reply, err = caller.Receive() {
		if strings.HasPrefix(reply.String(), "[") {
			t.Errorf("EXEC was answered: %v", reply)
		}
	}
	server.Restart()
	server.Dial().Expect("[nil nil]", "MGET", "a", "b")
}

func TestNothingHappensInTheMiddleOfABusyScript(t *testing.T) {
	server := brokertest.Start(t)
	waiter := server.Dial()
	must(t, waiter.Send("BLPOP", "jobs", "0"))
	control := server.Dial()
	must(t, brokertest.Poll(func() (bool, error) {
		blocked, err := control.Info("clients", "blocked_clients")
		return blocked == "1", err
	}))
	caller, other := startBusy(t, server, eval(`
		redis.call('RPUSH', 'jobs', 'first')
		redis.call('SET', 'brief', 'alive', 'PX', 1)
		repeat until redis.call('INFO', 'clients'):find('watching_clients:1')
		redis.call('LPUSH', 'jobs', 'last')
		return redis.call('GET', 'brief')`))
	other.Expect("+OK", "MULTI")
	other.Expect("/^BUSY/", "INCR", "n")
	other.Expect("/^EXECABORT .*BUSY/", "EXEC")
	other.Expect("+OK", "WATCH", "brief")
	expectNext(t, caller, "alive")
	expectNext(t, waiter, "last")
}

func TestTheCacheDropsTheLeastRecentlyUsedOfEval(t *testing.T) {
	c := brokertest.Start(t).Dial()
	loaded := c.Do("SCRIPT", "LOAD", "return 'loaded'").Text
	const one, two = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db", "7f923f79fe76194c868d7e1d0820de36700eb649"
	for n := 1; n <= 501; n++ {
		c.Expect(fmt.Sprint(n), eval(fmt.Sprint("return ", n))...)
		c.Expect("1", "EVALSHA", one, "0")
	}
	c.Expect("[1 1 0]", "SCRIPT", "EXISTS", loaded, one, two)
	c.Expect("/evicted_scripts:1\r/", "INFO", "stats")
}

func TestTheCacheIsBoundedForLoadedScriptsToo(t *testing.T) {
	c := brokertest.Start(t).Dial()
	var shas []string
	for _, letter := range "abcde" {
		shas = append(shas, c.Do("SCRIPT", "LOAD", "return [["+strings.Repeat(string(letter), 26<<20)+"]]").Text)
	}
	c.Expect("[0 1 1 1 1]", append([]string{"SCRIPT", "EXISTS"}, shas...)...)
}

func TestDumpsOfLibrariesPassToRedisAndBack(t *testing.T) {
	broker, redis := brokertest.Start(t).Dial(), brokertest.StartRedis(t).Dial()
	for name, c := range map[string]*brokertest.Conn{"ours": broker, "theirs": redis} {
		c.Do("FUNCTION", "LOAD", fmt.Sprintf("#!lua name=%s\nredis.register_function('%[1]s', function() return #%q end)", name, strings.Repeat("ab", 500)))
	}
	ours, theirs := broker.Do("FUNCTION", "DUMP").Text, redis.Do("FUNCTION", "DUMP").Text
	broker.Expect("+OK", "FUNCTION", "RESTORE", theirs)
	broker.Expect("1000", "FCALL", "theirs", "0")
	redis.Expect("+OK", "FUNCTION", "RESTORE", ours)
	redis.Expect("1000", "FCALL", "ours", "0")
}
