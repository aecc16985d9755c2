package endtoend

import (
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestNobodyGetsACapturedMessageThatWasNotStored(t *testing.T) {
	d := &slowDisk{}
	dial, _ := onSlowDisk(t, d)
	publisher, subscriber, unrelated := dial(), dial(), dial()
	must(t, publisher.Send("POLICY", "SET", "orders", "CAPTURE", "log"))
	receive(t, publisher, "+OK")
	_, err := subscriber.Do("SUBSCRIBE", "orders")
	must(t, err)

	d.stall.Lock()
	must(t, publisher.Send("PUBLISH", "orders", "teapot"))
	brokertest.Await(t, "the write", func() bool { return d.writing.Load() > 0 })
	for range 20 { // other channels wait for no disk, and the server has had time to send the message
		must(t, unrelated.Send("PUBLISH", "elsewhere", "m"))
		receive(t, unrelated, "0")
	}
	d.failing.Store(true)
	d.stall.Unlock()
	expectClosed(t, publisher)
	expectClosed(t, subscriber)
}
