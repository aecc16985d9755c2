package bench

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const commandsIntro = `Usage:
  broker bench commands [flags] [family | command | row]...

Times each command on the servers of "broker bench compare", in turn, and prints a
table with the worst first. The aim is 1.5x synced Redis for a pipelined, synced write,
and otherwise 1x. Unless --keys or --elements is given, each runs on 1,000 keys of 8
elements, and on one key of a million (or on a million strings). All of it takes minutes.

A run fails if a reply is an error, or shows that its command found nothing to do. So a
command that uses something up takes turns with one that puts it back, as in LPUSH+RPOP,
and both are counted; give such pairs at least as many keys or elements as connections.
A command that goes through all of a large key runs one at a time.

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

func parseSurvey(args []string) (*survey, error) {
	s := newSurvey()
	err := s.flags.Parse(args)
	s.names = s.flags.Args()
	return s, err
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
			s, err := parseSurvey(strings.Fields(condition))
			if err != nil {
				return nil, err
			}
			if len(s.names) == 0 {
				s.names = typical
			}
			if s.keys == 0 && s.elements == 0 {
				s.keys = manyKeys
			}
			surveys = append(surveys, s)
		}
		return surveys, err
	})
}

// runSurveys is what the two forms share. Their own flags are added, and choose gets the other arguments.
func runSurveys(ctx context.Context, args []string, help string, flags *pflag.FlagSet, stdout, stderr io.Writer,
	choose func(names []string) ([]*survey, error),
) error {
	c, o := comparison{rounds: 1, log: stderr}, newOptions()
	complete := c.declare(o, subject, baseline, "valkey")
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
	if err := complete(); err != nil {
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
