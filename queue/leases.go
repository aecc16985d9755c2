package queue

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"iter"
	"slices"

	"example.org/broker/keyspace"
	"example.org/broker/storage"
	"example.org/broker/storage/chain"
)

// leases are the jobs that workers have. They are found by number, and expire in order of their ends.
// While workers ask for one duration those orders are the same, and one chain serves both.
//
// The methods that only read may be called on nil.
type leases struct {
	regular   chain.Chain // of lease, in which no end is before an earlier one
	irregular *irregular  // nil until there is one
	granted   uint64      // the last number
	lastEnd   int64       // no regular lease ends later

	// What timers and QINFO need, while the chains may be on disk.
	firstEnd, firstStart int64

	// likely is the position of the last regular lease that went. Workers settle jobs in the order in which
	// they got them, so the next is most often there now. It is not stored.
	likely int
}

// irregular has the leases that were extended, or that end before one that was granted earlier.
type irregular struct {
	byNumber chain.Chain // of lease
	byEnd    chain.Set   // of endKey
}

// leaseAt is a lease with its place, which holds until the leases change. The zero value is none.
type leaseAt struct {
	lease
	in       *chain.Chain
	position int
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

var receiptCode = base64.RawURLEncoding.Strict()

func (l lease) receipt() (text receiptText) {
	receiptCode.Encode(text[:], l[:receiptSize])
	return text
}

func (l lease) setEnd(end int64) { binary.BigEndian.PutUint64(l[endAt:], uint64(end)) }

// endKey is the lease's end and then its number.
func (l lease) endKey() []byte { return slices.Concat(l[endAt:jobAt], l[:numberSize]) }

func (ls *leases) len() int {
	switch {
	case ls == nil:
		return 0
	case ls.irregular == nil:
		return ls.regular.Len()
	}
	return ls.regular.Len() + ls.irregular.byNumber.Len()
}

// nextEnd is when the first lease is over, or 0 if there is none.
func (ls *leases) nextEnd() int64 {
	if ls == nil {
		return 0
	}
	return ls.firstEnd
}

// grant adds a lease, and returns its receipt.
func (ls *leases) grant(c *keyspace.Call, j job, nonce, end int64) receiptText {
	ls.granted++
	packed := c.Chunks().Scratch(jobAt + j.size())
	for _, field := range [...]uint64{ls.granted, uint64(nonce), uint64(c.Now()), uint64(end)} {
		packed = binary.BigEndian.AppendUint64(packed, field)
	}
	l := lease(append(j.appendHeader(packed), j.element...))
	if end >= ls.lastEnd || ls.regular.Len() == 0 {
		ls.regular.Append(l)
		ls.lastEnd = end
	} else {
		ls.addIrregular(c.Chunks(), l)
	}
	if ls.firstEnd = keyspace.Earlier(ls.firstEnd, end); ls.len() == 1 {
		ls.firstStart = c.Now()
	}
	return l.receipt()
}

func (ls *leases) addIrregular(chunks *storage.Chunks, l lease) {
	if ls.irregular == nil {
		ls.irregular = &irregular{chain.New(chunks, numberSize), chain.NewSet(chunks)}
	}
	position, _ := ls.irregular.byNumber.Search(l[:numberSize])
	ls.irregular.byNumber.Insert(position, l)
	ls.irregular.byEnd.Add(l.endKey())
}

// find returns the lease that a receipt is for, unless it is over.
func (ls *leases) find(receipt []byte, now int64) leaseAt {
	if ls == nil || len(receipt) != len(receiptText{}) {
		return leaseAt{}
	}
	var packed [receiptSize]byte
	if size, err := receiptCode.Decode(packed[:], receipt); err != nil || size != receiptSize {
		return leaseAt{}
	}
	at := ls.locateRegular(packed[:numberSize])
	if at.lease == nil && ls.irregular != nil {
		at = locate(&ls.irregular.byNumber, packed[:numberSize])
	}
	if at.lease == nil || [receiptSize]byte(at.lease) != packed || at.end() <= now {
		return leaseAt{}
	}
	return at
}

func (ls *leases) locateRegular(number []byte) leaseAt {
	if ls.likely < ls.regular.Len() {
		if l := lease(ls.regular.At(ls.likely)); l.number() == lease(number).number() {
			return leaseAt{l, &ls.regular, ls.likely}
		}
	}
	return locate(&ls.regular, number)
}

func locate(in *chain.Chain, number []byte) leaseAt {
	position, found := in.Search(number)
	return leaseAt{found, in, position}
}

// needOver loads the regular leases that a ring with so much effort ends, and the one after them.
func (ls *leases) needOver(now, effort int64) {
	if ls == nil || ls.firstEnd > now {
		return
	}
	for at := ls.regular.Seek(0); at.Valid() && lease(at.Element()).end() <= now && effort > 0; at.Next() {
		effort -= effortFor(lease(at.Element()).job().element)
	}
}

// first returns the lease that ends first. There must be one.
func (ls *leases) first() leaseAt {
	if ls.regular.Len() > 0 {
		if l := lease(ls.regular.At(0)); l.end() == ls.firstEnd {
			return leaseAt{l, &ls.regular, 0}
		}
	}
	return locate(&ls.irregular.byNumber, ls.irregular.byEnd.At(0)[8:])
}

func (ls *leases) remove(at leaseAt) {
	at.in.Delete(at.position, 1)
	if at.in != &ls.regular {
		ls.irregular.byEnd.Remove(at.endKey())
	} else if ls.likely = at.position; at.position > 0 {
		return
	}
	ls.noteFirsts()
}

func (ls *leases) extend(chunks *storage.Chunks, at leaseAt, end int64) {
	if at.in == &ls.regular {
		extended := lease(bytes.Clone(at.lease))
		extended.setEnd(end)
		at.in.Delete(at.position, 1)
		ls.addIrregular(chunks, extended)
	} else {
		ls.irregular.byEnd.Remove(at.endKey())
		extended := lease(at.in.Edit(at.position))
		extended.setEnd(end)
		ls.irregular.byEnd.Add(extended.endKey())
	}
	ls.noteFirsts()
}

func (ls *leases) noteFirsts() {
	ls.firstEnd, ls.firstStart = 0, 0
	if ls.regular.Len() > 0 {
		l := lease(ls.regular.At(0))
		ls.firstEnd, ls.firstStart = l.end(), l.start()
	}
	if ir := ls.irregular; ir != nil && ir.byEnd.Len() > 0 {
		ls.firstEnd = keyspace.Earlier(ls.firstEnd, int64(binary.BigEndian.Uint64(ir.byEnd.At(0))))
		ls.firstStart = keyspace.Earlier(ls.firstStart, lease(ir.byNumber.At(0)).start())
	}
}

// from yields the leases in order of their numbers, from the given one on.
func (ls *leases) from(number uint64) iter.Seq[lease] {
	seek := func(in *chain.Chain) *chain.Cursor {
		at := in.Seek(locate(in, binary.BigEndian.AppendUint64(nil, number)).position)
		return &at
	}
	return func(yield func(lease) bool) {
		if ls == nil {
			return
		}
		cursors := []*chain.Cursor{seek(&ls.regular)}
		if ls.irregular != nil {
			cursors = append(cursors, seek(&ls.irregular.byNumber))
		}
		for element := range chain.Merge(numberSize, cursors) {
			if !yield(element) {
				return
			}
		}
	}
}

func (ls *leases) chains(yield func(*chain.Chain) bool) {
	if ls != nil && yield(&ls.regular) && ls.irregular != nil && yield(&ls.irregular.byNumber) {
		yield(&ls.irregular.byEnd.Chain)
	}
}

func (ls *leases) clone() *leases {
	if ls == nil {
		return nil
	}
	clone := *ls
	if clone.regular = ls.regular.Clone(); ls.irregular != nil {
		clone.irregular = &irregular{ls.irregular.byNumber.Clone(), ls.irregular.byEnd.Clone()}
	}
	return &clone
}

// encode writes:
//
//	granted, lastEnd, firstEnd, firstStart, has irregular ones, regular, [byNumber, byEnd]
func (ls *leases) encode(e *storage.Encoder) {
	e.Uint(ls.granted)
	e.Int(ls.lastEnd)
	e.Int(ls.firstEnd)
	e.Int(ls.firstStart)
	e.Bool(ls.irregular != nil)
	for c := range ls.chains {
		c.Encode(e)
	}
}

func decodeLeases(d *storage.Decoder) *leases {
	ls := &leases{granted: d.Uint(), lastEnd: d.Int(), firstEnd: d.Int(), firstStart: d.Int()}
	hasIrregular := d.Bool()
	if ls.regular = chain.Decode(d, numberSize); hasIrregular {
		ls.irregular = &irregular{chain.Decode(d, numberSize), chain.DecodeSet(d)}
	}
	return ls
}
