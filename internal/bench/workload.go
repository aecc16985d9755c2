package bench

import (
	"context"
	"fmt"
	"time"
)

// A workload is a kind of traffic and its dimensions. A dimension that is zero
// in the catalogue does not apply, and its flag leaves it alone.
type workload struct {
	title   string
	summary string
	unit    string // what the rate counts
	extra   bool   // it runs only if it is named
	play    func(context.Context, *trial) error
	dimensions
	manner

	duration time.Duration
	rate     int  // messages offered each second; zero is as many as the server takes
	probe    bool // time PINGs meanwhile
	policies int  // to set first
}

type dimensions struct {
	producers int
	consumers int
	depth     int // commands in a pipeline, and COUNT in a stream read
	size      int // bytes in a payload
	keys      int // distinct keys or patterns
	elements  int // in each key of a survey
	backlog   int // bytes to pile up before the first is consumed
	delayed   int // jobs that wait for their time, which only the broker can do
}

var catalogue = []workload{
	{
		title: "queue", summary: "8 clients LPUSH and 8 BRPOP, 64 deep", unit: "jobs", play: playQueue,
		dimensions: dimensions{producers: 8, consumers: 8, depth: 64, size: 100},
	}, {
		title: "groups", summary: "8 clients XADD, 64 deep; 8 XREADGROUP COUNT 64, then XACK", unit: "jobs", play: playGroups,
		dimensions: dimensions{producers: 8, consumers: 8, depth: 64, size: 100},
	}, {
		title: "leases", summary: "8 clients LPUSH; 8 QLEASE and QACK, 64 deep (on Redis, BLMOVE and LREM)", unit: "jobs", play: playLeases,
		dimensions: dimensions{producers: 8, consumers: 8, depth: 64, size: 100},
	}, {
		title: "queue-4k", summary: "queue with 4 KB jobs, 16 deep", unit: "jobs", play: playQueue,
		dimensions: dimensions{producers: 8, consumers: 8, depth: 16, size: 4096},
	}, {
		title: "queue-single", summary: "queue with 25 and 25 clients, one command at a time", unit: "jobs", play: playQueue,
		dimensions: dimensions{producers: 25, consumers: 25, depth: 1, size: 100},
	}, {
		title: "groups-single", summary: "groups with 25 and 25 clients, one entry at a time", unit: "jobs", play: playGroups,
		dimensions: dimensions{producers: 25, consumers: 25, depth: 1, size: 100},
	}, {
		title: "fanout", summary: "PUBLISH to 50 subscribers, 64 deep", unit: "deliveries", play: playFanout,
		dimensions: dimensions{producers: 1, consumers: 50, depth: 64, size: 100},
	}, {
		title: "fanout-single", summary: "PUBLISH to 50 subscribers, one at a time", unit: "deliveries", play: playFanout,
		dimensions: dimensions{producers: 1, consumers: 50, depth: 1, size: 100},
	}, {
		title: "fanout-writes", summary: "fanout-single while 8 other clients INCR", unit: "deliveries", play: playFanoutBesideWrites, extra: true,
		dimensions: dimensions{producers: 1, consumers: 50, depth: 1, size: 100},
	}, {
		title: "patterns", summary: "PUBLISH past 1,000 patterns of which one matches, 64 deep", unit: "messages", play: playPatterns,
		dimensions: dimensions{producers: 1, consumers: 1, depth: 64, size: 100, keys: 1000},
	}, {
		title: "set-get", summary: "8 clients SET then GET over 1M keys, 32 pairs deep", unit: "commands", play: playSetGet,
		dimensions: dimensions{producers: 8, depth: 32, size: 100, keys: 1_000_000},
	}, {
		title: "backlog", summary: "fill a list with 1 GB of 1 KB jobs, then pop them in order", unit: "jobs", play: playListBacklog, extra: true,
		dimensions: dimensions{depth: 512, size: 1024, backlog: 1 << 30},
	}, {
		title: "backlog-stream", summary: "fill a stream likewise, read it in order, then XTRIM", unit: "jobs", play: playStreamBacklog, extra: true,
		dimensions: dimensions{depth: 512, size: 1024, backlog: 1 << 30},
	}, {
		title: "delays", summary: "keep 5M delayed jobs waiting, and time how late they come out (broker only)", unit: "jobs", play: playDelays, extra: true,
		dimensions: dimensions{producers: 4, consumers: 4, depth: 64, size: 100, delayed: 5_000_000},
	},
}

