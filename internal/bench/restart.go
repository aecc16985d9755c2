package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/exit"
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
	o.defaults = nil
	workloads, err := c.parse(o, args, restartIntro, []string{subject, baseline}, stdout)
	if err != nil {
		return err
	}
	if len(workloads) == 0 || slices.ContainsFunc(workloads, func(w workload) bool { return backlogKinds[w.title].add == nil }) {
		return exit.Usagef("name the workloads: backlog, backlog-stream or both")
	}
	for i := range workloads {
		workloads[i].play = playRestart
	}
	board, err := c.runAll(ctx, workloads)
	printTable(stdout, board.details(restartColumns))
	return err
}

func playRestart(ctx context.Context, t *trial) error {
	kind, key, report := backlogKinds[t.title], t.name("backlog"), t.progress
	onKey := func(words []string) []string { return slices.Insert(slices.Clone(words), 1, key) }
	t.progress = func(share float64) { report(2 * share) } // there is no drain
	peak := t.trackPeak()
	if err := fillBacklog(ctx, t, kind.reply, onKey(kind.add)...); err != nil {
		return err
	}

	s := t.server.process
	if err := s.kill(); err != nil {
		return err
	}
	start := time.Now()
	if err := s.launch(s.cmd.Path, s.cmd.Args[1:]); err != nil {
		return err
	}
	if err := s.awaitAnswer(ctx, "PING"); err != nil {
		return err
	}
	if err := s.do(onKey(kind.oldest)...); err != nil {
		return err
	}
	t.results = []result{{title: t.title, elapsed: time.Since(start), memory: footprint{peak: *peak}}}

	length, err := s.ask(onKey(kind.length)...)
	if left := strings.Trim(string(length), ":"+crlf); err == nil && left != fmt.Sprint(t.ledger.sent) {
		return fmt.Errorf("jobs were %w: %s of %d are left", errLost, left, t.ledger.sent)
	}
	return err
}
