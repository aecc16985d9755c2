package policy

import (
	"bytes"
	"slices"
	"strconv"
	"sync"

	"example.org/broker/internal/slot"
)

// DefaultDeadLetterKey names a key in the source's cluster hash slot. No two sources share one.
//
//	jobs       {jobs}:dead
//	{eu}jobs   {eu}jobs:dead
//	{jobs}     {jobs}.dead       as {jobs}:dead is taken
//	a}b        {20658}a}b-dead   as it cannot stand between braces; the number is one with its slot
func DefaultDeadLetterKey(source []byte) []byte {
	tag := slot.Tag(source)
	switch {
	case len(tag) == len(source)-2:
		return slices.Concat(source, []byte(".dead"))
	case len(tag) < len(source):
		return slices.Concat(source, []byte(":dead"))
	case len(source) > 0 && !bytes.Contains(source, []byte("}")):
		return slices.Concat([]byte("{"), source, []byte("}:dead"))
	}
	number := strconv.Itoa(int(numberInSlot()[slot.Of(source)]))
	return slices.Concat([]byte("{"+number+"}"), source, []byte("-dead"))
}

// numberInSlot has for each slot the least positive number whose digits hash to it.
var numberInSlot = sync.OnceValue(func() *[slot.Count]int32 {
	var numbers [slot.Count]int32
	var digits []byte
	for n, missing := int32(1), slot.Count; missing > 0; n++ {
		digits = strconv.AppendInt(digits[:0], int64(n), 10)
		if s := slot.Of(digits); numbers[s] == 0 {
			numbers[s] = n
			missing--
		}
	}
	return &numbers
})
