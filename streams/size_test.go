package streams

import (
	"testing"
	"unsafe"
)

// Some applications have a stream for each job, and the next size that the allocator has is 224.
func TestAPlainStreamStaysSmall(t *testing.T) {
	if size := unsafe.Sizeof(Stream{}); size > 208 {
		t.Errorf("a stream takes %d bytes", size)
	}
}
