package brokertest

import (
	"strings"
	"testing"
)

func playLines(t *testing.T, server *Server, lines string, update bool) (string, error) {
	t.Helper()
	file, err := parseTranscript("== case\n" + lines)
	if err != nil {
		t.Fatal(err)
	}
	file.update = update
	err = file.play(file.cases[0], server)
	return strings.Join(file.lines[1:], "\n"), err
}

func TestACaseFailsWhenItShould(t *testing.T) {
	server := Start(t)
	for lines, want := range map[string]string{
		"PING => +PONG\nLPOP q 1 => nil": "3: LPOP q 1\n got: nil-array\nwant: nil",
		"PING":                           "got: +PONG",
		"PING => closed":                 "got: +PONG",
		"QUIT => +OK\n=> +OK":            "got: closed",
		"PING => later":                  "has not read +PONG",
		"ECHO $unset => <any>":           "$unset is not set",
		"!reboot":                        "unknown directive",
	} {
		if _, err := playLines(t, server, lines, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", lines, err, want)
		}
	}
}

func TestUpdateModeRewritesOnlyWhatDoesNotMatch(t *testing.T) {
	got, err := playLines(t, Start(t), "INCR n\na: INCR n => <int>\nINCR n => 9\nPING => later\n=>", true)
	if want := "INCR n => 1\na: INCR n => <int>\nINCR n => 3\nPING => later\n=> +PONG"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestACaseLeavesNoKeysOrSettingsBehind(t *testing.T) {
	server := Start(t)
	if _, err := playLines(t, server, "SET k v => +OK\nCONFIG SET notify-keyspace-events KEA => +OK", false); err != nil {
		t.Fatal(err)
	}
	conn := server.Dial()
	conn.Expect("0", "DBSIZE")
	conn.Expect(`["notify-keyspace-events" ""]`, "CONFIG", "GET", "notify-keyspace-events")
}
