package bench

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

// A server that uses less than a quarter of a core for a quietSpell is at rest.
const quietSpell = 10 * time.Millisecond

// has reports whether the server has the command.
func (t target) has(name string) (bool, error) {
	info, err := t.ask("COMMAND", "INFO", name)
	return err == nil && !bytes.HasSuffix(info, []byte("-1"+crlf)), err
}

// info returns the sum of some numbers in a section of INFO.
func (t target) info(section string, names ...string) (sum float64, err error) {
	reply, err := t.ask("INFO", section)
	for _, name := range names {
		_, rest, _ := strings.Cut(string(reply), "\n"+name+":")
		text, _, _ := strings.Cut(rest, crlf)
		n, _ := strconv.ParseFloat(text, 64) // what is missing counts as nothing
		sum += n
	}
	return sum, err
}

// cpu returns the processor time that the server says it has used.
func (t target) cpu() (time.Duration, error) {
	seconds, err := t.info("cpu", "used_cpu_sys", "used_cpu_user")
	return time.Duration(seconds * float64(time.Second)), err
}

// settle waits for the server to finish what earlier commands left it to do, or for the timeout.
func (t target) settle() error {
	for start := time.Now(); time.Since(start) < t.timeout; {
		before, err := t.cpu()
		if err != nil {
			return err
		}
		time.Sleep(quietSpell)
		after, err := t.cpu()
		if err != nil {
			return err
		}
		saving, err := t.info("persistence", "rdb_bgsave_in_progress", "aof_rewrite_in_progress")
		if err != nil || saving == 0 && after-before < quietSpell/4 {
			return err
		}
	}
	return nil
}
