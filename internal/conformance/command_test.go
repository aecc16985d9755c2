package conformance

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"example.org/broker/internal/brokertest"
)

type reply = brokertest.Reply

// command builds a command from strings, numbers and slices of strings. Nil adds nothing.
func command(parts ...any) []string {
	var args []string
	for _, part := range parts {
		switch part := part.(type) {
		case nil:
		case []string:
			args = append(args, part...)
		default:
			args = append(args, fmt.Sprint(part))
		}
	}
	return args
}

// filler returns size bytes that depend only on n and, unlike a run of one byte, show if a part is misplaced.
func filler(n, size int) string {
	var seed [32]byte
	copy(seed[:], strconv.Itoa(n))
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(data) // never fails
	return string(data)
}
