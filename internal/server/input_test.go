package server

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/resp"
)

func TestARequestOfManyLargeArgumentsIsCopiedFewTimes(t *testing.T) {
	request := resp.AppendRequest(nil, slices.Repeat([]string{strings.Repeat("x", 3*readSize)}, 40)...)

	var in input
	copied := 0
	for piece := range slices.Chunk(request, readSize) {
		before := cap(in.buffer)
		if in.keep(piece); cap(in.buffer) != before {
			copied += len(in.buffer)
		}
		if _, _, err := in.parser.Next(in.pending(), nil); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(in.pending(), request) {
		t.Fatal("the input is not the request")
	}
	if copied > 4*len(request) {
		t.Errorf("%d bytes were copied for a request of %d", copied, len(request))
	}
}
