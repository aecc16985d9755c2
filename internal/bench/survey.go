package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const commandsIntro = `Usage:
  broker bench commands [flags] [family | command | row]...

Times each command on the servers of "broker bench compare", in turn, and prints a
table with the worst first. The aim is 1.5x synced Redis for a write, and 1x for a read.
Unless --keys or --elements is given, each runs on 1,000 keys of 8 elements, and on one
key of a million (or on a million strings).

A run fails if a reply is an error, or shows that its command found nothing to do. So a
command that uses something up takes turns with one that puts it back, as in LPUSH+RPOP,
and both are counted. One that goes through all of a large key runs one at a time.

The first two columns are the arguments that repeat a row. Rounds are short and few:
repeat a row with -d 2s --rounds 3 before you believe it.

Examples:
  broker bench commands hashes ZADD --elements 1M
  broker bench commands strings/GET --transport tls --depth 1
`

const conditionsIntro = `Usage:
  broker bench conditions [flags] [part of a condition]...

Runs "broker bench commands" for a few commands under each of these conditions.

Example:
  broker bench conditions size tls
`

// typical are the drills that run under every condition that names none.
var typical = []string{"strings/GET", "strings/SET", "lists/LPUSH+RPOP", "streams/XADD"}

// conditions are arguments of "broker bench commands".
var conditions = []string{
	"--depth 1 --connections 1",
	"--depth 1 --connections 50",
	"--depth 1 --connections 5000",
	"--depth 7 --connections 700",
	"--depth 1000 --connections 1",
	"--resp3 strings/GET hashes/HGETALL sorted-sets/ZREVRANGE-WITHSCORES streams/XRANGE-COUNT",
	"--transport tls",
	"--transport tls --depth 1 --connections 50",
	"--transport unix",
	"--transport unix --depth 1 --connections 50",
	"--within multi",
	"--within script",
	"--size 10",
	"--size 37",
	"--size 3001",
	"--size 70KB --keys 100",
	"--size 1MB --keys 10",
	"--keys 1",
	"--keys 100k --elements 2",
	"--notify",
	"--everysec",
	"--everysec --depth 1 --connections 50",
	// Four times the broker's cache, so that most of these reads are cold.
	"--elements 250k --size 1KB lists/LINDEX lists/LSET streams/XRANGE-COUNT",
}

// A manner is how a survey talks to a server.
type manner struct {
	transport, within       string
	resp3, notify, everysec bool
}

// A survey is the drills to run, and their setting. A dimension that is zero has its default.
type survey struct {
	dimensions
	manner
	names []string
	flags *pflag.FlagSet
}

func newSurvey() *survey {
	s := &survey{dimensions: dimensions{producers: 8, size: 100}, manner: manner{transport: "tcp"}}
	f := pflag.NewFlagSet("survey", pflag.ContinueOnError)
	f.SortFlags = false
	f.Var(counts(&s.keys, maxKeys), "keys", "keys to choose from at random")
	f.Var(counts(&s.elements, maxKeys), "elements", "elements in each")
	f.Var(sizes(&s.size, labelSize, maxPayload), "size", "size of a value, such as 37 or 70KB")
	f.Var(counts(&s.producers, maxClients), "connections", "clients")
	f.Var(counts(&s.depth, maxDepth), "depth", "commands in a pipeline (default 64, or fewer of values over 4 KB)")
	f.Var(oneOf(&s.transport, "tcp", "tls", "unix"), "transport", "the kind of connection")
	f.Var(oneOf(&s.within, "multi", "script"), "within", "run each command in a transaction or a script of its own")
	f.BoolVar(&s.resp3, "resp3", false, "speak RESP3")
	f.BoolVar(&s.notify, "notify", false, "turn on all keyspace notifications, with one subscriber")
	f.BoolVar(&s.everysec, "everysec", false, "have every server sync once a second")
	s.flags = f
	return s
}

func surveyCommands(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	help := commandsIntro + "\nFamilies:\n"
	for _, f := range families {
		help += "  " + f.name + "\n"
	}
	s := newSurvey()
	return runSurveys(ctx, args, help, s.flags, stdout, stderr, func(names []string) ([]*survey, error) {
		s.names = names
		return []*survey{s}, nil
	})
}

func surveyConditions(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	help := conditionsIntro + "\nConditions:\n  " + strings.Join(conditions, "\n  ") + "\n"
	return runSurveys(ctx, args, help, nil, stdout, stderr, func(parts []string) (surveys []*survey, err error) {
		chosen, err := pick(conditions, parts, "condition", strings.Contains)
		for _, condition := range chosen {
			s := newSurvey()
			if err := s.flags.Parse(strings.Fields(condition)); err != nil {
				return nil, err
			}
			if s.names = s.flags.Args(); len(s.names) == 0 {
				s.names = typical
			}
			if s.keys == 0 && s.elements == 0 {
				s.keys = manyElements
			}
			surveys = append(surveys, s)
		}
		return surveys, err
	})
}

