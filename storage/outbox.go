package storage

// parcelSize is how much captured data goes to Badger in one synced write.
const parcelSize = 4 << 20

// parcel is the stored forms of some chunks, on their way to Badger.
type parcel struct {
	bytes  []byte
	chunks []parcelChunk
	// patches are those whose chunks it has, or has once they are applied, which adds about toApply bytes.
	patches []*frozenPatch
	toApply int
	// Unless it is 0, every chunk with an ID below completeBelow is in this parcel or in an earlier one.
	completeBelow uint64
}

type parcelChunk struct {
	id  uint64
	end int // of its bytes, which begin where the previous chunk's end and close with room for a checksum
}

// outbox collects captured chunks into parcels.
type outbox struct {
	open    *parcel
	full    []*parcel
	spare   []*parcel
	encoder Encoder
}

// add encodes one chunk and returns its size.
func (o *outbox) add(cs *Chunks, id uint64, encode func(*Encoder)) int {
	if o.open == nil {
		o.open = o.emptyParcel()
	}
	p := o.open
	start := len(p.bytes)
	o.encoder = Encoder{buf: p.bytes, chunks: cs}
	encode(&o.encoder)
	size := len(o.encoder.buf) - start
	p.bytes, o.encoder.buf = o.encoder.buf, nil
	p.closeChunk(id)
	o.sealIfFull()
	return size
}

// closeChunk makes a chunk of the bytes since the last.
func (p *parcel) closeChunk(id uint64) {
	p.bytes = append(p.bytes, make([]byte, checksumSize)...)
	p.chunks = append(p.chunks, parcelChunk{id, len(p.bytes)})
}

// addPatch takes the size that applying it will add. If that is 0, its chunk must be the next to be added.
func (o *outbox) addPatch(f *frozenPatch, size int) {
	if o.open == nil {
		o.open = o.emptyParcel()
	}
	o.open.patches, o.open.toApply = append(o.open.patches, f), o.open.toApply+size
	o.sealIfFull()
}

func (o *outbox) sealIfFull() {
	if len(o.open.bytes)+o.open.toApply >= parcelSize {
		o.seal()
	}
}

// completeThrough says that the chunk that was just added was the last one missing up to its ID.
func (o *outbox) completeThrough(id uint64) {
	p := o.open
	if p == nil {
		p = o.full[len(o.full)-1]
	}
	p.completeBelow = id + 1
}

// seal closes the open parcel, if there is one.
func (o *outbox) seal() {
	if o.open != nil {
		o.full, o.open = append(o.full, o.open), nil
	}
}

func (o *outbox) emptyParcel() *parcel {
	if len(o.spare) == 0 {
		return &parcel{bytes: make([]byte, 0, parcelSize+parcelSize/8)}
	}
	p := o.spare[len(o.spare)-1]
	o.spare = o.spare[:len(o.spare)-1]
	return p
}

// recycle takes back a parcel that was written.
func (o *outbox) recycle(p *parcel) {
	if cap(p.bytes) <= 2*parcelSize && len(o.spare) <= parcelsInFlight {
		*p = parcel{bytes: p.bytes[:0], chunks: p.chunks[:0]}
		o.spare = append(o.spare, p)
	}
}

// flush writes the full parcels.
func (o *outbox) flush(db *chunkDB) error {
	for _, p := range o.full {
		if err := db.write(p); err != nil {
			return err
		}
		o.recycle(p)
	}
	o.full = nil
	return nil
}
