package brokertest

import (
	"bufio"
	"strings"
)

// Parse reads one reply that did not come over a connection.
func Parse(encoded string) (Reply, error) {
	return readReply(bufio.NewReader(strings.NewReader(encoded)))
}