// pick returns the items that go by any of the names, or all if there are no names.
func pick[T any](items []T, names []string, kind string, goesBy func(T, string) bool) ([]T, error) {
	for _, name := range names {
		if !slices.ContainsFunc(items, func(item T) bool { return goesBy(item, name) }) {
			return nil, usagef("unknown %s %q", kind, name)
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return goesBy(item, name) })
	}), nil
}

func runSurveys(ctx context.Context, args []string, help string, flags *pflag.FlagSet, stdout, stderr io.Writer,
	choose func(names []string) ([]*survey, error),
) error {
	c, o := comparison{rounds: 1, log: stderr}, newOptions()
	settle := c.declare(o, subject, baseline, "valkey")
	o.DurationVarP(&o.duration, "duration", "d", 200*time.Millisecond, "how long to send each command for")
	o.AddFlagSet(flags)
	if err := o.read(args, help, stdout); err != nil {
		return err
	}
	surveys, err := choose(o.Args())
	if err != nil {
		return err
	}
	var courses []course
	for _, s := range surveys {
		more, err := s.courses()
		if err != nil {
			return err
		}
		courses = append(courses, more...)
	}
	if err := settle(); err != nil {
		return err
	}

	board := ranking{contenders: c.contenders}
	defer board.print(stdout)
	for _, course := range courses {
		rows, err := c.run(ctx, course.workload(o.duration))
		if err != nil {
			return err
		}
		board.add(course, rows)
	}
	return nil
}

// A course is what one server does in one turn: it gets a family's data, and runs some of its drills.
type course struct {
	family
	survey
}

func (s *survey) courses() (courses []course, err error) {
	type entry struct {
		family string
		drill
	}
	var entries []entry
	for _, f := range families {
		for _, d := range f.drills {
			entries = append(entries, entry{f.name, d})
		}
	}
	entries, err = pick(entries, s.names, "family or command", func(e entry, name string) bool {
		is := func(text string) bool { return strings.EqualFold(text, name) }
		return is(e.family) || is(e.family+"/"+e.title) || is(e.title) ||
			slices.ContainsFunc(e.steps, func(words []string) bool { return is(words[0]) })
	})
	for _, f := range families {
		f.drills = nil
		for _, e := range entries {
			if e.family == f.name {
				f.drills = append(f.drills, e.drill)
			}
		}
		for _, shape := range s.shapes(f) {
			c := course{f, *s}
			if c.keys, c.elements = shape[0], shape[1]; len(f.drills) > 0 {
				courses = append(courses, c)
			}
		}
	}
	return courses, err
}

// shapes returns the numbers of keys and elements to try a family with.
func (s *survey) shapes(f family) [][2]int {
	const few, million = 8, 1_000_000
	shapes := [][2]int{{manyElements, few}, {1, million}}
	switch {
	case s.keys > 0 || s.elements > 0:
		shapes = [][2]int{{cmp.Or(s.keys, 1), cmp.Or(s.elements, few)}}
	case f.fill == nil:
		shapes = shapes[:1]
	}
	for i, shape := range shapes {
		if f.flat {
			shapes[i] = [2]int{cmp.Or(s.keys, max(shape[0], shape[1])), 1}
		}
	}
	return shapes
}

// arguments returns the flags that repeat the course.
func (c course) arguments() string {
	text := fmt.Sprint("--keys ", c.keys)
	if !c.flat {
		text += fmt.Sprint(" --elements ", c.elements)
	}
	c.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed && f.Name != "keys" && f.Name != "elements" {
			text += strings.TrimSuffix(" --"+f.Name+" "+f.Value.String(), " true")
		}
	})
	return strings.TrimSpace(strings.ReplaceAll(text+" ", "000000 ", "M "))
}

func (c course) workload(duration time.Duration) workload {
	w := workload{title: c.name + " " + c.arguments(), unit: "commands", dimensions: c.dimensions, manner: c.manner, duration: duration}
	w.depth = cmp.Or(w.depth, min(max(256<<10/w.size, 1), 64))
	w.play = func(ctx context.Context, t *trial) error {
		if err := t.populate(ctx, max(1<<20/t.size, 1), c.fill...); err != nil {
			return err
		}
		if err := t.configure(); err != nil {
			return err
		}
		for _, d := range c.drills {
			if err := t.runDrill(ctx, d); err != nil {
				return err
			}
		}
		return nil
	}
	return w
}

// configure makes the server ready for the trial's manner.
func (t *trial) configure() (err error) {
	if t.within == "script" {
		err = t.server.do("SCRIPT", "LOAD", relay)
	}
	if t.notify && err == nil {
		err = t.server.do("CONFIG", "SET", "notify-keyspace-events", "KEA")
	}
	if t.everysec && err == nil {
		err = t.server.do("CONFIG", "SET", "appendfsync", "everysec")
	}
	return err
}
