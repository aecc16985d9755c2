package endtoend

import (
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestAReplicaIsSentOnlyWhatIsDurable(t *testing.T) {
	for _, fails := range []bool{false, true} {
		d := &slowDisk{}
		dial, _ := onSlowDisk(t, d)
		// It resumes at the end of a history that another has begun, so that it gets only commands.
		control, replica := dial(), dial()
		must(t, dial().Send("PSYNC", "?", "-1"))
		must(t, brokertest.Poll(func() (bool, error) {
			active, err := control.Info("replication", "repl_backlog_active")
			return active == "1", err
		}))
		history, err := control.Info("replication", "master_replid")
		must(t, err)
		must(t, replica.Send("PSYNC", history, "1"))
		receive(t, replica, "+CONTINUE")

		witnesses(t, d, dial)
		d.failing.Store(fails)
		d.stall.Unlock()
		got, err := replica.Receive()
		for got.String() == `["PING"]` {
			got, err = replica.Receive()
		}
		if fails != brokertest.IsClosed(err) {
			t.Errorf("the write fails: %v; the replica gets %s, %v", fails, got, err)
		}
	}
}
