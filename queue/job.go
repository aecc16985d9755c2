package queue

import "encoding/binary"

// job is an element with what the list knows about it.
type job struct {
	element    []byte
	deliveries int64
	// origin is the key whose dead letter this is, if it is in a list that others may share. Else it is nil.
	origin []byte
}

// size is at least that of the header and the element.
func (j job) size() int { return 2*binary.MaxVarintLen64 + len(j.origin) + len(j.element) }

// appendHeader writes what precedes the element wherever a job is set aside:
//
//	deliveries × 2, plus 1 if there is an origin (varint) | the origin's length (varint) | origin
func (j job) appendHeader(b []byte) []byte {
	if j.origin == nil {
		return binary.AppendUvarint(b, uint64(j.deliveries)<<1)
	}
	b = binary.AppendUvarint(b, uint64(j.deliveries)<<1|1)
	return append(binary.AppendUvarint(b, uint64(len(j.origin))), j.origin...)
}

// parseJob reads a header and an element. No bytes at all are a job that has neither.
func parseJob(b []byte) job {
	header, size := binary.Uvarint(b)
	j := job{deliveries: int64(header >> 1), element: b[size:]}
	if header&1 != 0 {
		length, size := binary.Uvarint(j.element)
		rest := j.element[size:]
		j.origin, j.element = rest[:length:length], rest[length:]
	}
	return j
}
