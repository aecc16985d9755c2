package table

import (
	"example.org/broker/internal/alarm"
	"example.org/broker/storage"
)

// The stored form:
//
//	table: seed, pages, then a child for each group
//	group: a child for each of its pages
//	page:  n, then n × (kind, deadline, key, is object, value or object)

// groupPages is the number of pages that one group lists.
const groupPages = 256

type group struct {
	storage.Chunk
	pages []*page
}

type page struct {
	storage.Chunk
	contents
	due alarm.Alarm // no deadline here is earlier
}

// ObjectDecoder reads what the Encode of an object of the given kind wrote.
type ObjectDecoder func(kind uint8, d *storage.Decoder) Object

// Encode writes the table into its owner's stored form.
func (t *Table) Encode(e *storage.Encoder) {
	e.Uint(t.seed)
	e.Count(t.pages)
	for _, g := range t.groups {
		e.Child(g)
	}
}

func (g *group) Encode(e *storage.Encoder) {
	for _, p := range g.pages {
		e.Child(p)
	}
}

func (p *page) Encode(e *storage.Encoder) {
	e.Count(p.count)
	for _, r := range p.records {
		e.Count(int(r.kind()))
		e.Int(r.deadline())
		e.Bytes(p.key(r))
		object := p.object(r)
		if e.Bool(object != nil); object != nil {
			object.Encode(e)
		} else {
			e.Bytes(r.value())
		}
	}
}

// Decode loads the whole table that Encode wrote.
func Decode(d *storage.Decoder, decodeObject ObjectDecoder) *Table {
	return decode(d, decodeObject, 0)
}

// DecodeStamped is Decode for a table whose entries have stamps, which all start at 0.
func DecodeStamped(d *storage.Decoder, decodeObject ObjectDecoder) *Table {
	return decode(d, decodeObject, hasStamp)
}

func decode(d *storage.Decoder, decodeObject ObjectDecoder, stamped byte) *Table {
	t := &Table{chunks: d.Chunks(), seed: d.Uint(), pages: d.Count(), stamped: stamped}
	for left := t.pages; left > 0; left -= groupPages {
		g := &group{pages: make([]*page, min(left, groupPages))}
		listing := d.LoadChild(g)
		for i := range g.pages {
			g.pages[i] = &page{contents: contents{depth: t.depth(t.pages - left + i)}}
			t.decodePage(g.pages[i], listing.LoadChild(g.pages[i]), decodeObject)
		}
		t.groups = append(t.groups, g)
	}
	return t
}

func (t *Table) decodePage(p *page, d *storage.Decoder, decodeObject ObjectDecoder) {
	count := d.Count()
	// A short packed entry is stored in one byte more than its record has without a stamp.
	p.contents = newContents(p.depth, count, max(len(d.Rest())+count*(int(t.stamped)-1), 0))
	for range count {
		key, entry, left := t.surveyEntry(d, decodeObject)
		if !left {
			t.count--
			continue
		}
		p.put(t.hash(key), key, &entry, new(Entry), t.stamped)
		t.track(p, 0, entry.Deadline)
	}
	if p.wasteful() {
		p.repack(0)
	}
	p.becalm()
	t.count += count
	t.add(p)
}

func decodeEntry(d *storage.Decoder, decodeObject ObjectDecoder) (key []byte, entry Entry) {
	entry = Entry{Kind: uint8(d.Count()), Deadline: d.Int()}
	key = d.Bytes()
	if isObject := d.Bool(); isObject {
		entry.Object = decodeObject(entry.Kind, d)
	} else {
		entry.Value = d.Bytes()
	}
	return key, entry
}

// Drop gives up the chunks of the table and of its objects. The table must not be used again.
func (t *Table) Drop(chunks *storage.Chunks) {
	for _, g := range t.groups {
		chunks.Discard(g)
	}
}

func (g *group) Drop(chunks *storage.Chunks) {
	chunks.Forget(g, 0)
	for _, p := range g.pages {
		chunks.Discard(p)
	}
}

func (p *page) Drop(chunks *storage.Chunks) {
	chunks.Forget(p, 0)
	for _, o := range p.outside {
		if o.object != nil {
			o.object.Drop(chunks)
		}
	}
}
