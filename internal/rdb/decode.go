package rdb

import (
	"fmt"
	"math"

	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
)

// maxFieldDeadline is the latest deadline that Redis can hold for a field.
const maxFieldDeadline = 1<<48 - 1

// Form reads the byte with which a value begins. If that fails, so does the next read.
func (d *Decoder) Form() Form { return Form(d.byte()) }

// Pair is Value with a key before the contents, as in a file. The key is valid until the next one.
func (d *Decoder) Pair(form Form) ([]byte, keyspace.Entry, error) {
	d.key = d.string(&d.key)
	entry, err := d.Value(form)
	return d.key, entry, err
}

// Value reads the contents of a value in the given form. The entry is to be put into the keyspace
// before the next read; it has no deadline. After an error the Decoder is of no more use.
func (d *Decoder) Value(form Form) (keyspace.Entry, error) {
	entry := d.entry(form)
	if !d.ok() {
		return keyspace.Entry{}, d.err // nothing of it was stored, so it has no chunks to give up
	}
	return entry, nil
}

func (d *Decoder) entry(form Form) keyspace.Entry {
	if d.valkey && form >= formTimedHashValkey {
		d.require(form == formTimedHashValkey, "a value has a form that Valkey 9.1 does not write")
		return d.build(keyspace.Hash, d.plain(formHash, d.length()).then(d.valkeyDeadline))
	}
	switch form {
	case formString:
		return d.build(keyspace.String, d.plain(form, 1))
	case formList:
		return d.list(d.plain(form, d.length()))
	case formListZiplist:
		return d.build(keyspace.List, d.members(d.ziplist()))
	case formListQuick1, formListQuick2:
		return d.list(d.quicklist(form))

	case formSet:
		return d.build(keyspace.Set, d.plain(form, d.length()))
	case formSetIntset:
		return d.build(keyspace.Set, d.members(d.intset()))
	case formSetListpack:
		return d.build(keyspace.Set, d.members(d.listpack()))

	case formSortedSet, formSortedSetText:
		return d.build(keyspace.SortedSet, d.plain(form, d.length()))
	case formSortedZiplist:
		return d.build(keyspace.SortedSet, d.scored(d.ziplist()))
	case formSortedListpack:
		return d.build(keyspace.SortedSet, d.scored(d.listpack()))

	case formHash:
		return d.build(keyspace.Hash, d.plain(form, d.length()))
	case formHashZipmap:
		return d.build(keyspace.Hash, d.fields(d.zipmap()))
	case formHashZiplist:
		return d.build(keyspace.Hash, d.fields(d.ziplist()))
	case formHashListpack:
		return d.build(keyspace.Hash, d.fields(d.listpack()))
	case formTimedHashRC:
		return d.build(keyspace.Hash, d.timedPlain(1))
	case formTimedHash:
		return d.build(keyspace.Hash, d.timedPlain(d.time()))
	case formTimedListpack:
		d.time()
		fallthrough
	case formTimedListpackRC:
		return d.build(keyspace.Hash, d.timedFields(d.listpack()))

	case formStream1, formStream2, formStream3, formStream4, formStream5:
		return d.stream(form)
	case formModule:
		return d.module()
	case formArray:
		d.check(unsupported("it is an array, a type that the broker lacks"))
	}
	d.check(fmt.Errorf("a value has the unknown form %d", form))
	return keyspace.Entry{}
}

// items reads a value's next item, which is valid until the one after, or reports that there is none.
type items func(*keyspace.Item) bool

func (d *Decoder) build(kind keyspace.Kind, next items) keyspace.Entry {
	d.item = keyspace.Item{}
	if found := next(&d.item); !found || !d.ok() {
		if d.require(d.file != nil, "a collection is empty") {
			d.file.omitted = true
		}
		return keyspace.Entry{}
	}
	entry, distinct := d.keyspace.TypeOf(kind).Build(d.keyspace.Chunks(), func(yield func(keyspace.Item) bool) {
		for more := true; more; {
			more = yield(d.item) && next(&d.item) && d.ok()
		}
	})
	d.require(distinct, "a member is repeated")
	return entry
}

