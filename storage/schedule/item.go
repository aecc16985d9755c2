package schedule

import (
	"cmp"
	"encoding/binary"

	"example.org/broker/storage"
)

// IDSize is the length of an item's ID, which is that of a nuid.
const IDSize = 22

// Item is what Add was given. Its slices last as those of a chain do, and must not be changed.
type Item struct {
	Place
	ID, Body []byte
}

// Place is where an item stands in the order. The zero value is before all items.
type Place struct {
	Due     int64
	Arrival uint64
}

const placeSize = 16

func (p Place) compare(other Place) int {
	if p.Due != other.Due {
		return cmp.Compare(p.Due, other.Due)
	}
	return cmp.Compare(p.Arrival, other.Arrival)
}

func (p Place) append(b []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(b, uint64(p.Due)), p.Arrival)
}

func parsePlace(b []byte) Place {
	return Place{int64(binary.BigEndian.Uint64(b)), binary.BigEndian.Uint64(b[8:])}
}

// buildItem puts together an element of a run, in the scratch memory of the chunks:
//
//	due (8 bytes) | arrival (8) | length of the ID (1) | ID | body
func buildItem(chunks *storage.Chunks, place Place, id []byte, body [][]byte) []byte {
	size := placeSize + 1 + len(id)
	for _, part := range body {
		size += len(part)
	}
	b := append(append(place.append(chunks.Scratch(size)), byte(len(id))), id...)
	for _, part := range body {
		b = append(b, part...)
	}
	return b
}

func parseItem(element []byte) Item {
	idSize, rest := element[placeSize], element[placeSize+1:]
	item := Item{Place: parsePlace(element), Body: rest[idSize:]}
	if idSize > 0 {
		item.ID = rest[:idSize:idSize]
	}
	return item
}
