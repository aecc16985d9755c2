package policy

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/resp"
)

const (
	// MaxName is the length of the longest pattern, and of the longest key that an option names.
	MaxName = 1024
	// maxTime is a century, in milliseconds. Sums of a few such times and the present cannot overflow.
	maxTime = 100 * 365 * 24 * 60 * 60 * 1000
)

// option is one of a policy's fields, by the name that commands and the stored form give it.
type option struct {
	name string
	// field returns an *int64, a *string or a *bool.
	field func(*Policy) any
	most  int64 // for a number
}

var options = [...]option{
	{"ack-wait", func(p *Policy) any { return &p.AckWait }, maxTime},
	{"backoff", func(p *Policy) any { return &p.Backoff }, maxTime},
	{"max-backoff", func(p *Policy) any { return &p.MaxBackoff }, maxTime},
	{"max-deliveries", func(p *Policy) any { return &p.MaxDeliveries }, math.MaxInt32},
	{"dead-letter", func(p *Policy) any { return &p.DeadLetter }, 0},
	{"max-age", func(p *Policy) any { return &p.MaxAge }, maxTime},
	{"max-bytes", func(p *Policy) any { return &p.MaxBytes }, math.MaxInt64},
	{"trim-unacked", func(p *Policy) any { return &p.TrimUnacked }, 0},
	{"max-len", func(p *Policy) any { return &p.MaxLen }, math.MaxInt64},
	{"consumer-idle", func(p *Policy) any { return &p.ConsumerIdle }, maxTime},
	{"capture", func(p *Policy) any { return &p.Capture }, 0},
	{"capture-db", func(p *Policy) any { return &p.CaptureDB }, config.Databases - 1},
}

// optionSet has a bit for each of options.
type optionSet uint16

func (s optionSet) has(i int) bool { return s&(1<<i) != 0 }

var (
	captureOption, _    = optionNamed([]byte("capture"))
	captureDBOption, _  = optionNamed([]byte("capture-db"))
	deadLetterOption, _ = optionNamed([]byte("dead-letter"))
)

func optionNamed(name []byte) (int, error) {
	var known []string
	for i, o := range options {
		if known = append(known, strings.ToUpper(o.name)); command.Is(name, known[i]) {
			return i, nil
		}
	}
	return 0, command.Errorf("ERR unknown policy option %.64q: the options are %s", name, strings.Join(known, ", "))
}

func (o *option) parse(p *Policy, text []byte) error {
	name := strings.ToUpper(o.name)
	switch field := o.field(p).(type) {
	case *int64:
		n, ok := resp.ParseInt(text)
		if !ok || n < 0 || n > o.most {
			return command.Errorf("ERR %s must be an integer from 0 to %d", name, o.most)
		}
		*field = n
	case *bool:
		if *field = command.Is(text, "YES"); !*field && !command.Is(text, "NO") {
			return command.Errorf("ERR %s must be yes or no", name)
		}
	case *string:
		if len(text) > MaxName {
			return command.Errorf("ERR %s must be a key of at most %d bytes", name, MaxName)
		}
		*field = string(text)
	}
	return nil
}

// format returns what parse reads.
func (o *option) format(p *Policy) string {
	switch field := o.field(p).(type) {
	case *int64:
		return strconv.FormatInt(*field, 10)
	case *string:
		return *field
	case *bool:
		if *field {
			return "yes"
		}
	}
	return "no"
}

func (o *option) copy(to, from *Policy) {
	switch field := o.field(to).(type) {
	case *int64:
		*field = *o.field(from).(*int64)
	case *string:
		*field = *o.field(from).(*string)
	case *bool:
		*field = *o.field(from).(*bool)
	}
}

// Options is a policy in which only some options are given. One that is given as 0 is off, whatever a
// more general pattern says.
type Options struct {
	values Policy
	given  optionSet
}

// With returns the options after pairs of names and values are set. CAPTURE without CAPTURE-DB means
// the database db.
func (o Options) With(pairs [][]byte, db int) (Options, error) {
	var named optionSet
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		i, err := optionNamed(pairs[0])
		if err == nil {
			err = options[i].parse(&o.values, pairs[1])
		}
		if err != nil {
			return o, err
		}
		named |= 1 << i
	}
	if len(pairs) > 0 {
		return o, command.ErrSyntax
	}
	if named.has(captureOption) && !named.has(captureDBOption) {
		o.values.CaptureDB = int64(db)
		named |= 1 << captureDBOption
	}
	if o.given |= named; o.given.has(captureDBOption) && !o.given.has(captureOption) {
		return o, command.Error("ERR CAPTURE-DB needs CAPTURE")
	}
	return o, nil
}

// Without returns the options less the named ones. CAPTURE and CAPTURE-DB go together.
func (o Options) Without(names [][]byte) (Options, error) {
	for _, name := range names {
		i, err := optionNamed(name)
		if err != nil {
			return o, err
		}
		if o.given &^= 1 << i; i == captureOption || i == captureDBOption {
			o.given &^= 1<<captureOption | 1<<captureDBOption
		}
	}
	return Options{}.over(o), nil
}

// over returns the options, and from below those that they do not give.
func (o Options) over(below Options) Options {
	for i := range options {
		if below.given.has(i) && !o.given.has(i) {
			options[i].copy(&o.values, &below.values)
		}
	}
	o.given |= below.given
	return o
}

// Words returns the names and values of the given options, as POLICY SET takes them.
func (o Options) Words() (pairs [][]byte) {
	for i := range options {
		if o.given.has(i) {
			pairs = append(pairs, []byte(options[i].name), []byte(options[i].format(&o.values)))
		}
	}
	return pairs
}

// Reply writes a map of the given options.
func (o Options) Reply(w *resp.Writer) {
	w.Map(bits.OnesCount16(uint16(o.given)))
	for i := range options {
		if !o.given.has(i) {
			continue
		}
		w.String(options[i].name)
		if n, isNumber := options[i].field(&o.values).(*int64); isNumber {
			w.Int64(*n)
		} else {
			w.String(options[i].format(&o.values))
		}
	}
}
