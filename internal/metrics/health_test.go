package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/broker/internal/inproc"
)

func expectVerdict(t *testing.T, serve http.HandlerFunc, want string) {
	t.Helper()
	w := httptest.NewRecorder()
	serve(w, httptest.NewRequest(http.MethodGet, "/", nil))
	if got := strings.TrimSpace(w.Body.String()); got != want || (w.Code == http.StatusOK) != (want == "ok") {
		t.Errorf("got %d %s, want %s", w.Code, got, want)
	}
}

func TestARecoveringBrokerIsHealthyButNotReady(t *testing.T) {
	p := &prober{ask: func(context.Context) (Condition, error) { return Condition{}, inproc.ErrLoading }}
	expectVerdict(t, p.serveHealth, "ok")
	expectVerdict(t, p.serveReadiness, "recovering")
}

func TestAStuckLoopIsUnhealthyAndIsAskedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asked, unstuck, began := make(chan bool, 10), make(chan bool), time.Now()
		p := &prober{ask: func(context.Context) (Condition, error) {
			asked <- true
			<-unstuck
			return Condition{}, nil
		}}
		expectVerdict(t, p.serveHealth, errSilent.Error())
		expectVerdict(t, p.serveReadiness, errSilent.Error())
		if len(asked) != 1 || time.Since(began) != patience {
			t.Errorf("it was asked %d times in %v", len(asked), time.Since(began))
		}
		close(unstuck)
		synctest.Wait()
		expectVerdict(t, p.serveHealth, "ok")
	})
}
