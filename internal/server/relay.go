package server

import (
	"bytes"
	"time"

	"github.com/nats-io/nuid"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/pubsub"
)

// In a group, messages travel in the log, so every node delivers them in one order with the writes. The leader
// records each. A follower forwards its clients' to the leader, followed by a token, and holds their replies
// until the token comes back in the log:
//
//	record:  relay · PUBLISH or SPUBLISH · channel · message, or relay · token
//	forward: the same words as requests, without the first

// forwardTime is how long a follower waits for its token.
const forwardTime = 3 * time.Second

type relay struct {
	outgoing resp.Writer // the messages of a follower's open batch
	token    []byte      // of the batch that is on its way
	deadline time.Duration

	forwarded [][]byte // to the leader, and not published yet
}

func (r *relay) forwardIsOverdue(now time.Duration) bool { return r.token != nil && now > r.deadline }

func (r *relay) queueForward(words ...[]byte) {
	r.outgoing.Array(len(words))
	for _, word := range words {
		r.outgoing.Bulk(word)
	}
}

func isPublish(args [][]byte) bool { return command.Is(args[0], "PUBLISH") || isShardPublish(args) }

func isShardPublish(args [][]byte) bool { return command.Is(args[0], "SPUBLISH") }

// publishInGroup runs PUBLISH or SPUBLISH. As in a cluster of Redis, the reply counts this node's subscribers.
func (c *client) publishInGroup(call *pubsub.Call, handler func(*pubsub.Call) error) error {
	s, g := c.server, c.server.group
	if g.term == 0 && g.leader == "" {
		return errNoLeader
	}
	if c.seesData(); g.term == 0 {
		c.needs, _ = s.Store.OpenBatch()
		g.queueForward(call.Args...)
		g.store.Await()
		c.out.Int(s.hub.Receivers(isShardPublish(call.Args), call.Args[1]))
		return nil
	}
	err := handler(call)
	if err == nil {
		s.Relay(call.Args...)
	}
	return err
}

func (s *Server) forwardMessages() error {
	g := s.group
	g.token, g.deadline = []byte(nuid.Next()), s.now+forwardTime
	g.queueForward(g.token)
	return g.Forward(g.outgoing.Drain(nil))
}

// publishForwarded does on the leader what the followers' clients asked for.
func (s *Server) publishForwarded() {
	g := s.group
	for len(g.forwarded) > 0 && !s.Store.Congested() {
		s.cause, _ = s.Store.OpenBatch()
		var parser resp.Parser
		for requests := g.forwarded[0]; len(requests) > 0; {
			words, size, err := parser.Next(requests, nil)
			if err != nil || size == 0 {
				break
			}
			if requests = requests[size:]; len(words) == 3 {
				// The follower refuses a channel that is captured, unless the policy is newer than its data.
				if s.Keyspace.Captures(words[1]) && s.Keyspace.Capture(words[1], words[2]) != nil {
					break
				}
				s.hub.Deliver(isShardPublish(words), words[1], words[2])
				if s.replicas.mirror != nil {
					s.replicas.mirror.Relay(s.Keyspace.DB(0), words)
				}
			}
			s.Relay(words...)
		}
		g.forwarded[0], g.forwarded = nil, g.forwarded[1:]
		s.Keyspace.ServeWaiters()
	}
}

// deliverRelayed replays a record of Relay.
func (s *Server) deliverRelayed(words [][]byte) {
	switch g := s.group; {
	case len(words) == 3 && !g.isRepeating():
		s.hub.Deliver(isShardPublish(words), words[1], words[2])
	case len(words) == 1 && bytes.Equal(words[0], g.token):
		g.token = nil
		g.store.Confirm()
	}
}

// isRepeating reports whether the entry that is being replayed has had its messages delivered before.
func (g *member) isRepeating() bool {
	return g != nil && g.term == 0 && g.store.Applied() <= g.seenThrough
}
