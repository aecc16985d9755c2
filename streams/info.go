package streams

import "example.org/broker/internal/resp"

// InfoFields is the number of fields that ReplyInfo writes.
const InfoFields = 13

// ReplyInfo writes the fields with which both forms of XINFO STREAM begin.
func (s *Stream) ReplyInfo(w *resp.Writer, now int64) {
	number := func(name string, n int64) {
		w.String(name)
		w.Int64(n)
	}
	id := func(name string, id ID) {
		w.String(name)
		id.Reply(w)
	}
	m := &s.idempotence
	var receipts, producers int
	if m.window != nil {
		receipts, producers = m.window.count(m.oldest(now))
	}

	number("length", int64(s.Len()))
	// There is no radix tree. Blocks are what its keys would be, and it has at least one node more.
	number("radix-tree-keys", int64(s.blocks.len()))
	number("radix-tree-nodes", int64(s.blocks.len()+1))
	id("last-generated-id", s.last)
	id("max-deleted-entry-id", s.maxDeleted)
	number("entries-added", s.added)
	id("recorded-first-entry-id", s.first)
	number("idmp-duration", m.seconds)
	number("idmp-maxsize", m.maxSize)
	number("pids-tracked", int64(producers))
	number("iids-tracked", int64(receipts))
	number("iids-added", m.added)
	number("iids-duplicates", m.duplicates)
}

// ReplyHead writes an array of the first entries, up to limit.
func (s *Stream) ReplyHead(w *resp.Writer, limit int) { s.replyRun(w, 0, min(s.Len(), limit), forward) }

// ReplyAt writes the entry at a position, or null if the stream is empty.
func (s *Stream) ReplyAt(w *resp.Writer, position int) {
	if s.Len() == 0 {
		w.Null()
	} else {
		s.at(position).Reply(w)
	}
}
