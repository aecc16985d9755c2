package blob

import "example.org/broker/storage"

// The stored form:
//
//	blob: size, a child for the first part, then a child for each span that the size calls for
//	span: n, then n × (is written, a child for the part if so)
//	part: its bytes, which zeros follow up to the end of its share

// Encode writes the blob into its owner's stored form.
func (b *Blob) Encode(e *storage.Encoder) {
	e.Count(b.size)
	e.Child(&b.first)
	for _, s := range b.spans {
		e.Child(s)
	}
}

func (s *span) Encode(e *storage.Encoder) {
	e.Count(len(s.parts))
	for _, p := range s.parts {
		if e.Bool(p != nil); p != nil {
			e.Child(p)
		}
	}
}

func (p *part) Encode(e *storage.Encoder) { e.Bytes(p.bytes) }

// Decode loads the whole blob that Encode wrote.
func Decode(d *storage.Decoder) *Blob {
	b := &Blob{}
	b.Grow(d.Count())
	b.fill(&b.first, d.LoadChild(&b.first).Bytes())
	for _, s := range b.spans {
		listing := d.LoadChild(s)
		s.parts = make([]*part, listing.Count())
		for i := range s.parts {
			if written := listing.Bool(); written {
				s.parts[i] = &part{}
				b.fill(s.parts[i], listing.LoadChild(s.parts[i]).Bytes())
			}
		}
	}
	return b
}

// Drop gives up the blob's chunks. It must not be used again.
func (b *Blob) Drop(chunks *storage.Chunks) {
	if b.first.reusable() {
		chunks.Discard(&b.first)
	} else {
		chunks.Forget(&b.first, 0)
	}
	for _, s := range b.spans {
		chunks.Discard(s)
	}
}

func (s *span) Drop(chunks *storage.Chunks) {
	chunks.Forget(s, 0)
	for _, p := range s.parts {
		if p != nil {
			chunks.Discard(p)
		}
	}
}

func (p *part) Drop(chunks *storage.Chunks) {
	chunks.Forget(p, 0)
	p.retire()
}
