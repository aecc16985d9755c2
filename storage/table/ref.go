package table

// Ref points at an entry until the table changes. The zero value is that of a missing key.
//
// It also reaches what the table keeps for its owner in memory only, and what may therefore be set
// without WillChange: the stamp of an entry, and the weight of an object.
type Ref struct {
	page    *page
	address uint32
}

func (p *page) refAt(slot int) Ref { return Ref{p, p.address(slot)} }

func (p *page) ref(hash uint64, key []byte) Ref {
	if slot, r := p.find(hash, key); r != nil {
		return p.refAt(slot)
	}
	return Ref{}
}

// Refs yields a Ref for every entry. The table must not change meanwhile.
func (t *Table) Refs(yield func(Ref) bool) {
	for number := range t.pages {
		p := t.page(number)
		for slot := range p.records {
			if !yield(p.refAt(slot)) {
				return
			}
		}
	}
}

func (ref Ref) record() record { return ref.page.at(ref.address) }

// Found reports whether there is an entry. If not, only Entry and the methods for its fields may be called.
func (ref Ref) Found() bool { return ref.page != nil }

// Entry returns the entry, if there is one. The compiler copies so large a struct through memory, in a way
// that stalls the processor, so busy paths ask for each field instead.
func (ref Ref) Entry() (Entry, bool) {
	if !ref.Found() {
		return Entry{}, false
	}
	r := ref.record()
	return Entry{r.kind(), r.deadline(), r.value(), ref.page.object(r)}, true
}

// Kind is that of Entry.
func (ref Ref) Kind() uint8 {
	if !ref.Found() {
		return 0
	}
	return ref.record().kind()
}

// Value is that of Entry.
func (ref Ref) Value() []byte {
	if !ref.Found() {
		return nil
	}
	return ref.record().value()
}

// Object is that of Entry.
func (ref Ref) Object() Object {
	if !ref.Found() {
		return nil
	}
	return ref.page.object(ref.record())
}

// Deadline is that of Entry.
func (ref Ref) Deadline() int64 {
	if !ref.Found() {
		return 0
	}
	return ref.record().deadline()
}

// Key returns the entry's key, which keeps its contents even after the table has changed.
func (ref Ref) Key() []byte { return ref.page.key(ref.record()) }

// Stamp is what SetStamp set.
func (ref Ref) Stamp() uint32 { return ref.record().stamp() }

// SetStamp notes a number on an entry of a table that has stamps.
func (ref Ref) SetStamp(stamp uint32) { ref.record().setStamp(stamp) }