func playQueue(ctx context.Context, t *trial) error {
	list := t.key("list")
	if err := t.addPoppers(list); err != nil {
		return err
	}
	if err := t.addProducers(integerReply, "LPUSH", list); err != nil {
		return err
	}
	return t.exchange(ctx, 1)
}

func playGroups(ctx context.Context, t *trial) error {
	stream := t.key("stream")
	if err := t.server.do("XGROUP", "CREATE", stream, streamGroup, "$", "MKSTREAM"); err != nil {
		return err
	}
	if err := t.addWorkers(stream); err != nil {
		return err
	}
	if err := t.addProducers(stringReply, "XADD", stream, "*", streamField); err != nil {
		return err
	}
	return t.exchange(ctx, 1)
}

func playFanout(ctx context.Context, t *trial) error {
	channel := t.name("news")
	return broadcast(ctx, t, channel, []string{"message", channel}, []string{"SUBSCRIBE", channel})
}

func playFanoutBesideWrites(ctx context.Context, t *trial) error {
	const writers = 8
	incr := command("INCR", t.key("counter"))
	if err := t.connect(writers, func(int) client { return &bystander{pipeline{trial: t}, incr} }); err != nil {
		return err
	}
	return playFanout(ctx, t)
}

func playPatterns(ctx context.Context, t *trial) error {
	// The tenant's number comes before the trial's ID. A long shared prefix
	// would slow a server that tries each pattern, and flatter one that does not.
	tenant := func(n int) string { return fmt.Sprintf("%s:%06d.%s.", namespace, n, t.id) }
	subscriptions := make([][]string, t.keys)
	for n := range subscriptions {
		subscriptions[n] = []string{"PSUBSCRIBE", tenant(n) + "*"}
	}
	matching := tenant(t.keys / 2)
	channel := matching + "news"
	return broadcast(ctx, t, channel, []string{"pmessage", matching + "*", channel}, subscriptions...)
}

// broadcast publishes to consumers who have each made all the subscriptions,
// and who expect every payload to follow the words of envelope.
func broadcast(ctx context.Context, t *trial, channel string, envelope []string, subscriptions ...[]string) error {
	t.ledger.audience = t.consumers
	head := upToPayload(t.size, envelope...)
	subscriber := func(i int) client { return &listener{trial: t, member: i, head: head} }
	if err := t.connect(t.consumers, subscriber, subscriptions...); err != nil {
		return err
	}
	if err := t.addProducers(integerReply, "PUBLISH", channel); err != nil {
		return err
	}
	return t.exchange(ctx, 1)
}

func playSetGet(ctx context.Context, t *trial) error {
	if t.keys < t.producers {
		return fmt.Errorf("%d keys are too few for %d clients", t.keys, t.producers)
	}
	t.litter = func(yield func(string) bool) {
		for n := 0; n < t.keys && yield(t.numberedKey(n)); n++ {
		}
	}
	if err := t.addSetters(); err != nil {
		return err
	}
	const commandsPerMessage = 2
	return t.exchange(ctx, commandsPerMessage)
}

func playListBacklog(ctx context.Context, t *trial) error {
	list := t.key("list")
	if err := fillBacklog(ctx, t, integerReply, "LPUSH", list); err != nil {
		return err
	}
	if err := t.addPoppers(list); err != nil {
		return err
	}
	return t.drain(ctx, func() error { return nil })
}

func playStreamBacklog(ctx context.Context, t *trial) error {
	stream := t.key("stream")
	if err := fillBacklog(ctx, t, stringReply, "XADD", stream, "*", streamField); err != nil {
		return err
	}
	if err := t.addReader(stream); err != nil {
		return err
	}
	return t.drain(ctx, func() error { return t.server.do("XTRIM", stream, "MAXLEN", "0") })
}

func fillBacklog(ctx context.Context, t *trial, reply func(*scanner), args ...string) error {
	// Order is defined only between one producer and one consumer.
	t.producers, t.consumers, t.ledger.ordered = 1, 1, true
	if err := t.addProducers(reply, args...); err != nil {
		return err
	}
	return t.fill(ctx)
}
