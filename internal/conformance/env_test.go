package conformance

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"
)

func envInt(t *testing.T, name string, fallback int) int {
	t.Helper()
	return parseEnv(t, name, cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
}

// envRange reads "7" or "1-100", and returns both ends.
func envRange(t *testing.T, name, fallback string) (first, last int) {
	t.Helper()
	from, to, _ := strings.Cut(cmp.Or(os.Getenv(name), fallback), "-")
	return parseEnv(t, name, from), parseEnv(t, name, cmp.Or(to, from))
}

func parseEnv(t *testing.T, name, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}
