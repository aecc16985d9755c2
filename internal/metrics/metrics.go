// Package metrics serves /metrics, /healthz and /readyz.
//
// It keeps no figures of its own. A scrape runs INFO, LATENCY HISTOGRAM and QINFO as the scraper's user, so
// it shows what that user may see, and the broker pays nothing between scrapes.
package metrics

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.org/broker/internal/census"
	"example.org/broker/internal/inproc"
	"example.org/broker/internal/web"
)

// memory is how long a scraper is remembered, and a list that has run empty.
const memory = 10 * time.Minute

type exporter struct {
	site    *web.Site
	prober  *prober
	census  *census.Census
	process *prometheus.Registry

	mu       sync.Mutex
	scrapers map[string]*scraper // by user
}

// scraper is what has been chosen for one user. Its scrapes take turns.
type scraper struct {
	lastSeen time.Time // guarded by the exporter

	sync.Mutex
	queues, groups roster
}

// Mount adds the endpoints to a site. The function condition asks the broker's loop, and fails with
// inproc.ErrLoading or inproc.ErrClosed while there is none.
func Mount(site *web.Site, condition func(context.Context) (Condition, error)) {
	e := &exporter{
		site: site, prober: &prober{ask: condition}, census: census.NewStanding(site.Server, memory),
		process: prometheus.NewRegistry(), scrapers: map[string]*scraper{},
	}
	e.process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	site.HandleFunc("GET /metrics", e.serveMetrics)
	site.HandleFunc("GET /healthz", e.prober.serveHealth)
	site.HandleFunc("GET /readyz", e.prober.serveReadiness)
}

func (e *exporter) serveMetrics(w http.ResponseWriter, r *http.Request) {
	s, err := e.scrape(r)
	if err != nil {
		web.Refuse(w, err)
		return
	}
	broker := prometheus.NewRegistry()
	broker.MustRegister(s)
	promhttp.HandlerFor(prometheus.Gatherers{e.process, broker}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// scrape needs INFO. Another part that fails is left out, which broker_scrape_complete tells.
func (e *exporter) scrape(r *http.Request) (*scrape, error) {
	conn, caller, err := e.site.DialCaller(r, inproc.Options{Name: "metrics", Quiet: true})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, err := conn.Do("INFO", "default", "commandstats")
	if err != nil {
		return nil, err
	}
	condition, err := e.prober.condition()
	if err != nil {
		return nil, err
	}
	s, info := &scrape{conn: conn, descs: map[string]*prometheus.Desc{}}, fields(reply.Info())
	s.addInfo(info)
	s.add(ready, flag(condition.Unready == ""))
	s.add(complete, flag(s.addCommandDurations(info) == nil), "latency")

	found, whole := s.addTotals(r.Context(), e.census, census.Asker{Caller: caller, Grant: conn.Grant}, info)
	err = s.addChosen(e.scraperFor(conn.User), found, condition.MaxQueues)
	s.add(complete, flag(whole && err == nil), "queues")
	return s, nil
}

func (e *exporter) scraperFor(user string) *scraper {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.scrapers, func(_ string, s *scraper) bool { return time.Since(s.lastSeen) > memory })
	if e.scrapers[user] == nil {
		e.scrapers[user] = &scraper{queues: roster{}, groups: roster{}}
	}
	e.scrapers[user].lastSeen = time.Now()
	return e.scrapers[user]
}

var (
	ready    = family{"ready", "Whether /readyz says yes.", nil}
	complete = family{"scrape_complete", "Whether this part of the scrape is whole.", []string{"part"}}
)
