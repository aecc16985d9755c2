package web

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/inproc"
)

func emptySite() *Site {
	site := New(nil, func(host string) bool { return host == "broker.test" })
	site.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	return site
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	type headers = map[string]string
	for _, c := range []struct {
		method, host, path string
		headers            headers
		served             bool
	}{
		{"GET", "127.0.0.1:8379", "/", nil, true},
		{"GET", "[::1]:8379", "/", nil, true},
		{"GET", "LocalHost.:8379", "/", nil, true},
		{"GET", "Broker.test", "/", nil, true},
		{"GET", "rebound.test:8379", "/", nil, false},
		{"GET", "localhost.rebound.test", "/", nil, false},
		{"GET", "127.0.0.1.rebound.test", "/", nil, false},
		{"POST", "rebound.test", "/api", headers{"Origin": "http://rebound.test", "Sec-Fetch-Site": "same-origin"}, false},

		{"POST", "localhost:8379", "/api", headers{"Origin": "http://localhost:8379", "Sec-Fetch-Site": "same-origin"}, true},
		{"POST", "broker.test", "/api", headers{"Origin": "https://broker.test"}, true},
		{"POST", "localhost:8379", "/api", headers{"Origin": "http://localhost:3000"}, false},
		{"POST", "localhost:8379", "/api", headers{"Origin": "http://other.test"}, false},
		{"POST", "localhost:8379", "/api", headers{"Origin": "null"}, false},
		{"GET", "localhost:8379", "/metrics", headers{"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}, false},
		{"GET", "localhost:8379", "/", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, false},
		{"GET", "localhost:8379", "/", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, true},
	} {
		r, w := httptest.NewRequest(c.method, c.path, nil), httptest.NewRecorder()
		r.Host = c.host
		for name, value := range c.headers {
			r.Header.Set(name, value)
		}
		if emptySite().ServeHTTP(w, r); (w.Code == http.StatusOK) != c.served || w.Header().Get("Content-Security-Policy") != policy {
			t.Errorf("%+v: got %d, %v", c, w.Code, w.Header())
		}
	}
}

func TestSessionsAreBounded(t *testing.T) {
	var s sessions
	now := time.Now()
	ann, busy := s.begin(inproc.NewLogin("ann", ""), now), inproc.NewLogin("busy", "")
	first := s.begin(busy, now)
	for range 2 * maxSessions {
		s.begin(busy, now)
	}
	if s.find(first, now) != nil || s.find(ann, now) == nil {
		t.Fatal("a user's new sessions must replace only that user's old ones")
	}
	for i := range 2 * maxSessions {
		s.begin(inproc.NewLogin(strconv.Itoa(i), ""), now)
		s.find(ann, now)
	}
	if len(s.all) != maxSessions || s.find(ann, now.Add(sessionIdleTime)) == nil {
		t.Fatalf("there are %d sessions, or the one in use has ended", len(s.all))
	}
	if s.find(ann, now.Add(2*sessionIdleTime+time.Second)) != nil {
		t.Fatal("an idle session lasts")
	}
}

func TestGuessesAreSlowedDown(t *testing.T) {
	a, now := newAttempts(), time.Now()
	allowed := func(from string, wrong bool) (n int) {
		for range 3 * freeGuesses {
			a.try(netip.MustParseAddr(from), now, func() bool { n++; return wrong })
		}
		return n
	}
	if right, wrong := allowed("2001:db8::1", false), allowed("2001:db8::1", true); right != 3*freeGuesses || wrong != freeGuesses {
		t.Fatalf("%d right and %d wrong passwords were tried", right, wrong)
	}
	if n := allowed("2001:db8::2", true); n != 0 {
		t.Fatalf("another address of that network got %d guesses", n)
	}
	if now = now.Add(guessInterval); allowed("2001:db8::1", true) != 1 {
		t.Fatal("waiting must bring one more guess")
	}
}

func TestSilentConnectionsMakeRoom(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer emptySite().Serve([]net.Listener{l}, nil, zerolog.Nop())()
	var silent []net.Conn
	for range maxConnections {
		conn, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		silent = append(silent, conn)
	}
	response, err := http.Get("http://" + l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if _, err := io.ReadAll(silent[0]); err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("the oldest connection: %v; the new one: %s", err, response.Status)
	}
}
