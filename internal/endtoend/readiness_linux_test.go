package endtoend

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestOnAFullDiskTheBrokerIsReadyForWorkersOnly(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s, addr := brokertest.StartWithHTTP(t, "--dir", d.dir)
		awaitBallast(t, s.Dial())
		d.takeAllSpace()
		awaitShortage(t, s.Dial(), "disk space")
		for path, want := range map[string]string{
			"/healthz": "ok", "/readyz": "ok", "/readyz?writable": "short of disk space", "/metrics": "\nbroker_disk_shortage 1\n",
		} {
			response, err := http.Get("http://" + addr + path)
			must(t, err)
			body, _ := io.ReadAll(response.Body)
			if response.Body.Close(); !strings.Contains(string(body), want) {
				t.Errorf("%s: got %s", path, body)
			}
		}
		d.giveBack()
	})
}
