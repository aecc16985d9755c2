package queue

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"

	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// leases are the jobs that workers have. The methods that only read may be called on nil.
type leases struct {
	byNumber chain.Chain // of lease
	byEnd    chain.Set   // of a lease's end and then its number
	granted  uint64      // the last number

	// What timers and QINFO need, while the chains may be on disk.
	firstEnd, firstStart int64
}

// lease is packed, and its first two fields are its receipt. It is over from its end on.
//
//	number (8 bytes) | nonce (8) | start (8) | end (8) | the job's header | element
//
// Numbers start again whenever a key has no leases, and some are given twice if a crash loses unsynced
// writes. The nonce, which is drawn for each QLEASE, tells those apart.
type lease []byte

const (
	numberSize  = 8
	receiptSize = 16
	startAt     = 16
	endAt       = 24
	jobAt       = 32
)

func (l lease) number() uint64 { return binary.BigEndian.Uint64(l) }
func (l lease) start() int64   { return int64(binary.BigEndian.Uint64(l[startAt:])) }
func (l lease) end() int64     { return int64(binary.BigEndian.Uint64(l[endAt:])) }
func (l lease) job() job       { return parseJob(l[jobAt:]) }

// receiptText is a receipt as clients see it.
type receiptText [22]byte

func (l lease) receipt() (text receiptText) {
	base64.RawURLEncoding.Encode(text[:], l[:receiptSize])
	return text
}

// endKey is the lease's element in byEnd.
func (l lease) endKey() (key [8 + numberSize]byte) {
	copy(key[:], l[endAt:jobAt])
	copy(key[8:], l[:numberSize])
	return key
}

func newLeases(chunks *storage.Chunks) *leases {
	return &leases{byNumber: chain.New(chunks, numberSize), byEnd: chain.NewSet(chunks)}
}

func (ls *leases) len() int {
	if ls == nil {
		return 0
	}
	return ls.byNumber.Len()
}

// nextEnd is when the first lease is over, or 0 if there is none.
func (ls *leases) nextEnd() int64 {
	if ls.len() == 0 {
		return 0
	}
	return ls.firstEnd
}

// grant adds a lease, which it builds in the given buffer.
func (ls *leases) grant(buffer []byte, j job, nonce, start, end int64) lease {
	ls.granted++
	for _, field := range [...]uint64{ls.granted, uint64(nonce), uint64(start), uint64(end)} {
		buffer = binary.BigEndian.AppendUint64(buffer, field)
	}
	l := lease(append(j.appendHeader(buffer), j.element...))
	if ls.byNumber.Append(l); ls.len() == 1 {
		ls.firstStart = start
	}
	ls.addEnd(l)
	return l
}

// find returns the lease that a receipt is for, or nil if there is none or it is over.
func (ls *leases) find(receipt []byte, now int64) (position int, l lease) {
	if ls == nil || len(receipt) != len(receiptText{}) {
		return 0, nil
	}
	var packed [receiptSize]byte
	if _, err := base64.RawURLEncoding.Decode(packed[:], receipt); err != nil {
		return 0, nil
	}
	if position, l = ls.byNumber.Search(packed[:numberSize]); l == nil || l.end() <= now {
		return 0, nil
	}
	if text := l.receipt(); !bytes.Equal(text[:], receipt) {
		return 0, nil
	}
	return position, l
}

// first returns the lease that ends first.
func (ls *leases) first() (position int, l lease) { return ls.byNumber.Search(ls.byEnd.At(0)[8:]) }

func (ls *leases) remove(position int, l lease) {
	ls.removeEnd(l)
	if ls.byNumber.Delete(position, 1); position == 0 && ls.len() > 0 {
		ls.firstStart = lease(ls.byNumber.At(0)).start()
	}
}

func (ls *leases) setEnd(position int, end int64) {
	ls.removeEnd(ls.byNumber.At(position))
	l := ls.byNumber.Edit(position)
	binary.BigEndian.PutUint64(l[endAt:], uint64(end))
	ls.addEnd(l)
}

func (ls *leases) addEnd(l lease) {
	key := l.endKey()
	if ls.byEnd.Add(key[:]); ls.byEnd.Len() == 1 || l.end() < ls.firstEnd {
		ls.firstEnd = l.end()
	}
}

func (ls *leases) removeEnd(l lease) {
	key := l.endKey()
	if ls.byEnd.Remove(key[:]); l.end() == ls.firstEnd && ls.byEnd.Len() > 0 {
		ls.firstEnd = int64(binary.BigEndian.Uint64(ls.byEnd.At(0)))
	}
}

func (ls *leases) chains() [2]*chain.Chain { return [...]*chain.Chain{&ls.byNumber, &ls.byEnd.Chain} }

func (ls *leases) clone() *leases {
	if ls == nil {
		return nil
	}
	clone := *ls
	clone.byNumber, clone.byEnd = ls.byNumber.Clone(), ls.byEnd.Clone()
	return &clone
}

// encode writes:
//
//	byNumber, byEnd, granted, firstEnd, firstStart
func (ls *leases) encode(e *storage.Encoder) {
	ls.byNumber.Encode(e)
	ls.byEnd.Encode(e)
	e.Uint(ls.granted)
	e.Int(ls.firstEnd)
	e.Int(ls.firstStart)
}

func decodeLeases(d *storage.Decoder) *leases {
	return &leases{chain.Decode(d, numberSize), chain.DecodeSet(d), d.Uint(), d.Int(), d.Int()}
}
