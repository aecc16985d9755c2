package metrics

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"example.org/broker/internal/dashboard"
	"example.org/broker/internal/inproc"
)

// family declares a metric. Its name lacks the prefix, and ends in _total if it is a counter.
type family struct {
	name, help string
	labels     []string
}

// figure is a metric whose value is a field of INFO or of QINFO.
type figure struct {
	field string
	// per is how many of the field's units make one of the metric's.
	per        float64
	name, help string
}

const milli, micro = 1e3, 1e6

// scrape gathers the samples of one request. It is a prometheus.Collector.
type scrape struct {
	conn    *inproc.Conn
	descs   map[string]*prometheus.Desc
	samples []prometheus.Metric
}

// Describe promises nothing, since the metrics depend on the broker's role and on the user.
func (*scrape) Describe(chan<- *prometheus.Desc) {}

func (s *scrape) Collect(out chan<- prometheus.Metric) {
	for _, sample := range s.samples {
		out <- sample
	}
}

func (s *scrape) desc(f family) *prometheus.Desc {
	if s.descs[f.name] == nil {
		s.descs[f.name] = prometheus.NewDesc("broker_"+f.name, f.help, f.labels, nil)
	}
	return s.descs[f.name]
}

// add takes label values that are valid UTF-8. What clients have named must pass through label.
func (s *scrape) add(f family, value float64, labels ...string) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(f.name, "_total") {
		kind = prometheus.CounterValue
	}
	s.samples = append(s.samples, prometheus.MustNewConstMetric(s.desc(f), kind, value, labels...))
}

// addFigures leaves out those that the source does not have.
func (s *scrape) addFigures(figures []figure, source fields, names []string, values ...string) {
	for _, f := range figures {
		if _, there := source[f.field]; there {
			s.add(family{f.name, f.help, names}, source.number(f.field)/f.per, values...)
		}
	}
}

// fields are the named values of INFO, of one of its lines, or of a map.
type fields map[string]string

func (f fields) number(name string) float64 {
	n, _ := strconv.ParseFloat(f[name], 64)
	return n
}

// within returns the fields of a line such as "keys=3,expires=0".
func (f fields) within(name string) fields {
	inner := fields{}
	for pair := range strings.SplitSeq(f[name], ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			inner[name] = value
		}
	}
	return inner
}

// lines yields each line whose name has a prefix, under the rest of its name.
func (f fields) lines(prefix string, yield func(name string, line fields)) {
	for name := range f {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			yield(rest, f.within(name))
		}
	}
}

func fieldsOf(reply inproc.Reply) fields {
	f := fields{}
	for i := 0; i+1 < len(reply.Elems); i += 2 {
		f[reply.Elems[i].Text] = reply.Elems[i+1].Text
	}
	return f
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// longestLabel is how many bytes of a name are shown.
const longestLabel = 200

// label shows a name as the dashboard does. A long one ends in \# and its digest, and since escaping never
// gives that pair, no two names have the same label.
func label(name string) string {
	if len(name) <= longestLabel {
		return dashboard.Escape(name)
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf(`%s\#%x`, dashboard.Escape(name[:longestLabel]), digest[:16])
}
