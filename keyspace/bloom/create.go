package bloom

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/flat"
)

const (
	maxCapacity  = 1 << 30
	maxExpansion = 1 << 15
	// maxErrorRate is what any higher rate is taken as.
	maxErrorRate = 0.25
)

const (
	errNotFound command.Error = "ERR not found"
	errTooLarge command.Error = "ERR Insufficient memory to create filter"
	errNoGrowth command.Error = "Nonscaling filters cannot expand"
)

// plan is how to create a filter.
type plan struct {
	errorRate  float64
	capacity   int64
	expansion  int64
	nonScaling bool
}

var defaultPlan = plan{errorRate: 0.01, capacity: 100, expansion: 2}

// The setters report whether the word is a number at all, and whether it is one in range.

func (p *plan) setErrorRate(word []byte) (number, valid bool) {
	p.errorRate, number = resp.ParseFloat(word)
	return number, number && p.errorRate > 0 && p.errorRate < 1
}

func (p *plan) setCapacity(word []byte) (number, valid bool) {
	p.capacity, number = resp.ParseInt(word)
	return number, number && p.capacity >= 1 && p.capacity <= maxCapacity
}

func (p *plan) setExpansion(word []byte) (number, valid bool) {
	p.expansion, number = resp.ParseInt(word)
	return number, number && p.expansion >= 0 && p.expansion <= maxExpansion
}

// create writes an empty filter to a missing key.
func (p *plan) create(c *keyspace.Call, e *flat.Editor) error {
	errorRate, expansion := min(p.errorRate, maxErrorRate), p.expansion
	if p.nonScaling {
		expansion = 0
	}
	if expansion > 0 {
		errorRate /= 2 // the other half is for the layers to come
	}
	first, ok := newLayer(0, p.capacity, errorRate, expansion)
	if !ok || !affordable(c, first.end()) {
		return errTooLarge
	}
	first.write(e)
	return nil
}

// affordable reports whether maxmemory could hold a new filter once it is in use. Until then it takes
// next to nothing, so it would pass the server's own check.
func affordable(c *keyspace.Call, size int) bool {
	limit := c.Config().MaxMemory
	return limit == 0 || int64(size) <= limit || c.Replaying()
}

func edit(c *keyspace.Call) (flat.Editor, error) { return flat.Edit(c, keyspace.Bloom, c.Args[1]) }

func changed(c *keyspace.Call, event string) { c.Changed(c.Args[1], config.EventModule, event) }

func (p *plan) parseReserve(words [][]byte) error {
	if number, valid := p.setErrorRate(words[0]); !valid {
		return refusal(number, "error rate", "(0.000000, 1.000000)")
	}
	if number, valid := p.setCapacity(words[1]); !valid {
		return refusal(number, "capacity", "[1, 1073741824]")
	}
	expands := false
	for words = words[2:]; len(words) > 0; words = words[1:] {
		switch {
		case command.Is(words[0], "NONSCALING"):
			p.nonScaling = true
		case !command.Is(words[0], "EXPANSION"):
			return command.ErrSyntax
		case len(words) == 1:
			return command.Error("ERR no expansion")
		default:
			words = words[1:]
			if number, valid := p.setExpansion(words[0]); !valid {
				return refusal(number, "expansion", "[0, 32768]")
			}
			expands = p.expansion > 0
		}
	}
	if expands && p.nonScaling {
		return errNoGrowth
	}
	return nil
}

func refusal(isNumber bool, what, validRange string) error {
	if isNumber {
		return command.Errorf("ERR %s must be in the range %s", what, validRange)
	}
	return command.Errorf("ERR bad %s", what)
}

func reserve(c *keyspace.Call) error {
	p := defaultPlan
	if err := p.parseReserve(c.Args[2:]); err != nil {
		return err
	}
	e, err := edit(c)
	if err != nil {
		return err
	}
	if e.Found {
		return command.Error("ERR item exists")
	}
	if err := p.create(c, &e); err != nil {
		return err
	}
	changed(c, "bf.reserve")
	c.Reply.OK()
	return nil
}
