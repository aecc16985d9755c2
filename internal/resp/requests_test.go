package resp

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// parseAll gives the input to a Parser in pieces of the given size, as a connection would.
func parseAll(input []byte, piece int) (requests [][]string, err error) {
	var p Parser
	for start, end := 0, 0; end < len(input); {
		end = min(end+piece, len(input))
		for {
			args, size, err := p.Next(input[start:end], nil)
			if err != nil {
				return requests, err
			}
			if size == 0 {
				break
			}
			start += size
			words := []string{}
			for _, arg := range args {
				words = append(words, string(arg))
			}
			requests = append(requests, words)
		}
	}
	return requests, nil
}

var requestExamples = []struct{ input, want string }{
	{"*2\r\n$3\r\nGET\r\n$0\r\n\r\n*1\r\n$4\r\n\r\n\x00$\r\n", `[["GET" ""] ["\r\n\x00$"]]`},
	{"*0\r\n*-1\r\n\r\n  \n", `[[] [] [] []]`},
	{"*1\r\n$4\r\nPI", `[]`},
	{"*2147483647\r\n$536870912\r\nabc", `[]`},
	{"SET  a\tb\r\nPING\n", `[["SET" "a" "b"] ["PING"]]`},
	{`ECHO "a\x41\n\"" 'it\'s\n' "" x"y z"` + "\n", `[["ECHO" "aA\n\"" "it's\\n" "" "xy z"]]`},
	{"$3 GET\r\n", `[["$3" "GET"]]`},

	{"*x\r\n", "invalid multibulk length"},
	{"*+1\r\n", "invalid multibulk length"},
	{"*2147483648\r\n", "invalid multibulk length"},
	{"*1\r\n:1\r\n", "expected '$', got ':'"},
	{"*1\r\n$-2\r\n", "invalid bulk length"},
	{"*1\r\n$03\r\nabc\r\n", "invalid bulk length"},
	{"*1\r\n$536870913\r\n", "invalid bulk length"},
	{"*1\r\n$9223372036854775807\r\n", "invalid bulk length"},
	{"*1\r\n$2\r\nabc\r\n", "invalid bulk length"},
	{"ECHO \"a\n", "unbalanced quotes in request"},
	{"ECHO \"a\"b\n", "unbalanced quotes in request"},
	{strings.Repeat("a", 70_000), "too big inline request"},
	{"*" + strings.Repeat("1", 70_000), "too big mbulk count string"},
	{"*1\r\n$" + strings.Repeat("1", 70_000), "too big bulk count string"},
}

func TestRequestsParseAlikeHoweverTheyAreCut(t *testing.T) {
	for _, example := range requestExamples {
		for _, piece := range []int{1, 3, len(example.input)} {
			requests, err := parseAll([]byte(example.input), max(piece, len(example.input)/100))
			got := fmt.Sprintf("%q", requests)
			if err != nil {
				got = strings.TrimPrefix(err.Error(), "ERR Protocol error: ")
			}
			if got != example.want {
				t.Errorf("%.40q in pieces of %d: got %s, want %s", example.input, piece, got, example.want)
			}
		}
	}
}

func FuzzParser(f *testing.F) {
	for _, example := range requestExamples {
		f.Add([]byte(example.input[:min(len(example.input), 100)]), uint8(0))
	}
	f.Fuzz(func(t *testing.T, input []byte, piece uint8) {
		whole, wholeErr := parseAll(input, len(input))
		cut, cutErr := parseAll(input, 1+int(piece))
		if !reflect.DeepEqual(whole, cut) || !reflect.DeepEqual(wholeErr, cutErr) {
			t.Fatalf("whole: %q, %v; in pieces: %q, %v", whole, wholeErr, cut, cutErr)
		}
		for _, request := range whole {
			var w Writer
			w.Strings(request...)
			if again, err := parseAll(w.Drain(nil), len(input)); err != nil || !reflect.DeepEqual(again, [][]string{request}) {
				t.Fatalf("%q came back as %q, %v", request, again, err)
			}
		}
	})
}
