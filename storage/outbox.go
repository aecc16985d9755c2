package storage

// parcelSize is how much captured data goes to Badger in one synced write.
const parcelSize = 4 << 20

// parcel is the stored forms of some chunks, on their way to Badger.
type parcel struct {
	bytes  []byte
	chunks []parcelChunk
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
	o.encoder.buf = append(o.encoder.buf, make([]byte, checksumSize)...)
	p.bytes = o.encoder.buf
	p.chunks = append(p.chunks, parcelChunk{id, len(p.bytes)})
	o.encoder.buf = nil
	if len(p.bytes) >= parcelSize {
		o.seal()
	}
	return size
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
		p.bytes, p.chunks = p.bytes[:0], p.chunks[:0]
		o.spare = append(o.spare, p)
	}
}
