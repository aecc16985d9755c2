package metrics

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"example.org/broker/internal/inproc"
)

// Condition is what the broker's loop says of itself.
type Condition struct {
	// Unready is why clients should not be sent here, or empty. Unwritable is why they could not add data.
	Unready, Unwritable string
	// MaxQueues is the setting http-metrics-queues.
	MaxQueues int
}

// patience is how long the loop may be silent. It is longer than the default busy-reply-threshold.
const patience = 10 * time.Second

var errSilent = errors.New("the broker does not answer")

// prober puts one question to the loop at a time. Anybody may ask, so a stuck loop must not pile them up.
type prober struct {
	ask func(context.Context) (Condition, error)

	mu      sync.Mutex
	pending *probe
}

type probe struct {
	overdue  time.Time
	answered chan struct{} // closed when the fields below are set
	Condition
	err error
}

func (p *prober) condition() (Condition, error) {
	q := p.join()
	select {
	case <-q.answered:
		return q.Condition, q.err
	case <-time.After(time.Until(q.overdue)):
		return Condition{}, errSilent
	}
}

func (p *prober) join() *probe {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pending == nil {
		q := &probe{overdue: time.Now().Add(patience), answered: make(chan struct{})}
		p.pending = q
		go func() {
			q.Condition, q.err = p.ask(context.Background())
			p.mu.Lock()
			defer p.mu.Unlock()
			p.pending = nil
			close(q.answered)
		}()
	}
	return p.pending
}

// serveHealth says yes during recovery, which a restart would only begin again.
func (p *prober) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if _, err := p.condition(); errors.Is(err, errSilent) {
		verdict(w, err.Error())
	} else {
		verdict(w, "")
	}
}

func (p *prober) serveReadiness(w http.ResponseWriter, r *http.Request) {
	switch c, err := p.condition(); {
	case errors.Is(err, inproc.ErrLoading):
		verdict(w, "recovering")
	case errors.Is(err, inproc.ErrClosed):
		verdict(w, "stopping")
	case err != nil:
		verdict(w, err.Error())
	case c.Unready == "" && r.URL.Query().Has("writable"):
		verdict(w, c.Unwritable)
	default:
		verdict(w, c.Unready)
	}
}

func verdict(w http.ResponseWriter, objection string) {
	if objection != "" {
		http.Error(w, objection, http.StatusServiceUnavailable)
	} else {
		fmt.Fprintln(w, "ok")
	}
}
