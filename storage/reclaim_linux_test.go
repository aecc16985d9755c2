package storage

import (
	"testing"

	"example.org/broker/internal/host"
)

func TestValueLogsDoNotStayInResidentMemory(t *testing.T) {
	y := newYard(t, 64<<10)
	ids := y.store(3 * mappedSlack / 2 / y.size)
	y.reopen()
	y.mustHold(ids)
	before := host.MappedMemory()
	if y.dropPages(); host.MappedMemory() > before-mappedSlack {
		t.Errorf("%d MB of %d MB are still mapped", host.MappedMemory()>>20, before>>20)
	}
	y.mustHold(ids)
}
