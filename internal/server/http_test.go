package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/config"
)

func TestDefaultHTTPPort(t *testing.T) {
	t.Parallel()
	var s *brokertest.Server
	var httpAddr string
	for reserved := false; !reserved; {
		s = brokertest.Start(t)
		port, _ := strconv.Atoi(s.Port())
		httpAddr, reserved = brokertest.Reserve(t, port+config.HTTPPortOffset)
	}
	taken, err := net.Listen("tcp", httpAddr)
	must(t, err)
	defer taken.Close()

	s.Restart("--http-port", "auto")
	s.Dial().Expect("+PONG", "PING")
	if !strings.Contains(s.Log(), "the dashboard and monitoring are off") {
		t.Fatal("a default port that is taken deserves a warning")
	}
	s.Stop()

	out, err := brokertest.Command(t, "--port", s.Port(), "--dir", s.Dir, "--http-port", brokertest.PortOf(httpAddr)).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "http-port") {
		t.Fatalf("a port that was asked for and is taken must stop the start: %v, %s", err, out)
	}

	taken.Close()
	s.Restart()
	url := "http://" + httpAddr
	brokertest.Await(t, "a log line with "+url, func() bool { return strings.Contains(s.Log(), url) })
	if status, err := askStatus(http.DefaultClient, url); !strings.Contains(status, `"user":"default"`) {
		t.Fatalf("got %s, %v", status, err)
	}

	s.Restart("--node", "a", "--peers", "a="+httpAddr)
	if !strings.Contains(s.Log(), "is for peers") {
		t.Fatal("the default port must give way to the peers'")
	}
}

func askStatus(client *http.Client, url string) (string, error) {
	response, err := client.Post(url+"/api/status", "application/json", strings.NewReader("{}"))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestHTTPFollowsTLS(t *testing.T) {
	addr := brokertest.ReservedAddr(t)
	s := startTLS(t, "--http-port", brokertest.PortOf(addr), "--tls-auth-clients-user", "CN", "--requirepass", "secret")
	expect := func(want, scheme string, shown ...tls.Certificate) {
		t.Helper()
		settings := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: shown, MaxVersion: tls.VersionTLS12}
		settings.RootCAs.AppendCertsFromPEM([]byte(s.self.certPEM))
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: settings, DisableKeepAlives: true}}
		got, err := askStatus(client, scheme+"://"+addr)
		if want == "" && strings.HasPrefix(got, "{") || !strings.Contains(got, want) {
			t.Fatalf("got %.200s, %v; want %q", got, err, want)
		}
	}
	const refused = ""
	expect(refused, "http")
	expect(refused, "https")
	expect(refused, "https", newIdentity(t, "app").Certificate)
	expect("NOAUTH", "https", s.trusted.Certificate)

	operator := s.Dial()
	operator.Expect("+OK", "AUTH", "secret")
	operator.Expect("+OK", "ACL", "SETUSER", "app", "on")
	expect(`"user":"app"`, "https", s.trusted.Certificate)

	s.renew()
	operator.Expect("+OK", "CONFIG", "SET", "tls-auth-clients", "optional")
	expect("NOAUTH", "https")
}