// plain reads so many items that are not packed.
func (d *Decoder) plain(form Form, count uint64) items {
	return func(item *keyspace.Item) bool {
		if count == 0 {
			return false
		}
		count--
		item.Member = d.string(&d.member)
		switch form {
		case formHash:
			item.Value = d.string(&d.value)
		case formSortedSet:
			item.Score = math.Float64frombits(d.fixed64())
			d.require(!math.IsNaN(item.Score), "a score is not a number")
		case formSortedSetText:
			item.Score = d.textScore()
		}
		return d.require(max(len(item.Member), len(item.Value)) <= resp.MaxBulk, "a string is too long")
	}
}

func (d *Decoder) textScore() float64 {
	const notANumber, positiveInfinity, negativeInfinity = 253, 254, 255
	switch length := d.byte(); length {
	case notANumber:
		return d.score(element{})
	case positiveInfinity:
		return math.Inf(1)
	case negativeInfinity:
		return math.Inf(-1)
	default:
		return d.score(element{text: d.bytes(uint64(length), &d.value)})
	}
}

func (d *Decoder) score(e element) float64 {
	if e.isNumber {
		return float64(e.number)
	}
	score, valid := resp.ParseFloat(e.text)
	d.require(valid, "a score is not a number")
	return score
}

// timedPlain reads the fields of a hash whose deadlines are counted from the earliest, which has 1.
func (d *Decoder) timedPlain(earliest int64) items {
	count, field := d.length(), d.plain(formHash, math.MaxUint64)
	return func(item *keyspace.Item) bool {
		if count == 0 {
			return false
		}
		count--
		if item.Deadline = d.counter(); item.Deadline != 0 {
			item.Deadline = d.deadline(d.deadline(earliest) + d.deadline(item.Deadline-1))
		}
		return field(item)
	}
}

func (d *Decoder) valkeyDeadline(item *keyspace.Item) {
	const none = -1
	if item.Deadline = d.time(); item.Deadline == none {
		item.Deadline = 0
	} else {
		d.require(item.Deadline >= 0, "a field's deadline is out of range")
		item.Deadline = min(max(item.Deadline, 1), maxFieldDeadline)
	}
}

func (d *Decoder) deadline(ms int64) int64 {
	d.require(0 <= ms && ms <= maxFieldDeadline, "a field's deadline is out of range")
	return ms
}

// members reads items that begin with an element of p. The next three add the rest of each.
func (d *Decoder) members(p packing) items {
	return func(item *keyspace.Item) bool {
		if !p.more() {
			return false
		}
		d.digits = d.digits[:0]
		item.Member = d.text(p.next())
		return d.ok()
	}
}

func (d *Decoder) scored(p packing) items {
	return d.members(p).then(func(item *keyspace.Item) { item.Score = d.score(p.next()) })
}

func (d *Decoder) fields(p packing) items {
	return d.members(p).then(func(item *keyspace.Item) { item.Value = d.text(p.next()) })
}

func (d *Decoder) timedFields(p packing) items {
	return d.fields(p).then(func(item *keyspace.Item) { item.Deadline = d.deadline(d.number(p.next())) })
}

func (next items) then(complete func(*keyspace.Item)) items {
	return func(item *keyspace.Item) bool {
		found := next(item)
		if found {
			complete(item)
		}
		return found
	}
}

// quicklist reads a list that is a series of nodes. As in Redis, some of them may be empty.
func (d *Decoder) quicklist(form Form) items {
	nodes, node := d.length(), d.plain(formList, 0)
	return func(item *keyspace.Item) bool {
		for ; !node(item); nodes-- {
			if nodes == 0 || !d.ok() {
				return false
			}
			node = d.listNode(form)
		}
		return true
	}
}

func (d *Decoder) listNode(form Form) items {
	const plainNode, packedNode = 1, 2
	if form == formListQuick1 {
		return d.members(d.ziplist())
	}
	container := d.length()
	if container == plainNode {
		return d.plain(formList, 1).then(func(item *keyspace.Item) { d.require(len(item.Member) > 0, "a list's plain node is empty") })
	}
	d.require(container == packedNode, "a list has a node of an unknown kind")
	return d.members(d.listpack())
}
