package dashboard_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/web"
)

var endpoints = []string{"status", "read", "act", "queues", "biggest", "messages", "payload", "clients", "channels"}

func TestPasswordHoldsWhileSignedIn(t *testing.T) {
	operator, stranger := start(t)
	stranger.expect(200, `"user":"default"`, "status", nil)

	operator.Expect("+OK", "CONFIG", "SET", "requirepass", "first")
	for _, endpoint := range endpoints {
		stranger.expect(401, "NOAUTH", endpoint, nil)
	}
	stranger.expect(401, "WRONGPASS", "sign-in", object{"password": "guess"})
	v, other := stranger.as("", "first"), stranger.as("default", "first")
	v.expect(200, "1", "act", words("LPUSH", "jobs", "a"))

	other.expect(200, "", "sign-out", nil)
	other.expect(401, "NOAUTH", "status", nil)
	v.expect(200, "", "status", nil)

	operator.Expect("+OK", "CONFIG", "SET", "requirepass", "second")
	v.expect(401, "NOAUTH", "act", words("UNLINK", "jobs"))
	operator.Expect("+OK", "CONFIG", "SET", "requirepass", "first")
	v.expect(401, "NOAUTH", "status", nil)
	operator.Expect("1", "LLEN", "jobs")
}

func TestRulesHoldWhileSignedIn(t *testing.T) {
	operator, admin := start(t)
	operator.Expect("+OK", "ACL", "SETUSER", "ann", "on", ">secret", "~ann:*", "+@read")
	operator.Expect("1", "LPUSH", "ann:jobs", "a")
	operator.Expect("2", "LPUSH", "bob:jobs", "a", "b")
	ann := admin.as("ann", "secret")

	admin.await(2, "queues", nil)
	if own := ann.await(1, "queues", nil); own.Totals["ready"] != 1 || !slices.Equal(own.names(), []string{"ann:jobs"}) {
		t.Fatalf("Ann sees %+v", own)
	}
	ann.await(1, "biggest", nil)
	ann.expect(200, `"refusal":"NOPERM`, "status", nil)
	for _, endpoint := range []string{"messages", "payload", "clients", "channels"} {
		ann.expect(403, "NOPERM", endpoint, object{"key": "bob:jobs", "id": "0"})
	}
	ann.expect(403, "NOPERM", "messages?db=1", object{"key": "ann:jobs"})
	operator.Expect("[]", "ACL", "LOG")
	ann.expect(403, "NOPERM", "act", words("UNLINK", "ann:jobs"))
	if log := operator.Do("ACL", "LOG").Elems; len(log) != 1 || log[0].Field("username").Text != "ann" {
		t.Fatalf("ACL LOG has %v", log)
	}

	operator.Expect("+OK", "ACL", "SETUSER", "ann", "resetkeys")
	ann.expect(200, `"count":0`, "queues", nil)
	operator.Expect("1", "ACL", "DELUSER", "ann")
	ann.expect(401, "NOAUTH", "status", nil)
	ann.expect(401, "NOAUTH", "status", nil) // and is not taken for the default user
}

func TestTheManualsViewerSeesAllAndChangesNothing(t *testing.T) {
	operator, v := start(t)
	manual, err := os.ReadFile("../../docs/dashboard.md")
	if err != nil {
		t.Fatal(err)
	}
	operator.Expect("+OK", strings.Fields(regexp.MustCompile(`ACL SETUSER viewer .*`).FindString(string(manual)))...)
	operator.Expect("1", "LPUSH", "jobs", "a")
	v = v.as("viewer", "secret")
	v.expect(200, `"refusal":""`, "status?db=1", nil)
	for _, endpoint := range []string{"queues", "biggest", "messages", "clients", "channels"} {
		v.expect(200, "", endpoint, object{"key": "jobs"})
	}
	for _, command := range []string{"POLICY LIST", "POLICY GET jobs", "SLOWLOG GET", "MEMORY USAGE jobs", "PTTL jobs"} {
		v.expect(200, "", "read", words(strings.Fields(command)...))
	}
	for _, command := range []string{"UNLINK jobs", "PUBLISH news m", "POLICY DEL jobs", "SLOWLOG RESET", "CLIENT KILL ID 1"} {
		v.expect(403, "NOPERM", "act", words(strings.Fields(command)...))
	}
}

func TestGuessingIsThrottled(t *testing.T) {
	_, v := start(t, "--requirepass", "secret")
	basic := func(password string) visitor {
		return visitor{t, v.url, "Basic " + base64.StdEncoding.EncodeToString([]byte("default:"+password))}
	}
	basic("secret").expect(200, `"user":"default"`, "status", nil)
	for _, guess := range []func() (int, string){
		func() (int, string) { return v.post("sign-in", object{"password": "guess"}) },
		func() (int, string) { return basic("guess").post("status", nil) },
	} {
		for n := 0; ; n++ {
			if status, answer := guess(); status == http.StatusTooManyRequests {
				break
			} else if status != http.StatusUnauthorized || n == 100 {
				t.Fatalf("guess %d: %d %s", n, status, answer)
			}
		}
	}
}

func TestBadRequestsChangeNothing(t *testing.T) {
	operator, v := start(t, "--http-hosts", "broker.test")
	push := []byte(`{"words":["LPUSH","jobs","a"]}`)
	for _, c := range []struct {
		method, path, contentType string
		body                      []byte
		status                    int
	}{
		{"GET", "/api/act", "application/json", push, 405},
		{"POST", "/api/act", "text/plain", push, 400},
		{"POST", "/api/act", "application/json", push[:20], 400},
		{"POST", "/api/act?db=16", "application/json", push, 400},
		{"POST", "/api/act?db=x", "application/json", push, 400},
		{"POST", "/api/read", "application/json", push, 400},
		{"POST", "/api/act", "application/json", []byte(`{"words":["FLUSHALL"]}`), 400},
		{"POST", "/api/act", "application/json", []byte(`{}`), 400},
		{"POST", "/api/act", "application/json", append(bytes.Repeat([]byte(" "), web.MaxBody), push...), 413},
		{"POST", "/api/sign-in", "application/json", []byte(`{"user":"` + strings.Repeat("a", 70<<10) + `"}`), 413},
		{"POST", "/api/messages", "application/json", []byte(`{"from":"x"}`), 400},
		{"POST", "/api/payload", "application/json", []byte(`{"stream":true,"id":"1","field":-1}`), 400},
		{"POST", "/api/queues", "application/json", []byte(`{"sort":"x"}`), 400},
		{"POST", "/api/queues", "application/json", []byte(`{"offset":-5,"limit":-1}`), 200},
		{"GET", "/assets/", "", nil, 404},
		{"GET", "/assets/main.js", "", nil, 200},
	} {
		if status, answer := v.send(c.method, c.path, c.contentType, c.body); status != c.status {
			t.Errorf("%s %s %.50s: got %d %.200s, want %d", c.method, c.path, c.body, status, answer, c.status)
		}
	}
	operator.Expect("0", "DBSIZE")

	for host, want := range map[string]int{"broker.test:1": 200, "other.test": 403} {
		request, _ := http.NewRequest(http.MethodGet, v.url, nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.StatusCode != want {
			t.Fatalf("%s: got %v, %v", host, response, err)
		}
		response.Body.Close()
	}
}
