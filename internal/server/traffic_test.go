package server_test

import (
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestInfoCountsMessages(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t)
	c := s.Dial()
	s.Dial().Do("SUBSCRIBE", "news")
	s.Dial().Do("PSUBSCRIBE", "n*")
	for _, step := range []struct{ command, in, out string }{
		{"LPUSH q a b c d e", "5", "0"},
		{"QPUSH q f DELAY 600000", "6", "0"},
		{"RPOP q 2", "6", "2"},
		{"RPOP missing", "6", "2"},
		{"LMOVE q busy RIGHT LEFT", "6", "3"},
		{"QLEASE 1 600000 1 q COUNT 9", "6", "5"},
		{"XADD s * f v", "7", "5"},
		{"XGROUP CREATE s g 0", "7", "5"},
		{"XREAD STREAMS s 0", "7", "6"},
		{"XREADGROUP GROUP g c STREAMS s >", "7", "7"},
		{"XRANGE s - +", "7", "7"},
		{"PUBLISH news m", "8", "9"},
		{"CONFIG RESETSTAT", "0", "0"},
	} {
		c.Do(strings.Fields(step.command)...)
		if info := c.Do("INFO", "stats").Text; !strings.Contains(info, "total_messages_in:"+step.in+"\r\ntotal_messages_out:"+step.out+"\r\n") {
			t.Fatalf("after %s, want %s in and %s out:\n%s", step.command, step.in, step.out, info)
		}
	}
}
