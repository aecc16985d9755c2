package brokertest

import (
	"bufio"
	"slices"
	"strings"
	"testing"
)

func decode(t *testing.T, wire string) Reply {
	t.Helper()
	reply, err := readReply(bufio.NewReader(strings.NewReader(wire)))
	if err != nil {
		t.Fatalf("%q: %v", wire, err)
	}
	return reply
}

func matches(t *testing.T, notation string, reply Reply) bool {
	t.Helper()
	match, err := parsePattern(notation)
	if err != nil {
		t.Fatalf("%s: %v", notation, err)
	}
	return match(reply, variables{"$known": "7"})
}

func TestEachReplyHasItsOwnNotation(t *testing.T) {
	wires := map[string]string{
		`+1`:                "+1\r\n",
		`+"two words"`:      "+two words\r\n",
		`-ERR no`:           "-ERR no\r\n",
		`-"ERR no "`:        "-ERR no \r\n",
		`1`:                 ":1\r\n",
		`-1`:                ":-1\r\n",
		`"1"`:               "$1\r\n1\r\n",
		`""`:                "$0\r\n\r\n",
		`"\r\n\xff"`:        "$3\r\n\r\n\xff\r\n",
		`"x"*64`:            "$64\r\n" + strings.Repeat("x", 64) + "\r\n",
		`nil`:               "$-1\r\n",
		`nil-array`:         "*-1\r\n",
		`null`:              "_\r\n",
		`,1`:                ",1\r\n",
		`true`:              "#t\r\n",
		`false`:             "#f\r\n",
		`(1`:                "(1\r\n",
		`="txt:1"`:          "=5\r\ntxt:1\r\n",
		`[]`:                "*0\r\n",
		`[1 2]`:             "*2\r\n:1\r\n:2\r\n",
		`{1 2}`:             "%1\r\n:1\r\n:2\r\n",
		`~[1 2]`:            "~2\r\n:1\r\n:2\r\n",
		`>[1 2]`:            ">2\r\n:1\r\n:2\r\n",
		`[[+OK] -"ERR no"]`: "*2\r\n*1\r\n+OK\r\n-ERR no\r\n",
	}
	for notation, wire := range wires {
		reply := decode(t, wire)
		if reply.String() != notation {
			t.Errorf("%q is written %s, want %s", wire, reply, notation)
		}
		for other := range wires {
			if got := matches(t, other, reply); got != (other == notation) {
				t.Errorf("%s matches %s: %t", other, notation, got)
			}
		}
	}
}

func TestWildcardsMatchWhatTheyPromise(t *testing.T) {
	const oneTwo, twoOne = "*2\r\n:1\r\n:2\r\n", "*2\r\n:2\r\n:1\r\n"
	for _, c := range []struct{ notation, match, mismatch string }{
		{`[<any> 2]`, oneTwo, twoOne},
		{`<int>`, ":5\r\n", "$1\r\n5\r\n"},
		{`-2..5`, ":5\r\n", ":6\r\n"},
		{`<id>`, "$3\r\n1-0\r\n", "$2\r\n1-\r\n"},
		{`/^ERR a\/b/`, "-ERR a/b c\r\n", "-NO ERR a/b\r\n"},
		{`[1 ...]`, oneTwo, "*0\r\n"},
		{`unordered[1 2]`, twoOne, "*2\r\n:1\r\n:1\r\n"},
		{`[$n=<int> $n]`, "*2\r\n:1\r\n:1\r\n", oneTwo},
		{`$known`, ":7\r\n", ":8\r\n"},
	} {
		if !matches(t, c.notation, decode(t, c.match)) || matches(t, c.notation, decode(t, c.mismatch)) {
			t.Errorf("%s should match %q and not %q", c.notation, c.match, c.mismatch)
		}
	}
}

func TestAFormattedCommandReadsBack(t *testing.T) {
	args := []string{"SET", "", "a b", "=>", "$name", "$", `"`, "\x00\r\n", strings.Repeat("x", 100)}
	st, err := parseStep(1, FormatCommand(args))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := st.resolve(nil); err != nil || !slices.Equal(got, args) {
		t.Errorf("read back %q, %v", got, err)
	}
}

func TestAMalformedTranscriptNamesItsLine(t *testing.T) {
	for _, text := range []string{
		"# no case yet\nPING => +PONG",
		"\n== empty",
		"== a\nPING => PONG",
		"== a\nPING => [1 2",
		"== a\nPING => [... 1]",
		"== a\nPING => 1 2",
		"== a\nECHO \"open => 1",
	} {
		if _, err := parseTranscript(text); err == nil || !strings.HasPrefix(err.Error(), "2: ") {
			t.Errorf("%q: got %v, want an error on line 2", text, err)
		}
	}
}
