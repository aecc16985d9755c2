package table

import (
	"encoding/binary"
	"slices"

	"example.org/broker/storage"
)

// outsider is what a record holds that cannot be packed. Its place is free if it has no object.
type outsider struct {
	object Object
	weight int
}

// longKey is a key that is kept outside. It is stored as any other key, not as an object.
type longKey struct {
	storage.Unchanging
	bytes []byte
}

func (*longKey) Drop(*storage.Chunks) {}

// holder returns where the object of a record is kept.
func (c *contents) holder(r record) *outsider { return &c.outside[r.index(r.valueStart())] }

func (c *contents) object(r record) Object {
	if r[0]&hasObject == 0 {
		return nil
	}
	return c.holder(r).object
}

func (c *contents) key(r record) []byte {
	if r[0]&hasLongKey != 0 {
		return c.longKey(r)
	}
	return r.packedKey()
}

func (c *contents) longKey(r record) []byte {
	return c.outside[r.index(r.keyStart())].object.(*longKey).bytes
}

// keepOutside stores o and writes where into index.
func (c *contents) keepOutside(o outsider, index []byte) []byte {
	i := len(c.outside)
	if i == cap(c.outside) {
		i = c.vacancy()
	}
	c.outside = c.outside[:max(i+1, len(c.outside))]
	c.outside[i] = o
	c.weight += o.weight
	binary.LittleEndian.PutUint16(index, uint16(i))
	return index
}

// vacancy returns a place that was let go, or else makes room for some more.
func (c *contents) vacancy() int {
	if i := slices.IndexFunc(c.outside, func(o outsider) bool { return o.object == nil }); i >= 0 {
		return i
	}
	c.outside = append(slices.Grow([]outsider(nil), len(c.outside)*4/3+2), c.outside...)
	return len(c.outside)
}

func (c *contents) letGo(index int) {
	c.weight -= c.outside[index].weight
	c.outside[index] = outsider{}
}
