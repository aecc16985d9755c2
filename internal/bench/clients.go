package bench

import (
	"strings"
	"time"
)

// A pipeline sends up to a workload's depth of new messages in one write, and
// no more until all are answered.
type pipeline struct {
	*trial
	waiting int
}

// fill calls encode for each message that can be sent now.
func (p *pipeline) fill(out []byte, now time.Duration, encode func(out []byte, sentAt time.Duration) []byte) []byte {
	if p.waiting > 0 {
		return out
	}
	for p.waiting < p.depth {
		due := p.schedule.due(p.ledger.sent, now)
		if due > now {
			break
		}
		out = encode(out, due)
		p.waiting++
	}
	p.unanswered += p.waiting
	return out
}

func (p *pipeline) answered() {
	p.waiting--
	p.unanswered--
}

// A producer sends messages with a command whose last argument is the payload.
type producer struct {
	pipeline
	head  string
	reply func(*scanner)
}

func integerReply(in *scanner) { in.number(':') }
func stringReply(in *scanner)  { in.bulk() }

func (t *trial) addProducers(reply func(*scanner), args ...string) error {
	head := upToPayload(t.size, args...)
	return t.connect(t.producers, func(int) client {
		return &producer{pipeline{trial: t}, head, reply}
	})
}

func (p *producer) request(out []byte, now time.Duration) []byte {
	return p.fill(out, now, func(out []byte, sentAt time.Duration) []byte {
		out = p.ledger.issue(append(out, p.head...), sentAt)
		return append(out, crlf...)
	})
}

func (p *producer) receive(in *scanner, _ time.Duration) error {
	for p.reply(in); in.commit(); p.reply(in) {
		p.answered()
	}
	return nil
}

// A listener takes messages that all arrive behind the same bytes. As it is, it
// makes a subscriber.
type listener struct {
	*trial
	member   int
	head     string
	received int
}

func (l *listener) request(out []byte, _ time.Duration) []byte { return out }

func (l *listener) receive(in *scanner, now time.Duration) error {
	for {
		in.literal(l.head)
		payload := in.body(l.size)
		if !in.commit() {
			return nil
		}
		if err := l.ledger.deliver(l.member, payload, now); err != nil {
			return err
		}
		l.received++
	}
}

// A popper is a listener that has to ask, with a pipeline of blocking pops.
type popper struct {
	listener
	pops  string
	asked int
}

func (t *trial) addPoppers(list string) error {
	head := upToPayload(t.size, list)
	pops := strings.Repeat(command("BRPOP", list, "0"), t.depth)
	return t.connect(t.consumers, func(int) client {
		return &popper{listener: listener{trial: t, head: head}, pops: pops}
	})
}

func (p *popper) request(out []byte, _ time.Duration) []byte {
	if p.received < p.asked {
		return out
	}
	p.asked += p.depth
	return append(out, p.pops...)
}

// A sink takes whatever comes.
type sink struct{}

func (sink) request(out []byte, _ time.Duration) []byte { return out }

func (sink) receive(in *scanner, _ time.Duration) error {
	*in = scanner{}
	return nil
}

// A bystander repeats a command that is not measured, one at a time, for as long as messages are sent.
type bystander struct {
	pipeline
	command string
}

func (b *bystander) request(out []byte, now time.Duration) []byte {
	if b.waiting > 0 || b.schedule.due(b.ledger.sent, now) == never {
		return out
	}
	b.waiting++
	b.unanswered++
	return append(out, b.command...)
}

func (b *bystander) receive(in *scanner, _ time.Duration) error {
	if integerReply(in); in.commit() {
		b.answered()
	}
	return nil
}
