package blob

import "example.org/broker/storage"

// Unloaded is a stored blob that is read a part at a time. It can only be read.
type Unloaded struct {
	storage.Unchanging
	stored storage.Decoder
	size   int
}

// DecodeUnloaded is Decode that loads nothing yet.
func DecodeUnloaded(d *storage.Decoder) *Unloaded {
	u := &Unloaded{stored: *d}
	var b Blob
	b.Grow(d.Count())
	for range 1 + len(b.spans) {
		d.Child(&b.first)
	}
	u.size = b.size
	return u
}

// Len is the number of bytes.
func (u *Unloaded) Len() int { return u.size }

// Load returns the whole blob.
func (u *Unloaded) Load() *Blob { return Decode(new(u.stored)) }

// Drop implements storage.Droppable.
func (u *Unloaded) Drop(*storage.Chunks) { u.Pieces(func([]byte) bool { return true }) }

// Pieces yields all the bytes, in order.
func (u *Unloaded) Pieces(yield func([]byte) bool) {
	d := u.stored
	left := d.Count()
	share := func(written []byte) bool {
		size := min(left, PartSize)
		left -= size
		return yield(written) && yield(zeros[:size-len(written)])
	}
	for more := share(d.LoadChild(&part{}).Bytes()); more && left > 0; {
		listing := d.LoadChild(&span{})
		for i, listed := 0, listing.Count(); more && left > 0 && i < spanParts; i++ {
			if i < listed && listing.Bool() {
				more = share(listing.LoadChild(&part{}).Bytes())
			} else {
				more = share(nil)
			}
		}
	}
}
