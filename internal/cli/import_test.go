package cli_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/resp"
)

func sampleFile(t *testing.T, name string) []byte {
	contents, err := os.ReadFile(filepath.Join("testdata/import", name))
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// runImport returns all that the command prints.
func runImport(t *testing.T, wantCode int, stdin []byte, args ...string) string {
	t.Helper()
	cmd := brokertest.Command(t, append([]string{"import"}, args...)...)
	cmd.Stdin = bytes.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != wantCode {
		t.Fatalf("import %q ended with %d, want %d:\n%s", args, code, wantCode, output)
	}
	return string(output)
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

// survey reads all data, but for the times of deliveries.
func survey(c *brokertest.Conn) (lines []string) {
	read := func(args ...string) brokertest.Reply {
		r := c.Do(args...)
		if args[0] == "XPENDING" {
			for _, pending := range r.Elems {
				pending.Elems[2].Text = "0"
			}
		}
		lines = append(lines, fmt.Sprint(args, r))
		return r
	}
	read("FUNCTION", "LIST", "WITHCODE")
	for _, db := range []string{"0", "15"} {
		read("SELECT", db)
		for _, key := range slices.Sorted(slices.Values(c.Do("KEYS", "*").Strings())) {
			read("PEXPIRETIME", key)
			switch read("TYPE", key).Text {
			case "string":
				read("GET", key)
			case "list":
				read("LRANGE", key, "0", "-1")
			case "set":
				read("SORT", key, "ALPHA")
			case "zset":
				read("ZRANGE", key, "0", "-1", "WITHSCORES")
			case "hash":
				for _, field := range slices.Sorted(slices.Values(c.Do("HKEYS", key).Strings())) {
					read("HGET", key, field)
					read("HPEXPIRETIME", key, "FIELDS", "1", field)
				}
			case "stream":
				read("XRANGE", key, "-", "+")
				for _, group := range c.Do("XINFO", "GROUPS", key).Elems {
					lines = append(lines, fmt.Sprint(group.Elems[:8])) // up to the last delivered ID
					read("XPENDING", key, group.Field("name").Text, "-", "+", "100")
				}
			}
		}
	}
	c.Do("SELECT", "0")
	return lines
}

func TestImportGivesWhatTheSameCommandsWouldHave(t *testing.T) {
	t.Parallel()
	reference, imported := brokertest.Start(t).Dial(), brokertest.Start(t)
	lastPartOf := map[string][]string{
		"all": {"redis-6.2"}, "functions": {"redis-7.0"}, "fields": {"redis-7.4", "valkey-9.1"}, "released": {"redis-8.8"},
	}
	for _, part := range strings.Split(string(sampleFile(t, "commands.txt")), "== ")[1:] {
		name, commands, _ := strings.Cut(part, "\n")
		for line := range strings.Lines(commands) {
			words, _ := resp.SplitWords([]byte(strings.TrimSpace(line)), nil)
			var args []string
			for _, word := range words {
				args = append(args, string(word))
			}
			reference.Do(args...)
		}
		want := survey(reference)
		for _, server := range lastPartOf[name] {
			dir := t.TempDir()
			output := runImport(t, 0, nil, "testdata/import/"+server+".rdb", "--dir", dir)
			expectText(t, strings.ToLower(output), strings.Replace(server, "-", " ", 1))
			expectText(t, output, "Keys: 21.")
			imported.Restart("--dir", dir)
			if got := survey(imported.Dial()); !slices.Equal(got, want) {
				t.Errorf("%s:\n%s\nwant:\n%s", server, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	}
	imported.Dial().Expect(`"hi"`, "FCALL", "echo", "0", "hi")
}

func TestImportNamesWhatIsWrongAndLeavesNothing(t *testing.T) {
	t.Parallel()
	sound := string(sampleFile(t, "redis-8.8.rdb"))
	unsummed := func(records string) string { return "REDIS0011" + records + "\xff" + strings.Repeat("\x00", 8) }
	for want, file := range map[string]string{
		"is empty":                        "",
		"truncated":                       sound[:len(sound)/2],
		"checksum is wrong":               strings.Replace(sound, "hello", "hullo", 1),
		"goes on after its end":           sound + "*1\r\n$4\r\nPING\r\n",
		"append-only file or its":         "*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n",
		"first part of an append-only":    unsummed("\xfa\x08aof-base\xc0\x01"),
		"gzip -dc":                        "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03",
		"not an RDB file":                 "port 6379\nsave 60 1\n",
		"REDIS0015 is newer":              "REDIS0015" + sound[9:],
		"database 16 is in use":           unsummed("\xfe\x10\x00\x01k\x01v"),
		`"k" in database 0: the key is r`: unsummed("\x00\x01k\x01v\x00\x01k\x01w"),
		"2 of a module's type (vectorset": string(sampleFile(t, "vectors.rdb")),
		`"sparse" in database 0: it is a`: string(sampleFile(t, "array.rdb")),
		"library of functions does not":   unsummed("\xf5\x10#!js name=a\nnone"),
	} {
		dir := t.TempDir()
		expectText(t, runImport(t, 1, []byte(file), "-", "--dir", dir), want)
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%q left %v", want, left)
		}
	}
	expectText(t, runImport(t, 1, nil, "testdata", "--dir", t.TempDir()), "is a directory")
	expectText(t, runImport(t, 2, nil, "--dir", t.TempDir()), "name the RDB file")
}

func TestImportTakesOnlyAnEmptyDirectoryAtRest(t *testing.T) {
	t.Parallel()
	s, file := brokertest.Start(t), sampleFile(t, "redis-7.0.rdb")
	expectText(t, runImport(t, 1, file, "-", "--dir", s.Dir), "in use")
	s.Stop()
	fromRedisCLI := slices.Concat(file, bytes.Repeat([]byte("0f"), 20))
	runImport(t, 0, fromRedisCLI, "--dir", s.Dir, "-")
	expectText(t, runImport(t, 1, sampleFile(t, "redis-8.8.rdb"), "-", "--dir", s.Dir), "has data already")
	s.Restart()
	s.Dial().Expect("[-1]", "HPEXPIRETIME", "hash:small", "FIELDS", "1", "a")
}

const jobSize = 1000

func job(i int) string { return fmt.Sprintf("%0*d", jobSize, i) }

// writeBacklog writes a file with one list and one stream of so many jobs each.
func writeBacklog(to io.Writer, jobs int) error {
	w := bufio.NewWriter(to)
	write := func(text string) { _, _ = w.WriteString(text) } // Flush returns any error
	length := func(n int) { write(string(binary.BigEndian.AppendUint32([]byte{0x80}, uint32(n)))) }
	write("REDIS0009\x01\x04list")
	length(jobs)
	for i := range jobs {
		length(jobSize)
		write(job(i))
	}
	write("\x0f\x06stream")
	length(jobs)
	for i := range jobs {
		// A node of one entry: 1 live, 0 deleted, the name "f"; then flags, ID, the value, and 4 elements.
		node := "\x01\x01\x00\x01\x01\x01\x81f\x02\x00\x01" + "\x02\x01\x00\x01\x00\x01\xe3\xe8" + job(i) + "\x07\xea\x04\x01\xff"
		length(16)
		write(string(append(binary.BigEndian.AppendUint64(nil, uint64(i+1)), make([]byte, 8)...)))
		length(6 + len(node))
		write(string(binary.LittleEndian.AppendUint32(nil, uint32(6+len(node)))))
		write("\xff\xff" + node)
	}
	length(jobs)
	length(jobs)
	write("\x00\x00\xff" + strings.Repeat("\x00", 8))
	return w.Flush()
}

// TestImportStreamsABacklog has a list and a stream of IMPORT_MB each.
func TestImportStreamsABacklog(t *testing.T) {
	t.Parallel()
	megabytes := brokertest.EnvInt(t, "IMPORT_MB", 25)
	s, jobs := brokertest.Start(t), megabytes*1e6/jobSize
	s.Stop()
	begin := func() (stdin io.WriteCloser, process *os.Process, wait func() error) {
		cmd := brokertest.Command(t, "import", "-", "--dir", s.Dir)
		stdin, _ = cmd.StdinPipe()
		if cmd.Stderr = t.Output(); cmd.Start() != nil {
			t.Fatal("cannot start the import")
		}
		return stdin, cmd.Process, cmd.Wait
	}

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		stdin, process, wait := begin()
		var file bytes.Buffer
		_ = writeBacklog(&file, 10_000) // a Buffer does not fail
		if _, err := stdin.Write(file.Bytes()[:file.Len()-100]); err != nil || process.Signal(signal) != nil || wait() == nil {
			t.Fatalf("the import was not cut short by %v: %v", signal, err)
		}
	}
	s.Restart()
	s.Dial().Expect("0", "DBSIZE")
	if left, _ := os.ReadDir(s.Dir); len(left) != 1 {
		t.Errorf("the start left %v", left)
	}
	s.Stop()

	stdin, _, wait := begin()
	if err := cmp.Or(writeBacklog(stdin, jobs), stdin.Close(), wait()); err != nil {
		t.Fatal(err)
	}
	s.Restart()
	c := s.Dial()
	c.Expect(strconv.Itoa(jobs), "LLEN", "list")
	c.Expect(strconv.Itoa(jobs), "XLEN", "stream")
	for i := jobs - 1; i >= 0; i -= jobs/500 + 1 {
		c.Expect(strconv.Quote(job(i)), "LINDEX", "list", strconv.Itoa(i))
		c.Expect(fmt.Sprintf(`[[<id> ["f" %q]]]`, job(i)), "XRANGE", "stream", strconv.Itoa(i+1), strconv.Itoa(i+1))
	}
}
