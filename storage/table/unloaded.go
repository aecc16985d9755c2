package table

import "example.org/broker/storage"

// Unloaded is a stored table that is read a page at a time, and so takes no memory for its entries.
type Unloaded struct {
	chunks       *storage.Chunks
	groups       []group
	decodeObject ObjectDecoder
}

// DecodeUnloaded is Decode that loads nothing yet.
func DecodeUnloaded(d *storage.Decoder, decodeObject ObjectDecoder) *Unloaded {
	d.Uint() // the seed
	t := &Unloaded{chunks: d.Chunks(), decodeObject: decodeObject}
	t.groups = make([]group, (d.Count()+groupPages-1)/groupPages)
	for i := range t.groups {
		d.Child(&t.groups[i])
	}
	return t
}

// All yields every key with its entry, in the same order each time.
func (t *Unloaded) All(yield func([]byte, Entry) bool) {
	for i := range t.groups {
		for listing := t.chunks.Load(&t.groups[i]); listing.More(); {
			d := listing.LoadChild(&page{})
			for range d.Count() {
				if !yield(decodeEntry(d, t.decodeObject)) {
					return
				}
			}
		}
	}
}
