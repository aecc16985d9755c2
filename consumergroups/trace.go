package consumergroups

import "example.org/broker/streams"

// Tracer hears of changes to a stream's groups. That a group is created or destroyed is plain from
// the journal.
type Tracer interface {
	// Editing precedes any change to a group, and returns who is to hear of it. The progress is the
	// group's own, and so shows where the group has gone since.
	Editing(group string, progress *streams.Progress) GroupTracer
}

// GroupTracer hears of changes to one group.
type GroupTracer interface {
	Enrolled(consumer string)
	Dismissed(consumer string)
	// Delivered says that an entry is pending on these terms, for a consumer unless it is released.
	Delivered(d Delivery, consumer string, released bool)
	// Settled says that an entry is no longer pending.
	Settled(streams.ID)
}

// Trace has a tracer hear of a stream's groups, or with nil no longer.
func Trace(s *streams.Stream, t Tracer) {
	if gs := groupsOf(s); gs != nil {
		for _, g := range gs.traced {
			g.consumers.tracer = nil
		}
		gs.tracing = tracing{tracer: t}
	}
}

type tracing struct {
	tracer Tracer
	traced []*group
}

func (t *tracing) editing(g *group) {
	if t.tracer != nil && g.consumers.tracer == nil {
		g.consumers.tracer, t.traced = t.tracer.Editing(g.name, &g.progress), append(t.traced, g)
	}
}

func (r *roster) traceDelivery(d *delivery) {
	r.tracer.Delivered(Delivery{d.id, d.time, d.count}, r.nameAt(d.owner), d.owner == nobody)
}
