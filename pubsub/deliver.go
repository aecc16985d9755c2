package pubsub

import "example.org/broker/internal/resp"

// words are how the replies and messages of each kind begin.
var words = [kinds]struct{ subscribe, unsubscribe, message string }{
	channel:      {"subscribe", "unsubscribe", "message"},
	pattern:      {"psubscribe", "punsubscribe", "pmessage"},
	shardChannel: {"ssubscribe", "sunsubscribe", "smessage"},
}

// message is the buffers in which a message is encoded, once for each protocol that needs it.
type message struct {
	encoder resp.Writer
	encoded [2][]byte
}

// deliver sends a message to the subscribers of a topic, which may be nil, and returns their number.
func (h *Hub) deliver(t *topic, k kind, name, payload []byte) int {
	if t == nil {
		return 0
	}
	m := &h.message
	for _, sub := range t.subscriptions {
		w, protocol := sub.inbox.NextMessage(), 0
		if w.RESP3 {
			protocol = 1
		}
		if len(m.encoded[protocol]) == 0 {
			m.encoder.RESP3 = w.RESP3
			encode(&m.encoder, t, k, name, payload)
			m.encoded[protocol] = m.encoder.Drain(m.encoded[protocol])
		}
		if encoded := m.encoded[protocol]; resp.Shareable(encoded) {
			w.Share(encoded)
		} else {
			w.Append(encoded)
		}
	}
	for protocol, encoded := range m.encoded {
		if m.encoded[protocol] = encoded[:0]; resp.Shareable(encoded) {
			m.encoded[protocol] = nil
		}
	}
	return len(t.subscriptions)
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
