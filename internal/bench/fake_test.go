package bench

import (
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/redcon"
)

// A fault decides what a fake stores, given the nth payload that it was sent.
type fault func(n int, payload string) []string

func faithful(_ int, payload string) []string { return []string{payload} }

// A fake is the least server that the workloads run on. Lists and streams are
// both just queues to it.
type fake struct {
	mu            sync.Mutex
	grown         *sync.Cond
	closed        bool
	fault         fault
	received      int
	keys          map[string][]string
	subscriptions []subscription
}

func newFake(fault fault) *fake {
	f := &fake{fault: fault, keys: map[string][]string{}}
	f.grown = sync.NewCond(&f.mu)
	return f
}

func startFake(t *testing.T, fault fault) (f *fake, addr string) {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f = newFake(fault)
	go f.serve(l)
	t.Cleanup(func() {
		l.Close()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.closed = true
		f.grown.Broadcast()
	})
	return f, l.Addr().String()
}

func (f *fake) serve(l net.Listener) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go f.converse(conn)
	}
}

func (f *fake) converse(conn net.Conn) {
	defer conn.Close()
	for in := redcon.NewReader(conn); ; {
		cmd, err := in.ReadCommand()
		if err != nil {
			return
		}
		var args []string
		for _, arg := range cmd.Args {
			args = append(args, string(arg))
		}
		_, _ = io.WriteString(conn, f.execute(conn, args)) // the next read notices a hang-up
	}
}

func (f *fake) execute(conn net.Conn, args []string) (reply string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := args[len(args)-1]
	switch args[0] {
	case "PING", "XGROUP", "XTRIM":
		return "+OK\r\n"
	case "LPUSH":
		f.push(args[1], last)
		return ":1\r\n"
	case "XADD":
		f.push(args[1], last)
		return "$3\r\n1-1\r\n"
	case "BRPOP":
		return array(2, args[1], f.pop(args[1]))
	case "BLMOVE":
		return string(redcon.AppendBulkString(nil, f.pop(args[1])))
	case "LREM", "INCR":
		return ":1\r\n"
	case "XREAD", "XREADGROUP":
		key := args[len(args)-2]
		return array(1) + array(2, key) + array(1) + array(2, "1-1") + array(2, streamField, f.pop(key))
	case "XACK":
		return ":" + strconv.Itoa(len(args)-3) + crlf
	case "SET":
		f.keys[args[1]] = f.admit(last)
		return "+OK\r\n"
	case "GET":
		if len(f.keys[last]) == 0 { // a failed trial deletes its keys while requests are still on their way
			return "$-1\r\n"
		}
		return string(redcon.AppendBulkString(nil, f.keys[last][0]))
	case "DEL":
		for _, key := range args[1:] {
			delete(f.keys, key)
		}
		return ":1\r\n"
	case "SUBSCRIBE", "PSUBSCRIBE":
		f.subscriptions = append(f.subscriptions, subscription{conn, last})
		return array(3, strings.ToLower(args[0]), last) + ":1\r\n"
	case "PUBLISH":
		f.publish(args[1], last)
		return ":1\r\n"
	}
	return "-ERR unknown command\r\n"
}

func (f *fake) admit(payload string) []string {
	f.received++
	return f.fault(f.received, payload)
}

func (f *fake) push(key, payload string) {
	f.keys[key] = append(f.keys[key], f.admit(payload)...)
	f.grown.Broadcast()
}

func (f *fake) pop(key string) (payload string) {
	for len(f.keys[key]) == 0 {
		if f.closed {
			return ""
		}
		f.grown.Wait()
	}
	payload, f.keys[key] = f.keys[key][0], f.keys[key][1:]
	return payload
}

type subscription struct {
	conn net.Conn
	name string // a channel, or a prefix and a star
}

func (f *fake) publish(channel, payload string) {
	for _, payload := range f.admit(payload) {
		for _, s := range f.subscriptions {
			if s.name == channel {
				_, _ = io.WriteString(s.conn, command("message", channel, payload))
			} else if prefix, ok := strings.CutSuffix(s.name, "*"); ok && strings.HasPrefix(channel, prefix) {
				_, _ = io.WriteString(s.conn, command("pmessage", s.name, channel, payload))
			}
		}
	}
}
