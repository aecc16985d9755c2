package dashboard_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

type object = map[string]any

// visitor sends the page's requests.
type visitor struct {
	t         testing.TB
	url       string
	authorize string
}

// start returns a broker's operator, who is on RESP, and a visitor who has not signed in.
func start(t *testing.T, flags ...string) (*brokertest.Conn, visitor) {
	t.Parallel()
	s, addr := brokertest.StartWithHTTP(t, flags...)
	return s.Dial(), visitor{t: t, url: "http://" + addr}
}

func (v visitor) send(method, path, contentType string, body []byte) (int, string) {
	v.t.Helper()
	request, _ := http.NewRequest(method, v.url+path, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", v.authorize)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		v.t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

func (v visitor) post(endpoint string, request object) (int, string) {
	v.t.Helper()
	body, _ := json.Marshal(request)
	return v.send(http.MethodPost, "/api/"+endpoint, "application/json", body)
}

// expect fails unless the answer has this status and contains this text.
func (v visitor) expect(status int, text, endpoint string, request object) {
	v.t.Helper()
	if got, answer := v.post(endpoint, request); got != status || !strings.Contains(answer, text) {
		v.t.Fatalf("%s %.200v\n got: %d %.500s\nwant: %d %s", endpoint, request, got, answer, status, text)
	}
}

func ask[Answer any](v visitor, endpoint string, request object) (answer Answer) {
	v.t.Helper()
	if status, text := v.post(endpoint, request); status != http.StatusOK || json.Unmarshal([]byte(text), &answer) != nil {
		v.t.Fatalf("%s %v: got %d %.500s", endpoint, request, status, text)
	}
	return answer
}

func (v visitor) as(user, password string) visitor {
	v.t.Helper()
	v.authorize = "Bearer " + ask[string](v, "sign-in", object{"user": user, "password": password})
	return v
}

func words(words ...string) object { return object{"words": words} }

type table struct {
	Rows            []object
	Matches, Offset int
	Count           int
	Totals          map[string]int
	Scan            struct{ Partial bool }
}

func (t table) names() (cells []string) {
	for _, row := range t.Rows {
		cells = append(cells, row["name"].(string))
	}
	return cells
}

// await asks until a whole scan gives a table with so many rows on all of its pages.
func (v visitor) await(matches int, endpoint string, request object) (t table) {
	v.t.Helper()
	if err := brokertest.Poll(func() (bool, error) {
		t = ask[table](v, endpoint, request)
		return !t.Scan.Partial && t.Matches == matches, nil
	}); err != nil {
		v.t.Fatalf("%s %v has %d rows, not %d: %v", endpoint, request, t.Matches, matches, err)
	}
	return t
}

// load sends a command for each number below n.
func load(t testing.TB, conn *brokertest.Conn, n int, command func(i int) []string) {
	t.Helper()
	for done := 0; done < n; {
		var commands [][]string
		for ; done < n && len(commands) < 5000; done++ {
			commands = append(commands, command(done))
		}
		if err := conn.SendRaw(brokertest.Encode(commands...)); err != nil {
			t.Fatal(err)
		}
		for range commands {
			if reply, err := conn.Receive(); err != nil || reply.Kind == brokertest.Error {
				t.Fatal(reply, err)
			}
		}
	}
}
