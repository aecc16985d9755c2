package server

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
)

// BenchmarkPipeline times the way from a request's bytes to its record and its reply, without socket or journal.
func BenchmarkPipeline(b *testing.B) {
	const depth = 64
	payload := strings.Repeat("x", 100)
	for name, commands := range map[string][]string{
		"queue":   {"LPUSH jobs " + payload, "BRPOP jobs 0"},
		"strings": {"SET key:# " + payload, "GET key:#"},
		"ping":    {"PING"},
	} {
		var requests []byte
		for _, command := range commands {
			for i := range depth {
				words := strings.Fields(strings.ReplaceAll(command, "#", fmt.Sprint(i)))
				requests = resp.AppendRequest(requests, words...)
			}
		}
		b.Run(name, func(b *testing.B) {
			c := idleClient(b)
			c.execute([]byte("RPUSH jobs" + strings.Repeat(" "+payload, depth) + "\r\n"))
			var executing time.Duration
			for b.Loop() {
				began := time.Now()
				for rest := requests; len(rest) > 0; {
					rest = rest[c.execute(rest):]
				}
				executing += time.Since(began)
				c.out.Discard(c.out.Len())
				c.server.Store.Commit()
				c.server.Store.Work(time.Millisecond)
			}
			if c.server.stats.errorReplies > 0 {
				b.Fatal(c.server.stats.errors)
			}
			b.ReportMetric(float64(executing)/float64(b.N*depth*len(commands)), "ns/command")
		})
	}
}

// idleClient belongs to a server whose loop does not run.
func idleClient(b *testing.B) *client {
	cfg := config.Default()
	cfg.AppendFsync = "no"
	s := openOnSocket(b, cfg, Options{})
	b.Cleanup(func() {
		s.Stop()
		_ = s.Run()
	})
	near, far := net.Pipe()
	b.Cleanup(func() { far.Close() })
	return s.welcome(near)
}
