package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// invalid says what is wrong with a value, in Redis's words where it has some.
type invalid string

func (e invalid) Error() string { return string(e) }

type text struct{ field *string }

func (v *text) String() string { return *v.field }

func (v *text) Set(s string) error {
	if strings.TrimSpace(s) == "" {
		return invalid("argument must not be empty")
	}
	*v.field = s
	return nil
}

// optional is text that may be empty.
type optional text

func (v *optional) String() string { return *v.field }

func (v *optional) Set(s string) error {
	*v.field = s
	return nil
}

type choice struct {
	field   *string
	options []string
}

func (v *choice) String() string { return *v.field }

func (v *choice) Set(s string) error {
	i := slices.IndexFunc(v.options, func(option string) bool { return strings.EqualFold(option, s) })
	if i < 0 {
		return invalid("argument(s) must be one of the following: " + strings.Join(v.options, ", "))
	}
	*v.field = v.options[i]
	return nil
}

type boolean struct{ field *bool }

func (v *boolean) String() string { return map[bool]string{true: "yes", false: "no"}[*v.field] }

func (v *boolean) Set(s string) error {
	if s = strings.ToLower(s); s != "yes" && s != "no" {
		return invalid("argument must be 'yes' or 'no'")
	}
	*v.field = s == "yes"
	return nil
}

type number struct {
	field       *int64
	least, most int64
}

func (v *number) String() string { return strconv.FormatInt(*v.field, 10) }

func (v *number) Set(s string) error {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return invalid("argument couldn't be parsed into an integer")
	}
	return v.store(n)
}

func (v *number) store(n int64) error {
	if n < v.least || n > v.most {
		return invalid(fmt.Sprintf("argument must be between %d and %d inclusive", v.least, v.most))
	}
	*v.field = n
	return nil
}

// permissions are a file's, in octal.
type permissions struct{ field *int64 }

func (v *permissions) String() string { return strconv.FormatInt(*v.field, 8) }

func (v *permissions) Set(s string) error {
	mode, err := strconv.ParseUint(s, 8, 9)
	if err != nil {
		return invalid("argument must be an octal number between 0 and 777")
	}
	*v.field = int64(mode)
	return nil
}

// Percentiles are numbers from 0 to 100.
type Percentiles []float64

func (v *Percentiles) String() string { return strings.Trim(fmt.Sprint([]float64(*v)), "[]") }

// Set reads numbers separated by spaces.
func (v *Percentiles) Set(s string) error {
	var percentiles Percentiles
	for word := range strings.FieldsSeq(s) {
		p, err := strconv.ParseFloat(word, 64)
		switch {
		case err != nil || math.IsNaN(p):
			return invalid("Invalid latency-tracking-info-percentiles parameters")
		case p < 0 || p > 100:
			return invalid("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
		}
		percentiles = append(percentiles, p)
	}
	*v = percentiles
	return nil
}

// TLSVersions says which versions of TLS were asked for. None stands for all.
type TLSVersions struct{ V12, V13 bool }

func (v *TLSVersions) String() string {
	return strings.TrimSpace(map[bool]string{true: "TLSv1.2"}[v.V12] + map[bool]string{true: " TLSv1.3"}[v.V13])
}

// Set reads names such as TLSv1.3.
func (v *TLSVersions) Set(s string) error {
	var versions TLSVersions
	for name := range strings.FieldsSeq(strings.ToLower(s)) {
		switch name {
		case "tlsv1.2":
			versions.V12 = true
		case "tlsv1.3":
			versions.V13 = true
		default:
			return invalid("only TLSv1.2 and TLSv1.3 are supported")
		}
	}
	*v = versions
	return nil
}

// size is a number of bytes, which may have a unit.
type size number

func (v *size) String() string { return (*number)(v).String() }

func (v *size) Set(s string) error {
	n, ok := parseSize(s)
	if !ok {
		return invalid("argument must be a memory value")
	}
	return (*number)(v).store(n)
}

var units = map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

func parseSize(s string) (int64, bool) {
	digits := strings.TrimRight(s, "kmgbKMGB")
	unit, known := units[strings.ToLower(s[len(digits):])]
	n, err := strconv.ParseInt(digits, 10, 64)
	return n * unit, known && err == nil && n >= 0 && n <= math.MaxInt64/unit
}

// MemoryShare is a size, or a percentage of some whole.
type MemoryShare struct {
	amount  int64
	percent bool
}

// Of returns the share in bytes.
func (v *MemoryShare) Of(whole int64) int64 {
	if v.percent {
		return whole / 100 * v.amount
	}
	return v.amount
}

func (v *MemoryShare) String() string {
	if v.percent {
		return fmt.Sprintf("%d%%", v.amount)
	}
	return strconv.FormatInt(v.amount, 10)
}

// Set reads a size, or a number followed by %.
func (v *MemoryShare) Set(s string) error {
	s, percent := strings.CutSuffix(s, "%")
	amount, ok := parseSize(s)
	switch {
	case !ok:
		return invalid("argument must be a memory or percent value")
	case percent && amount > 100:
		return invalid("percentage argument must be less or equal to 100")
	}
	*v = MemoryShare{amount, percent}
	return nil
}

// OutputLimit bounds a client's unsent output. A size of 0 is no bound.
type OutputLimit struct {
	Hard, Soft  int64
	SoftSeconds int64
}

// OutputLimits has an OutputLimit for each class of client.
type OutputLimits struct{ Normal, Replica, PubSub OutputLimit }

func (v *OutputLimits) String() string {
	show := func(l OutputLimit) string { return fmt.Sprint(l.Hard, l.Soft, l.SoftSeconds) }
	return "normal " + show(v.Normal) + " slave " + show(v.Replica) + " pubsub " + show(v.PubSub)
}

// Set reads groups of "class hard soft seconds", and leaves the other classes as they are.
func (v *OutputLimits) Set(s string) error {
	words := strings.Fields(s)
	if len(words)%4 != 0 {
		return invalid("Wrong number of arguments in buffer limit configuration.")
	}
	limits := *v
	classes := map[string]*OutputLimit{
		"normal": &limits.Normal, "slave": &limits.Replica, "replica": &limits.Replica, "pubsub": &limits.PubSub,
	}
	for group := range slices.Chunk(words, 4) {
		limit := classes[strings.ToLower(group[0])]
		if limit == nil {
			return invalid("Invalid client class specified in buffer limit configuration.")
		}
		hard, hardOK := parseSize(group[1])
		soft, softOK := parseSize(group[2])
		seconds, err := strconv.ParseUint(group[3], 10, 31)
		if !hardOK || !softOK || err != nil {
			return invalid("Error in hard, soft or soft_seconds setting in buffer limit configuration.")
		}
		*limit = OutputLimit{hard, soft, int64(seconds)}
	}
	*v = limits
	return nil
}
