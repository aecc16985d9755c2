package command

import (
	"math"
	"time"

	"example.org/broker/internal/resp"
)

// Is reports whether arg is the keyword, in any letter case. The keyword must be in upper case.
func Is(arg []byte, keyword string) bool {
	if len(arg) != len(keyword) {
		return false
	}
	for i, c := range arg {
		if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		if c != keyword[i] {
			return false
		}
	}
	return true
}

// Int parses a 64-bit integer.
func Int(arg []byte) (int64, error) {
	n, ok := resp.ParseInt(arg)
	if !ok {
		return 0, ErrNotInteger
	}
	return n, nil
}

// IntAtLeast parses an integer, and returns invalid if arg is none or is below least.
func IntAtLeast(arg []byte, least int64, invalid error) (int64, error) {
	n, ok := resp.ParseInt(arg)
	if !ok || n < least {
		return 0, invalid
	}
	return n, nil
}

// IntBetween parses an integer from least to most.
func IntBetween(arg []byte, least, most int64) (int64, error) {
	n, err := Int(arg)
	if err == nil && (n < least || n > most) {
		return 0, Errorf("ERR value is out of range, value must between %d and %d", least, most)
	}
	return n, err
}

// Float parses a floating-point number.
func Float(arg []byte) (float64, error) {
	f, ok := resp.ParseFloat(arg)
	if !ok {
		return 0, Error("ERR value is not a valid float")
	}
	return f, nil
}

// MultiPop is the arguments of LMPOP and ZMPOP: "numkeys key [key ...] end [COUNT count]".
type MultiPop[End any] struct {
	Keys  [][]byte
	End   End
	Count int64
}

// ParseMultiPop reads a MultiPop from at least one argument.
func ParseMultiPop[End any](args [][]byte, parseEnd func([]byte) (End, error)) (m MultiPop[End], err error) {
	keys, err := IntAtLeast(args[0], 1, Error("ERR numkeys should be greater than 0"))
	if err != nil {
		return m, err
	}
	if keys > int64(len(args)-2) {
		return m, ErrSyntax
	}
	m.Keys, args = args[1:1+keys], args[1+keys:]
	if m.End, err = parseEnd(args[0]); err != nil {
		return m, err
	}
	m.Count, args = 1, args[1:]
	if len(args) >= 2 && Is(args[0], "COUNT") {
		m.Count, err = IntAtLeast(args[1], 1, Error("ERR count should be greater than 0"))
		args = args[2:]
	}
	if err == nil && len(args) > 0 {
		err = ErrSyntax
	}
	return m, err
}

// Range resolves an inclusive range of positions, where negative ones count from the end, in a
// sequence of the given length. It returns the first position and how many there are.
func Range(start, stop int64, length int) (first, count int) {
	n := int64(length)
	if start < 0 {
		start = max(start+n, 0)
	}
	if stop < 0 {
		stop += n
	}
	stop = min(stop, n-1)
	if start > stop {
		return 0, 0
	}
	return int(start), int(stop - start + 1)
}

const (
	errTimeoutNegative Error = "ERR timeout is negative"
	errTimeoutRange    Error = "ERR timeout is out of range"
)

// Seconds parses a blocking command's time-out in seconds, which may be fractional. 0 is for ever.
// now is the Unix time in milliseconds, to which the time-out must be addable.
func Seconds(arg []byte, now int64) (time.Duration, error) {
	if n, ok := resp.ParseInt(arg); ok && n >= 0 && n < math.MaxInt32 {
		return time.Duration(n) * time.Second, nil
	}
	seconds, ok := resp.ParseFloat(arg)
	if !ok {
		return 0, Error("ERR timeout is not a float or out of range")
	}
	ms := math.Ceil(seconds * 1000)
	if ms >= math.MaxInt64 {
		return 0, errTimeoutRange
	}
	return timeout(int64(max(ms, -1)), now)
}

// Milliseconds is Seconds for a time-out in whole milliseconds.
func Milliseconds(arg []byte, now int64) (time.Duration, error) {
	ms, ok := resp.ParseInt(arg)
	if !ok {
		return 0, Error("ERR timeout is not an integer or out of range")
	}
	return timeout(ms, now)
}

func timeout(ms, now int64) (time.Duration, error) {
	const century = 100 * 365 * 24 * time.Hour
	switch {
	case ms < 0:
		return 0, errTimeoutNegative
	case ms > math.MaxInt64-now:
		return 0, errTimeoutRange
	}
	return time.Duration(min(ms, century.Milliseconds())) * time.Millisecond, nil
}
