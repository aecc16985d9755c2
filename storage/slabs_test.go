package storage

import (
	"slices"
	"testing"
)

func TestASlabComesBackOnlyAfterTheCommand(t *testing.T) {
	cs := Chunks{slabs: &slabPool{}}
	for size := minSlab; size <= maxSlab; size += 127 {
		slab := cs.Slab(size)[:1]
		if cap(slab) < size || cap(slab) > size*3/2 {
			t.Fatalf("a slab for %d bytes has room for %d", size, cap(slab))
		}
		class, _ := classFor(size)
		cs.Retire(&Chunk{}, slab[:1:classSize(class)])
		if &cs.Slab(size)[:1][0] == &slab[0] {
			t.Fatalf("a slab of %d bytes was used again at once", size)
		}
		if cs.ReuseRetired(); &cs.Slab(size)[:1][0] != &slab[0] {
			t.Fatalf("a slab of %d bytes was not used again", size)
		}
	}
}

func TestASliceThatIsKeptTooLongIsSpoiled(t *testing.T) {
	cs := Chunks{slabs: &slabPool{}}
	for _, size := range []int{8, minSlab, 2 * maxSlab} {
		kept := append(cs.Slab(size), make([]byte, size)...)
		if cs.Retire(&Chunk{}, kept); slices.Max(kept) != 0 {
			t.Errorf("%d bytes changed at once", size)
		}
		if cs.ReuseRetired(); slices.Contains(kept, 0) {
			t.Errorf("some of %d bytes are as they were", size)
		}
	}
}

func TestASlabThatAFetchHoldsIsNotUsedAgain(t *testing.T) {
	cs := Chunks{slabs: &slabPool{}, fetcher: fetcher{byID: map[uint64]*fetch{7: {}}}}
	cs.Retire(&Chunk{id: 7}, cs.Slab(maxSlab))
	if cs.ReuseRetired(); cs.slabs.take(maxSlab) != nil {
		t.Error("the slab is free")
	}
}
