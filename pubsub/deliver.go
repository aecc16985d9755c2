package pubsub

import "example.org/broker/internal/resp"

// words are how the replies and messages of each kind begin.
var words = [kinds]struct{ subscribe, unsubscribe, message string }{
	channel:      {"subscribe", "unsubscribe", "message"},
	pattern:      {"psubscribe", "punsubscribe", "pmessage"},
	shardChannel: {"ssubscribe", "sunsubscribe", "smessage"},
}

const (
	// From sharedFrom subscribers on, a topic's messages are not copied for each. They are encoded one
	// after another into a slab of the topic's, so a subscriber's output refers to a whole run of them.
	sharedFrom = 8
	maxSlab    = 64 << 10
)

// message is the buffers in which a message is encoded, once for each protocol that needs it.
type message struct {
	encoder resp.Writer
	scratch [2][]byte
}

// deliver sends a message to the subscribers of a topic, which may be nil, and returns their number.
func (h *Hub) deliver(t *topic, k kind, name, payload []byte) int {
	if t == nil {
		return 0
	}
	var encoded [2][]byte
	shared := len(t.subscriptions) >= sharedFrom || resp.Shareable(payload) || resp.Shareable(name)
	for _, sub := range t.subscriptions {
		w, protocol := sub.inbox.NextMessage(), 0
		if w.RESP3 {
			protocol = 1
		}
		if encoded[protocol] == nil {
			m := &h.message
			m.encoder.RESP3 = w.RESP3
			encode(&m.encoder, t, k, name, payload)
			if shared {
				encoded[protocol] = t.keep(&m.encoder, protocol)
			} else {
				m.scratch[protocol] = m.encoder.Drain(m.scratch[protocol][:0])
				encoded[protocol] = m.scratch[protocol]
			}
		}
		if shared {
			w.Share(encoded[protocol])
		} else {
			w.Append(encoded[protocol])
		}
	}
	h.Deliveries += int64(len(t.subscriptions))
	return len(t.subscriptions)
}

// keep moves an encoded message to memory that never changes. Slabs start small, as most topics are quiet.
func (t *topic) keep(encoder *resp.Writer, protocol int) []byte {
	slab, size := t.slabs[protocol], encoder.Len()
	if size > maxSlab/16 {
		return encoder.Drain(make([]byte, 0, size))
	}
	if cap(slab)-len(slab) < size {
		slab = make([]byte, 0, min(2*cap(slab)+size, maxSlab))
	}
	t.slabs[protocol] = encoder.Drain(slab)
	return t.slabs[protocol][len(slab):]
}

func encode(w *resp.Writer, t *topic, k kind, name, payload []byte) {
	if k == pattern {
		w.Push(4)
		w.String(words[k].message)
		w.String(t.name)
	} else {
		w.Push(3)
		w.String(words[k].message)
	}
	w.Bulk(name)
	w.Bulk(payload)
}
