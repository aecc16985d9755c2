package server

import (
	"net"
	"strconv"
	"testing"
	"time"

	"example.org/broker/internal/config"
	"example.org/broker/internal/inproc"
)

func TestInProcessClients(t *testing.T) {
	s := openOnSocket(t, config.Default(), Options{})
	server := s.inProcess()
	dial := func(from string, login *inproc.Login, quiet bool) (*inproc.Conn, error) {
		addr := &net.TCPAddr{IP: net.ParseIP(from)}
		return inproc.Dial(t.Context(), server, inproc.Caller{Remote: addr, Local: addr, Login: login}, inproc.Options{Quiet: quiet})
	}
	expect := func(code string, err error) {
		t.Helper()
		if inproc.Code(err) != code || code == "" && err != nil {
			t.Fatalf("got %v, want %q", err, code)
		}
	}
	const here, elsewhere = "127.0.0.1", "192.0.2.1"

	operator, err := dial(here, nil, false)
	expect("LOADING", err)
	stopped := make(chan error)
	go func() { stopped <- s.Run() }()
	for inproc.Code(err) == "LOADING" {
		time.Sleep(time.Millisecond)
		operator, err = dial(here, nil, false)
	}
	expect("", err)

	_, err = dial(elsewhere, nil, true)
	expect("DENIED", err)
	_, err = operator.Do("CONFIG", "SET", "requirepass", "secret")
	expect("", err)
	_, err = dial(elsewhere, nil, true)
	expect("NOAUTH", err)
	_, err = dial(elsewhere, inproc.NewLogin("", "guess"), true)
	expect("WRONGPASS", err)
	onlooker, err := dial(elsewhere, inproc.NewLogin("", "secret"), true)
	expect("", err)
	_, err = onlooker.Do("DEL", "k")
	expect("ERR", err)

	subscribe := []string{"SUBSCRIBE"}
	for i := range 2*namesPerTurn + 1 {
		subscribe = append(subscribe, strconv.Itoa(i))
	}
	_, err = operator.Do(subscribe...)
	expect("", err)
	for limit, want := range map[int]int{1 << 20: len(subscribe) - 1, namesPerTurn + 1: namesPerTurn + 1} {
		if names, err := onlooker.List(inproc.Channels, limit); err != nil || len(names) != want {
			t.Errorf("up to %d channels: got %d, %v", limit, len(names), err)
		}
	}

	s.Stop()
	expect("", <-stopped)
	_, err = onlooker.Do("PING")
	expect("CLOSED", err)
	_, err = dial(here, nil, true)
	expect("CLOSED", err)
}
