package metrics_test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// site is an HTTP server as a scraper sees it.
type site struct {
	t   testing.TB
	url string
}

func start(t *testing.T, flags ...string) (*brokertest.Server, *brokertest.Conn, site) {
	t.Parallel()
	s, addr := brokertest.StartWithHTTP(t, flags...)
	return s, s.Dial(), site{t, "http://" + addr}
}

func (s site) as(user, password string) site {
	return site{s.t, strings.Replace(s.url, "//", "//"+user+":"+password+"@", 1)}
}

// get returns the status 0 if there is no answer.
func (s site) get(path string) (status int, body string) {
	response, err := http.Get(s.url + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// answers waits for a status and a text.
func (s site) answers(path string, wantStatus int, want string) {
	s.t.Helper()
	var status int
	var body string
	if brokertest.Poll(func() (bool, error) {
		status, body = s.get(path)
		return status == wantStatus && strings.Contains(body, want), nil
	}) != nil {
		s.t.Fatalf("%s: got %d %.300s, want %d %s", path, status, body, wantStatus, want)
	}
}

// shows waits for a scrape with all of these lines, and returns it. A line that ends in "+" stands for
// any positive value.
func (s site) shows(lines ...string) (body string) {
	s.t.Helper()
	var missing string
	if brokertest.Poll(func() (bool, error) {
		_, body = s.get("/metrics")
		for _, missing = range lines {
			series, positive := strings.CutSuffix(missing, " +")
			if positive && valueOf(body, series) <= 0 || !positive && !strings.Contains(body, "\n"+missing+"\n") {
				return false, nil
			}
		}
		return true, nil
	}) != nil {
		s.t.Fatalf("%s\nlacks %s", body, missing)
	}
	return body
}

func valueOf(body, series string) (value float64) {
	_, rest, _ := strings.Cut(body, "\n"+series+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// run runs commands whose words have no spaces.
func run(t testing.TB, c *brokertest.Conn, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if reply := c.Do(strings.Fields(command)...).String(); strings.HasPrefix(reply, "-") {
			t.Fatalf("%s: %s", command, reply)
		}
	}
}

// background runs a program until the test ends.
func background(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
}
