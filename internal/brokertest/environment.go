package brokertest

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// Require skips a test for which the machine lacks something, as an error shows. In CI it fails the test instead.
func Require(t testing.TB, what string, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("CI requires %s: %v", what, err)
	default:
		t.Skipf("needs %s: %v", what, err)
	}
}

// Program finds one in PATH, which the test requires.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Require(t, name, err)
	return path
}

// EnvInt reads a number from the environment, by which a long run differs from the usual one.
func EnvInt(t testing.TB, name string, usual int) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(usual)))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// EnvRange is EnvInt for "7" or "1-100", and returns both ends.
func EnvRange(t testing.TB, name, usual string) (first, last int) {
	t.Helper()
	from, to, _ := strings.Cut(cmp.Or(os.Getenv(name), usual), "-")
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(cmp.Or(to, from))
	if firstErr != nil || lastErr != nil || first > last {
		t.Fatalf("%s must be a number or a range, as in 1-100", name)
	}
	return first, last
}
