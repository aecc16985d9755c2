package consumergroups_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/keyspace"
)

// expectSameAfterReplay fails unless the journal leads to the streams as they are.
func (d *direct) expectSameAfterReplay(keys ...string) {
	state := func() (all string) {
		for _, key := range keys {
			all += d.do("XINFO", "STREAM", key, "FULL", "COUNT", 0) + d.do("QINFO", key)
		}
		return all
	}
	before := state()
	if d.Crash(); state() != before {
		d.Errorf("the replay ends as %s", d.ask("QINFO", keys[0]))
	}
}

func TestAReadFindsAnEntryBehindAnyNumberThatItCannotHave(t *testing.T) {
	const obstacles = 700
	release := func(d *direct, group, mode string) {
		for id := 1; id <= obstacles; id++ {
			d.do("XNACK", "s", group, mode, "IDS", 1, id, "FORCE")
		}
	}
	states := map[string]func(*direct){
		"sent back to another group": func(d *direct) {
			d.do("XGROUP", "CREATE", "s", "other", "$")
			release(d, "other", "FATAL")
			d.do("XTRIM", "s", "MAXLEN", 0)
			d.do("QREDRIVE", "s")
			d.do("XADD", "s", "*", "job", "wanted")
		},
		"released and deleted": func(d *direct) {
			release(d, "g", "FAIL")
			d.do("XTRIM", "s", "MAXLEN", 0)
			d.do("XNACK", "s", "g", "FAIL", "IDS", 1, d.ask("XADD", "s", "*", "job", "wanted").Text, "FORCE")
			d.do("XGROUP", "SETID", "s", "g", "$")
		},
		"released and spent": func(d *direct) {
			for id := 1; id <= obstacles; id++ {
				d.do("XNACK", "s", "g", "FAIL", "IDS", 1, id, "FORCE", "RETRYCOUNT", 2)
			}
			d.do("XNACK", "s", "g", "FAIL", "IDS", 1, d.ask("XADD", "s", "*", "job", "wanted").Text, "FORCE")
			d.do("XGROUP", "SETID", "s", "g", "$")
			d.do("POLICY", "SET", "s", "MAX-DELIVERIES", 2)
		},
	}
	for name, prepare := range states {
		for _, reader := range []struct {
			canBlock bool
			options  []any
		}{{true, nil}, {false, nil}, {false, []any{"BLOCK", 0}}} {
			t.Run(fmt.Sprint(name, reader), func(t *testing.T) {
				d := openDirect(t)
				d.do("POLICY", "SET", "s", "MAX-DELIVERIES", 5)
				d.fill(obstacles)
				d.do("XGROUP", "CREATE", "s", "g", "$")
				prepare(d)

				read := words(slices.Concat([]any{"XREADGROUP", "GROUP", "g", "ann"}, reader.options, []any{"STREAMS", "s", ">"})...)
				d.CanBlock = reader.canBlock
				turns := 1
				for ; errors.Is(d.Try(read), keyspace.ErrBlocked); turns++ {
					if d.Retried = true; d.Wait.RetryAt != d.Keyspace.Now || turns > obstacles {
						t.Fatal("the reader waits")
					}
				}
				reply, _ := brokertest.Parse(d.LastReply())
				if reply.IsNull() || reply.Elems[0].Elems[1].Elems[0].Elems[1].Field("job").Text != "wanted" {
					t.Fatalf("the reader gets %s", reply)
				}
				if reader.canBlock && turns == 1 {
					t.Error("other clients had no turn")
				}
				d.expectSameAfterReplay("s")
			})
		}
	}
}
