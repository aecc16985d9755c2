package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage"
)

// recipe says how to write one fixture.
type recipe struct {
	name                string
	checkpoint, journal func(*scribe)
}

// The commands that wipe everything have a fixture of their own, or nothing would be left of the checkpoint.
var recipes = []recipe{
	{"everything", storeEveryForm, journalEveryCommand},
	{"flushed", storeSomething, journalFlushes},
}

// TestWriteFixtures writes the fixtures of the current format. Without FIXTURE_WRITE it throws them away,
// and so only checks that the recipes still work and cover every write command.
func TestWriteFixtures(t *testing.T) {
	t.Parallel()
	dir, keep := fixtureDir(storage.Format), os.Getenv("FIXTURE_WRITE") != ""
	if _, err := os.Stat(dir); keep && err == nil {
		t.Fatalf("%s exists, and a format's fixtures are never written again", dir)
	}
	files, journalled := map[string][]byte{}, map[string]bool{}
	for _, r := range recipes {
		s := &scribe{t: t, server: startBroker(t), journalled: journalled}
		s.follow(r)
		if keep {
			files[r.name+repliesSuffix] = []byte(strings.Join(s.surveyAndKill(), ""))
			files[r.name+archiveSuffix] = pack(t, s.server.Dir)
		}
	}
	for _, name := range writeCommands(startBroker(t).Dial().Do("COMMAND")) {
		if !journalled[name] {
			t.Errorf("no recipe journals %s", name)
		}
	}
	if keep && !t.Failed() {
		must(t, os.MkdirAll(dir, 0o750))
		for name, data := range files {
			must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
	}
}

// writeCommands returns the names of those in a reply to COMMAND, and of their subcommands, that may write.
func writeCommands(commands reply) (names []string) {
	const name, flags, subcommands = 0, 2, 9
	for _, c := range commands.Elems {
		if slices.Contains(c.Elems[flags].Strings(), "write") {
			names = append(names, c.Elems[name].Text)
		}
		names = append(names, writeCommands(c.Elems[subcommands])...)
	}
	return names
}

// scribe sends a recipe's commands, none of which may fail.
type scribe struct {
	t      *testing.T
	server *brokertest.Server
	conn   *brokertest.Conn

	checkpoints string          // how many there were when the journal began; "" before that
	journalled  map[string]bool // the commands that have added to a journal, as COMMAND names them
}

// follow leaves part of the checkpoint in Badger's tables, and part in its log.
func (s *scribe) follow(r recipe) {
	s.conn = s.server.Dial()
	r.checkpoint(s)
	s.server.Restart()
	s.conn = s.server.Dial()
	s.run("SET second-checkpoint yes; SAVE")
	s.checkpoints = s.info("checkpoints")
	r.journal(s)
}

func (s *scribe) surveyAndKill() []string {
	lines := survey(s.server.Dial())
	if s.info("checkpoints") != s.checkpoints || s.info("rdb_bgsave_in_progress") != "0" {
		s.t.Fatal("a checkpoint has released the journal; try again on an idle machine")
	}
	s.server.Kill()
	return lines
}

func (s *scribe) info(field string) string {
	value, err := s.conn.Info("persistence", field)
	must(s.t, err)
	return value
}

// do runs a command. One that leaves the journal as it was does not count as covered.
func (s *scribe) do(parts ...any) reply {
	args, before := command(parts...), s.info("journal_batches")
	r, err := call(s.conn.Client, args)
	must(s.t, err)
	if s.checkpoints != "" && s.info("journal_batches") != before {
		s.journalled[strings.ToLower(args[0])] = true
		s.journalled[strings.ToLower(strings.Join(args[:min(2, len(args))], "|"))] = true
	}
	return r
}

// run does each command of a script, in which a semicolon or a new line ends one.
func (s *scribe) run(script string) {
	for _, args := range parseScript(script) {
		s.do(args)
	}
}

// together sends commands as one transaction.
func (s *scribe) together(commands [][]string) {
	must(s.t, pipeline(s.conn.Client, slices.Concat(parseScript("MULTI"), commands, parseScript("EXEC")), func(_ int, r reply) {
		if slices.ContainsFunc(r.Elems, func(elem reply) bool { return elem.Kind == brokertest.Error }) {
			s.t.Fatalf("a transaction answers %.500s", r)
		}
	}))
}

// await repeats a command until it answers 0.
func (s *scribe) await(parts ...any) {
	brokertest.Await(s.t, "a reply of 0", func() bool { return s.do(parts...).Text == "0" })
}

// times has the words in scripts that stand for spans and moments some centuries away.
var times = strings.NewReplacer("$seconds", "9000000000", "$millis", "9000000000123", "$unix", "16000000000", "$future", "16000000000456")

func parseScript(script string) (commands [][]string) {
	for line := range strings.FieldsFuncSeq(times.Replace(script), func(c rune) bool { return c == ';' || c == '\n' }) {
		if args := strings.Fields(line); len(args) > 0 {
			commands = append(commands, args)
		}
	}
	return commands
}
