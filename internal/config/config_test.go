package config

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// inScratch writes files, given as names and contents, into a new working directory.
func inScratch(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(file[0], []byte(file[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func load(t *testing.T, sources Sources) (Config, Notes) {
	t.Helper()
	c, notes, err := Load(sources)
	if err != nil {
		t.Fatal(err)
	}
	return c, notes
}

func TestEveryNameIsDeclaredOnceAndAcceptsItsOwnValue(t *testing.T) {
	c := Default()
	c.Dir = "somewhere"
	for name, s := range Names() {
		if Find(name) != s {
			t.Errorf("%s is declared twice", name)
		}
		value := s.In(&c).String()
		if err := s.In(&c).Set(value); err != nil || s.In(&c).String() != value {
			t.Errorf("%s does not take back %q: %v", name, value, err)
		}
	}
}

func TestFlagsOverrideVariablesAndThoseTheFile(t *testing.T) {
	inScratch(t, "a.conf", "port 1\ntimeout 1\nmaxclients 1\nrequirepass kept\ninclude b*.conf\ninclude none*.conf\n", "b1.conf", "maxclients 4")
	c, notes := load(t, Sources{
		File: "a.conf",
		Environment: []string{
			"BROKER_PORT=2", "BROKER_TIMEOUT=2", "BROKER_REQUIREPASS=", "BROKER_URL=x", "PORT=9", "BROKER_PORT=tcp://127.0.0.1:6379",
			"BROKER_HTTP_PORT=tcp://127.0.0.1:8379",
		},
		Flags: []Directive{{Name: "timeout", Args: []string{"3"}}},
	})
	if c.Port != 2 || c.Timeout != 3 || c.MaxClients != 4 || c.RequirePass != "kept" {
		t.Errorf("got port %d, timeout %d, maxclients %d, requirepass %q", c.Port, c.Timeout, c.MaxClients, c.RequirePass)
	}
	if !slices.Equal(notes.UnknownVariables, []string{"BROKER_URL"}) {
		t.Errorf("got notes %v", notes)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{
		"requirepass \"a #b\"\nbind 127.0.0.1 -::1\n",
		"\uFEFFrequirepass 'a #b'\r\nbind 127.0.0.1 -::1\r\n",
		"\r  # it's a comment\r\tREQUIREPASS\t\"a\\x20#b\"  \r\rBind   127.0.0.1\t-::1",
	} {
		inScratch(t, "a.conf", text)
		if c, _ := load(t, Sources{File: "a.conf"}); c.RequirePass != "a #b" || c.Bind != "127.0.0.1 -::1" {
			t.Errorf("%q gives requirepass %q and bind %q", text, c.RequirePass, c.Bind)
		}
	}
}

func TestErrorsNameTheLineAndTheCauseButNoPassword(t *testing.T) {
	for line, want := range map[string]string{
		"prot 1":                     `a.conf:2: unknown setting "prot"`,
		"requirepass=secret":         `a.conf:2: unexpected '=' after "requirepass"`,
		"requirepass top secret":     "a.conf:2: requirepass: takes one value",
		`requirepass "secret`:        "a.conf:2: unbalanced quotes",
		"requirepass":                "a.conf:2: requirepass: needs a value",
		"databases 17":               "a.conf:2: databases: argument must be between 1 and 16",
		"appendfsync sometimes":      "a.conf:2: appendfsync: argument(s) must be one of",
		"include a.conf":             "a.conf:2: include: a.conf includes itself",
		"include missing.conf":       "a.conf:2: include: stat missing.conf",
		"p\x00o\x00":                 "save it as UTF-8",
		`rename-command FLUSHALL ""`: "a.conf:2: rename-command: not supported",
		"slaveof 127.0.0.1:6379":     "a.conf:2: slaveof: argument must be a host, a space and a port",
		"cluster-enabled yes":        "a.conf:2: cluster-enabled: not supported",
		"loadmodule a.so":            "a.conf:2: loadmodule: not supported",
		"tls-ciphers HIGH":           "a.conf:2: tls-ciphers: not supported",
		"tls-key-file-pass secret":   "a.conf:2: tls-key-file-pass: not supported",
		"tls-protocols TLSv1.1":      "a.conf:2: tls-protocols: only",
	} {
		inScratch(t, "a.conf", "# first\n"+line)
		if _, _, err := Load(Sources{File: "a.conf"}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %s", line, err, want)
		}
	}
}

func TestAFilesAppendfsyncCountsOnlyBesideAppendonly(t *testing.T) {
	for text, want := range map[string]string{
		"appendfsync no":                                FsyncAlways,
		"appendonly no\nappendfsync everysec":           FsyncAlways,
		"appendonly yes\nappendfsync no\nappendonly no": FsyncAlways,
		"appendfsync everysec\nappendonly YES":          FsyncEverySecond,
	} {
		inScratch(t, "a.conf", text)
		if c, _ := load(t, Sources{File: "a.conf", Environment: []string{"BROKER_APPENDONLY=yes"}}); c.AppendFsync != want {
			t.Errorf("%q gives %s", text, c.AppendFsync)
		}
	}
	if c, _ := load(t, Sources{Environment: []string{"BROKER_APPENDFSYNC=no"}}); c.AppendFsync != FsyncNever {
		t.Errorf("the variable gives %s", c.AppendFsync)
	}
}

func TestDirectivesWithoutEffectAreNamedOnce(t *testing.T) {
	inScratch(t, "a.conf", "save 1 1\nsave 2 2\nhz 20\nport 1\nzset-max-ziplist-value 5\nappendfsync no")
	c, notes := load(t, Sources{File: "a.conf"})
	if !slices.Equal(notes.NoEffect, []string{"save", "hz", "appendfsync"}) || !slices.Equal(notes.OldNames, []string{"zset-max-ziplist-value"}) || c.SortedSetListpackValue != 5 {
		t.Errorf("got %v and %d", notes, c.SortedSetListpackValue)
	}
}

func TestRelativePathsAreInDirOnlyIfItWasGiven(t *testing.T) {
	unset, _ := load(t, Sources{})
	set, _ := load(t, Sources{Environment: []string{"BROKER_DIR=/srv"}})
	if got := []string{unset.Path("a"), set.Path("a"), set.Path("/a")}; !slices.Equal(got, []string{"a", "/srv/a", "/a"}) {
		t.Errorf("got %q", got)
	}
}

func TestRewriteChangesOnlyWhatDiffers(t *testing.T) {
	inScratch(t, "b.conf", "timeout 9", "a.conf", `# kept
timeout 1
include b.conf
maxmemory 1gb
appendonly no
appendfsync everysec
hash-max-ziplist-value 1
user old on
`)
	c, _ := load(t, Sources{File: "a.conf"})
	c.Timeout, c.AppendFsync, c.HashListpackValue, c.RequirePass = 2, FsyncNever, 3, "a \"b\"\nport 1\xff"
	const want = `# kept
include b.conf
maxmemory 1gb
appendonly yes
appendfsync no
hash-max-listpack-value 3
user new "~it's"

# Written by CONFIG REWRITE
requirepass "a \"b\"\x0aport 1\xff"
timeout 2
`
	for range 2 {
		if err := c.Rewrite([][]string{{"new", "~it's"}}); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile("a.conf"); string(got) != want {
			t.Fatalf("got:\n%s", got)
		}
	}
	again, _ := load(t, Sources{File: "a.conf"})
	for name, s := range Names() {
		if got, want := s.In(&again).String(), s.In(&c).String(); got != want {
			t.Errorf("%s comes back as %q, not %q", name, got, want)
		}
	}
	if info, _ := os.Stat("a.conf"); info.Mode().Perm()&0o007 != 0 {
		t.Errorf("a file with a password has mode %v", info.Mode())
	}
}
