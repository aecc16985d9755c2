package brokertest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var restartSignals = map[string]syscall.Signal{"kill": syscall.SIGKILL, "stop": syscall.SIGTERM}

// wrongReply is the one failure that update mode repairs.
type wrongReply struct{ got, want string }

func (w *wrongReply) Error() string {
	return fmt.Sprintf(" got: %.2000s\nwant: %.2000s", w.got, w.want)
}

// player runs the steps of one case.
type player struct {
	server   *Server
	control  *Client // watches and resets the server, unseen by the case
	conns    map[string]*Client
	vars     variables
	settings map[string]string // the first value of each setting that the case has changed
}

func newPlayer(server *Server) (*player, error) {
	p := &player{server: server, conns: map[string]*Client{}, vars: variables{}, settings: map[string]string{}}
	return p, p.connect()
}

// connect opens the control connection, and waits until it is the only one.
func (p *player) connect() (err error) {
	if p.control, err = Dial(p.server.Addr); err != nil {
		return err
	}
	return p.awaitHangUps()
}

func (p *player) run(st step) error {
	args, err := st.resolve(p.vars)
	if err != nil {
		return err
	}
	text := strings.Join(args, "")
	switch st.directive {
	case "":
		if err := p.rememberSettings(args); err != nil {
			return err
		}
		if len(args) == 0 {
			return p.exchange(st, nil)
		}
		return p.exchange(st, Encode(args))
	case "raw":
		return p.exchange(st, []byte(text))
	case "until":
		return p.repeat(st, Encode(args))
	case "hangup":
		if p.conns[st.conn] == nil {
			return errors.New("the connection is not open")
		}
		p.drop(st.conn)
		return p.awaitHangUps()
	case "sleep":
		duration, err := time.ParseDuration(text)
		time.Sleep(duration)
		return err
	case "restart":
		return p.restart(text)
	}
	return errors.New("unknown directive")
}

// exchange sends the request, if there is one, and checks the step's outcome.
func (p *player) exchange(st step, request []byte) error {
	conn := p.conns[st.conn]
	if conn == nil {
		var err error
		if conn, err = Dial(p.server.Addr); err != nil {
			return err
		}
		p.conns[st.conn] = conn
	}
	if st.outcome == outcomeBlocks {
		return p.block(conn, request)
	}
	if len(request) > 0 {
		// A server may refuse a request and hang up before all of it is sent. The reply tells.
		if err := conn.SendRaw(request); err != nil && !IsClosed(err) {
			return err
		}
	}
	if st.outcome == outcomeLater {
		return nil
	}

	reply, err := conn.Receive()
	switch {
	case IsClosed(err):
		p.drop(st.conn)
		if st.outcome != outcomeClosed {
			return &wrongReply{got: outcomeClosed, want: st.outcome}
		}
		return nil
	case err != nil:
		return err
	case st.match == nil || !st.match(reply, p.vars):
		return &wrongReply{got: reply.String(), want: st.outcome}
	}
	return nil
}

func (p *player) block(conn *Client, request []byte) error {
	before, err := p.count("blocked_clients")
	if err != nil {
		return err
	}
	if err := conn.SendRaw(request); err != nil {
		return err
	}
	return p.awaitCount("blocked_clients", func(n int) bool { return n > before })
}

func (p *player) repeat(st step, request []byte) error {
	if st.match == nil {
		return errors.New("!until needs a reply to wait for")
	}
	var last error
	err := Poll(func() (bool, error) {
		last = p.exchange(st, request)
		_, wrong := errors.AsType[*wrongReply](last)
		return !wrong, nil
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, last.Error()) // not wrapped: update mode must not accept it
	}
	return last
}

func (p *player) restart(how string) error {
	signal, ok := restartSignals[how]
	if !ok {
		return errors.New("!restart takes kill or stop")
	}
	if err := p.server.end(signal); err != nil {
		return err
	}
	p.control.Close()
	for name := range p.conns {
		p.drop(name)
	}
	if err := p.server.launch(); err != nil {
		return err
	}
	return p.connect()
}

func (p *player) drop(name string) {
	p.conns[name].Close()
	delete(p.conns, name)
}

func (p *player) awaitHangUps() error {
	return p.awaitCount("connected_clients", func(n int) bool { return n <= len(p.conns)+1 })
}

func (p *player) awaitCount(field string, reached func(int) bool) error {
	err := Poll(func() (bool, error) {
		n, err := p.count(field)
		return reached(n), err
	})
	if err != nil {
		return fmt.Errorf("watching %s in INFO: %w", field, err)
	}
	return nil
}

func (p *player) count(field string) (int, error) {
	value, err := p.control.Info("clients", field)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(value)
}

// rememberSettings notes the values that a CONFIG SET is about to replace.
func (p *player) rememberSettings(args []string) error {
	if len(args) < 2 || !strings.EqualFold(args[0]+" "+args[1], "CONFIG SET") {
		return nil
	}
	for i := 2; i < len(args); i += 2 {
		name := strings.ToLower(args[i])
		reply, err := p.control.Do("CONFIG", "GET", name)
		if err != nil {
			return err
		}
		if _, known := p.settings[name]; !known && len(reply.Elems) == 2 {
			p.settings[name] = reply.Elems[1].Text
		}
	}
	return nil
}

// finish checks that the case has read all that it was sent, and resets the server for the next case.
func (p *player) finish() error {
	defer p.control.Close()
	var errs []error
	for name, conn := range p.conns {
		_ = conn.CloseWrite() // fails if the server has hung up, which Receive finds too
		if reply, err := conn.Receive(); err == nil {
			errs = append(errs, fmt.Errorf("connection %q has not read %.2000s", name, reply))
		} else if !IsClosed(err) {
			errs = append(errs, fmt.Errorf("connection %q: %w", name, err))
		}
		p.drop(name)
	}
	for name, value := range p.settings {
		// A refusal means that the setting is fixed, so the case did not change it either.
		_, err := p.control.Do("CONFIG", "SET", name, value)
		errs = append(errs, err)
	}
	reply, err := p.control.Do("FLUSHALL")
	if reply.Kind == Error {
		err = fmt.Errorf("FLUSHALL: %s", reply)
	}
	return errors.Join(append(errs, err)...)
}
