package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.org/broker/internal/progress"
)

const restartIntro = `Usage:
  broker bench restart [flags] [backlog | backlog-stream]...

Fills each server with a backlog, kills it with SIGKILL and starts it again. The time
runs from that start until it has answered with the oldest job. Every job must still
be there. The memory is the most that was anonymous while it filled (Linux only).

Example:
  broker bench restart --bytes 2GB backlog
`

// A backlogKind is the commands that a restart uses on a key, which follows their first word.
type backlogKind struct {
	reply               func(*scanner)
	add, oldest, length []string
}

var backlogKinds = map[string]backlogKind{
	"backlog":        {integerReply, []string{"LPUSH"}, []string{"LINDEX", "-1"}, []string{"LLEN"}},
	"backlog-stream": {stringReply, []string{"XADD", "*", streamField}, []string{"XRANGE", "-", "+", "COUNT", "1"}, []string{"XLEN"}},
}

func restart(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	c, o := comparison{rounds: 3, log: stderr}, newOptions()
	workloads, err := c.parse(o, args, restartIntro, []string{subject, baseline}, stdout)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(workloads, func(w workload) bool { return backlogKinds[w.title].add == nil }) {
		return usagef("name the workloads: backlog, backlog-stream or both")
	}
	table := [][]string{{"Workload", "Server", "First answer after kill -9", "Anonymous memory"}}
	for _, w := range workloads {
		byServer := map[string]rounds{}
		memory := map[string]int{}
		for round := range c.rounds {
			for _, who := range c.contenders {
				label := fmt.Sprintf("%s on %s, round %d of %d", w.title, who.name, round+1, c.rounds)
				took, peak, err := c.crash(ctx, w, who, label)
				if err != nil {
					return fmt.Errorf("%s: %w", label, err)
				}
				fmt.Fprintf(c.log, "%s: %s, %d MB\n", label, formatTime(took), peak>>20)
				byServer[who.name], memory[who.name] = append(byServer[who.name], result{elapsed: took}), max(memory[who.name], peak)
			}
		}
		for _, who := range c.contenders {
			took, peak := byServer[who.name].median(func(r result) float64 { return float64(r.elapsed) }), "-"
			if memory[who.name] > 0 {
				peak = fmt.Sprint(memory[who.name]>>20, " MB")
			}
			table = append(table, []string{w.title, who.title, formatTime(took), peak})
		}
	}
	printTable(stdout, table)
	return nil
}

// crash is one server's turn. It returns the time to its first answer, and its peak of anonymous memory.
func (c *comparison) crash(ctx context.Context, w workload, who contender, label string) (took time.Duration, peak int, err error) {
	update, finish := progress.Show(c.log, label)
	defer finish()
	s, err := startServer(ctx, who, c.dir, c.timeout)
	if err != nil {
		return 0, 0, err
	}
	defer func() {
		_, stopErr := s.stop()
		err = errors.Join(err, stopErr)
	}()

	const key = namespace + ":backlog"
	kind := backlogKinds[w.title]
	onKey := func(words []string) []string { return slices.Insert(slices.Clone(words), 1, key) }
	w.play = func(ctx context.Context, t *trial) error { return fillBacklog(ctx, t, kind.reply, onKey(kind.add)...) }
	filled, err := runTrial(ctx, w, s.target, func(share float64) {
		peak = max(peak, s.anonymousMemory())
		update(2 * share) // there is no drain
	})
	if err != nil {
		return 0, 0, err
	}

	if err := s.kill(); err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := s.launch(s.cmd.Path, s.cmd.Args[1:]); err != nil {
		return 0, 0, err
	}
	if err := s.awaitAnswer(ctx, "PING"); err != nil {
		return 0, 0, err
	}
	if err := s.do(onKey(kind.oldest)...); err != nil {
		return 0, 0, err
	}
	took = time.Since(start)

	// A script turns a wrong length into an error, the only kind of reply that do looks at.
	const check = `local n = redis.call(ARGV[1], KEYS[1]) if n ~= tonumber(ARGV[2]) then ` +
		`return redis.error_reply(n .. ' of ' .. ARGV[2] .. ' jobs are left') end`
	return took, peak, s.do("EVAL", check, "1", key, kind.length[0], strconv.FormatUint(filled[0].count, 10))
}

// kill ends the process at once, and waits for it. A child that it forked goes too, or it would go on writing.
func (s *server) kill() error {
	pid := s.cmd.Process.Pid
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)) // only Linux tells
	for word := range strings.FieldsSeq(string(children)) {
		if child, err := strconv.Atoi(word); err == nil {
			_ = syscall.Kill(child, syscall.SIGKILL) // fails only if it has exited
		}
	}
	err := s.cmd.Process.Kill()
	<-s.exited
	return err
}

// anonymousMemory returns the bytes that the kernel cannot take back from the process, or 0 if it does not tell.
func (s *server) anonymousMemory() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	var kilobytes int
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}
