package brokertest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Transcripts runs every .txt file in dir as a subtest, and every case in it as a subtest of that.
// The package comment describes the notation.
func Transcripts(t *testing.T, dir string) {
	t.Helper()
	eachTranscript(t, dir, runFile)
}

func eachTranscript(t *testing.T, dir string, run func(t *testing.T, path string)) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts in %s (%v)", dir, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			run(t, path)
		})
	}
}

func readTranscript(t *testing.T, path string) (*transcript, []byte) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parseTranscript(string(text))
	if err != nil {
		t.Fatalf("%s:%v", path, err)
	}
	return file, text
}

func runFile(t *testing.T, path string) {
	file, text := readTranscript(t, path)
	file.update = os.Getenv("BROKER_TEST_UPDATE") != ""

	server := Start(t, file.flags...)
	for _, c := range file.cases {
		t.Run(c.name, func(t *testing.T) {
			if c.differs != "" && server.IsRedis() {
				t.Skip("Redis differs: " + c.differs)
			}
			if err := file.play(c, server); err != nil {
				t.Errorf("%s:%v", path, err)
			}
		})
	}
	if updated := strings.Join(file.lines, "\n"); updated != string(text) {
		if err := os.WriteFile(path, []byte(updated), 0o644); err != nil {
			t.Error(err)
		}
	}
}

// transcript is a parsed file.
type transcript struct {
	lines  []string
	flags  []string
	cases  []*testCase
	update bool // rewrite a line whose reply does not match, instead of failing
}

type testCase struct {
	name    string
	line    int
	differs string // why Redis would fail the case, if it would
	steps   []step
}

// step is one line of a case: [conn:] [!directive] [arguments] [=> outcome].
type step struct {
	line      int    // counted from 1
	request   string // the line up to the arrow
	conn      string
	directive string
	args      []argument
	outcome   string  // the line after the arrow
	match     pattern // the outcome, if it is a reply
}

type argument struct {
	text       string
	isVariable bool
}

// The outcomes that are not replies.
const (
	outcomeBlocks = "blocks"
	outcomeLater  = "later"
	outcomeClosed = "closed"
)

var (
	connPrefix    = regexp.MustCompile(`^([\w-]+):(?: +|$)`)
	directiveName = regexp.MustCompile(`^!(\w+)`)
)

func parseTranscript(text string) (*transcript, error) {
	file := &transcript{lines: strings.Split(text, "\n")}
	for i, line := range file.lines {
		if err := file.parseLine(i+1, strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("%d: %w", i+1, err)
		}
	}
	for _, c := range file.cases {
		if len(c.steps) == 0 {
			return nil, fmt.Errorf("%d: the case is empty", c.line)
		}
	}
	return file, nil
}

func (f *transcript) parseLine(number int, line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	if name, ok := strings.CutPrefix(line, "== "); ok {
		f.cases = append(f.cases, &testCase{name: name, line: number})
		return nil
	}
	if len(f.cases) == 0 {
		st, err := parseStep(number, line)
		if err != nil || st.directive != "flags" {
			return errors.New(`expected "== name" or !flags`)
		}
		flags, err := st.resolve(nil)
		f.flags = append(f.flags, flags...)
		return err
	}
	c := f.cases[len(f.cases)-1]
	if reason, ok := strings.CutPrefix(line, "!differs "); ok {
		c.differs = reason
		return nil
	}
	st, err := parseStep(number, line)
	c.steps = append(c.steps, st)
	return err
}

func parseStep(number int, line string) (step, error) {
	st := step{line: number, request: line}
	s := scanner{rest: line}
	if groups := s.find(connPrefix); groups != nil {
		st.conn = groups[1]
	}
	if groups := s.find(directiveName); groups != nil {
		st.directive = groups[1]
	}
	for s.more() {
		if rest := s.rest; s.skip(arrow) {
			st.request = strings.TrimSpace(strings.TrimSuffix(line, rest))
			st.outcome = strings.TrimSpace(s.rest)
			break
		}
		isVariable := variableName.MatchString(s.rest)
		st.args = append(st.args, argument{text: s.text(" \t"), isVariable: isVariable})
	}
	switch st.outcome {
	case "", outcomeBlocks, outcomeLater, outcomeClosed:
	default:
		st.match, s.err = parsePattern(st.outcome)
	}
	return st, s.err
}

// resolve returns the step's arguments with its variables filled in.
func (st step) resolve(vars variables) ([]string, error) {
	args := make([]string, len(st.args))
	for i, arg := range st.args {
		args[i] = arg.text
		if arg.isVariable {
			var ok bool
			if args[i], ok = vars[arg.text]; !ok {
				return nil, fmt.Errorf("%s is not set", arg.text)
			}
		}
	}
	return args, nil
}

// play runs a case up to its first failure. An error starts with the number of the line at fault.
func (f *transcript) play(c *testCase, server *Server) error {
	p, err := newPlayer(server)
	if err != nil {
		return fmt.Errorf("%d: %w", c.line, err)
	}
	for _, st := range c.steps {
		err := p.run(st)
		if wrong, ok := errors.AsType[*wrongReply](err); ok && f.update {
			f.lines[st.line-1] = strings.TrimSpace(st.request + " " + arrow + " " + wrong.got)
		} else if err != nil {
			_ = p.finish() // whatever else is wrong follows from the first failure
			return fmt.Errorf("%d: %s\n%w", st.line, st.request, err)
		}
	}
	if err := p.finish(); err != nil {
		return fmt.Errorf("%d: at the end of the case: %w", c.line, err)
	}
	return nil
}
