package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"example.org/broker/internal/exit"
	"example.org/broker/internal/progress"
)

// The names of the contenders that the report treats specially.
const (
	subject  = "broker"
	trio     = "group"
	baseline = "redis"
)

// A contender is a server program and the way to configure it.
type contender struct {
	name       string
	title      string
	program    string
	args       []string
	transport  string
	syncedPeer bool
	replicated bool
	optional   bool // a missing program is no error
}

func contenders(self, redis, valkey string) []contender {
	peer := []string{"--bind", "127.0.0.1", "--save", ""}
	synced := slices.Concat(peer, []string{"--appendonly", "yes", "--appendfsync", "always"})
	return []contender{
		{name: subject, title: "Broker", program: self, args: []string{"--http-port", "0"}},
		{name: trio, title: "Group of three", program: self, replicated: true},
		{name: baseline, title: "Redis, synced", program: redis, args: synced, syncedPeer: true},
		{name: "redis-memory", title: "Redis, no persistence", program: redis, args: peer},
		{name: "valkey", title: "Valkey, synced", program: valkey, args: synced, syncedPeer: true, optional: true},
	}
}

// A comparison runs workloads against each of several servers.
type comparison struct {
	contenders []contender
	rounds     int
	dir        string
	timeout    time.Duration
	log        io.Writer
}

// declare adds the flags that set a comparison up, and returns what to call once they are parsed.
func (c *comparison) declare(o *options, servers ...string) (complete func() error) {
	names := o.StringSlice("servers", servers, "the servers to measure")
	redis := o.String("redis", "redis-server", "the Redis server program")
	valkey := o.String("valkey", "valkey-server", "the Valkey server program")
	o.StringVar(&c.dir, "dir", ".", "where the servers' directories go: choose a real disk")
	o.Var(counts(&c.rounds, 1000), "rounds", "turns for each server and workload")
	return func() error {
		c.timeout = o.timeout
		self, err := os.Executable()
		if err != nil {
			return err
		}
		if err := c.choose(contenders(self, *redis, *valkey), *names); err != nil {
			return err
		}
		return os.MkdirAll(c.dir, 0o750)
	}
}

// parse sets the comparison up from the command line, and returns the workloads to run.
func (c *comparison) parse(o *options, args []string, intro string, servers []string, stdout io.Writer) ([]workload, error) {
	complete := c.declare(o, servers...)
	workloads, err := o.parse(args, intro, stdout)
	if err != nil {
		return nil, err
	}
	return workloads, complete()
}

// find returns the index of a contender, or -1.
func (c *comparison) find(name string) int {
	return slices.IndexFunc(c.contenders, func(who contender) bool { return who.name == name })
}

func (c *comparison) choose(all []contender, names []string) error {
	for _, name := range names {
		i := slices.IndexFunc(all, func(c contender) bool { return c.name == name })
		if i < 0 {
			return exit.Usagef("unknown server %q", name)
		}
		switch _, err := exec.LookPath(all[i].program); {
		case err == nil:
			c.contenders = append(c.contenders, all[i])
		case all[i].optional:
			fmt.Fprintf(c.log, "leaving out %s: %v\n", name, err)
		default:
			return exit.Usagef("cannot run %s: %w", name, err)
		}
	}
	if len(c.contenders) == 0 {
		return exit.Usagef("no server to measure")
	}
	return nil
}

// runAll returns what it measured even after a failure or an interrupt, since that is still worth having.
func (c *comparison) runAll(ctx context.Context, workloads []workload) (scoreboard, error) {
	board := scoreboard{contenders: c.contenders}
	for _, w := range workloads {
		rows, err := c.run(ctx, w)
		if err != nil {
			return board, err
		}
		board.rows = append(board.rows, rows...)
	}
	return board, nil
}

// run plays every round of w, and returns a row for each of its phases.
func (c *comparison) run(ctx context.Context, w workload) ([]row, error) {
	var rows []row
	for round := range c.rounds {
		for turn := range c.contenders {
			// Rotate, so that no server always goes first.
			who := c.contenders[(round+turn)%len(c.contenders)]
			if w.delayed > 0 && who.name != subject {
				continue
			}
			label := fmt.Sprintf("%s on %s, round %d of %d", w.title, who.name, round+1, c.rounds)
			results, err := c.turn(ctx, w, who, label)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", label, err)
			}
			for _, r := range results {
				fmt.Fprintln(c.log, " ", who.name, r)
				phase := slices.IndexFunc(rows, func(known row) bool { return known.title == r.title })
				if phase < 0 {
					phase, rows = len(rows), append(rows, row{r.title, w.summary, r.unit, map[string]rounds{}})
				}
				rows[phase].byServer[who.name] = append(rows[phase].byServer[who.name], r)
			}
		}
	}
	return rows, nil
}

func (c *comparison) turn(ctx context.Context, w workload, who contender, label string) ([]result, error) {
	update, finish := progress.Show(c.log, label)
	defer finish()
	who.transport = w.transport
	s, err := startServer(ctx, who, c.dir, c.timeout)
	if err != nil {
		return nil, err
	}
	results, err := runTrial(ctx, w, s.target, update)
	cpu, stopErr := s.stop()
	for i := range results {
		// Phases that do not know their own share get equal ones.
		results[i].serverCPU = cmp.Or(results[i].serverCPU, cpu/time.Duration(len(results)))
	}
	return results, errors.Join(err, stopErr)
}
