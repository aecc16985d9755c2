package bench

import (
	"encoding/xml"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestATemplateRepeatsItsEndForEachSpot(t *testing.T) {
	geoadd := newTemplate(strings.Fields("GEOADD {k}:b ... {x} {y} {e} #{i}-{n}"))
	got := geoadd.append(nil, nil, spot{7, 5, 1}, spot{7, 12034, 2})
	want := command("GEOADD", "key:7:b", "13.005", "52.000", "e00000005", "#5-1", "13.034", "52.012", "e00012034", "#12034-2")
	if string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSkimmedRepliesMayBeSplitAnywhere(t *testing.T) {
	const replies = "+OK\r\n*2\r\n*1\r\n$4\r\n-\r\n*\r\n:12\r\n%1\r\n$1\r\na\r\n~2\r\n,0\r\n#t\r\n$1\r\nb\r\n"
	for cut := range len(replies) + 1 {
		var s skimmer
		in := scanner{input: []byte(replies[:cut])}
		first, err := s.skim(&in)
		in = scanner{input: append(in.unread(), replies[cut:]...)}
		second, err2 := s.skim(&in)
		if err := errors.Join(err, err2); err != nil || first+second != 4 || cut < len(replies) && second == 0 {
			t.Errorf("cut at %d: %d and %d replies, error %v", cut, first, second, err)
		}
	}
}

func TestAReplyThatShowsNoWorkIsRefused(t *testing.T) {
	const intolerable = nulls + 1
	for reply, needs := range map[string]tolerance{
		":0\r\n": zeros, "*1\r\n:-1\r\n": zeros, "*0\r\n": zeros, "$0\r\n\r\n": zeros,
		"$-1\r\n": nulls, "*2\r\n:1\r\n*-1\r\n": nulls, "_\r\n": nulls,
		"-ERR no\r\n": intolerable, "*1\r\n-ERR no\r\n": intolerable, "-1\r\n": intolerable, "$x\r\n": intolerable, "\n": intolerable,
	} {
		for allowed := range intolerable {
			s := skimmer{tolerance: allowed}
			if _, err := s.skim(&scanner{input: []byte(reply)}); (err == nil) != (allowed >= needs) {
				t.Errorf("%q with tolerance %d gave %v", reply, allowed, err)
			}
		}
	}
}

func TestARowIsRepeatedByItsArguments(t *testing.T) {
	for _, condition := range conditions {
		for _, c := range coursesOf(t, condition+" hashes/HSET strings/GET") {
			again := coursesOf(t, c.name+"/"+c.drills[0].title+" "+c.arguments())
			if len(again) != 1 || again[0].dimensions != c.dimensions || again[0].manner != c.manner {
				t.Errorf("%q does not repeat %q", c.arguments(), condition)
			}
		}
	}
}

func coursesOf(t *testing.T, arguments string) []course {
	t.Helper()
	s, err := parseSurvey(strings.Fields(arguments))
	if err != nil {
		t.Fatal(err)
	}
	courses, err := s.courses()
	if err != nil {
		t.Fatal(err)
	}
	return courses
}

func rowAt(title string, broker, redis uint64) row {
	return row{title: title, byServer: map[string]rounds{
		subject:  {{count: broker, elapsed: time.Second}},
		baseline: {{count: redis, elapsed: time.Second}},
	}}
}

func TestTheRowFurthestFromItsAimComesFirst(t *testing.T) {
	var k ranking
	k.add(coursesOf(t, "strings --keys 1")[0], []row{rowAt("GET", 100, 100), rowAt("SET", 120, 100), rowAt("STRLEN", 70, 100)})
	var table strings.Builder
	k.print(&table)
	lines := strings.Split(table.String(), "\n")[2:]
	for i, want := range [][2]string{{"/STRLEN ", " far off "}, {"/SET ", " missed "}, {"/GET ", " met "}} {
		if !strings.Contains(lines[i], want[0]) || !strings.Contains(lines[i], want[1]) {
			t.Errorf("row %d lacks %q:\n%s", i, want, &table)
		}
	}
}

func TestTheChartsBarsStartAtRedis(t *testing.T) {
	board := scoreboard{rows: []row{rowAt("<a> & b", 400, 100), rowAt("unmatched", 1, 0), rowAt("slow", 50, 100)}}
	var text strings.Builder
	if err := board.chart(&text); err != nil {
		t.Fatal(err)
	}
	type rect struct {
		X     int `xml:"x,attr"`
		Width int `xml:"width,attr"`
	}
	var svg struct {
		Texts []string `xml:"g>text"`
		Bars  []rect   `xml:"g>rect"`
	}
	if err := xml.Unmarshal([]byte(text.String()), &svg); err != nil {
		t.Fatal(err)
	}
	if want := []string{"<a> & b", "", "4.00x", "slow", "", "0.50x"}; !slices.Equal(svg.Texts, want) {
		t.Fatalf("the labels are %q, want %q", svg.Texts, want)
	}
	if fast, slow := svg.Bars[0], svg.Bars[1]; slow.X+slow.Width != fast.X || (fast.Width+1)/2 != slow.Width {
		t.Errorf("4x is drawn as %+v and 0.5x as %+v", fast, slow)
	}
}
