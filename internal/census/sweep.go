package census

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"example.org/broker/internal/inproc"
)

const (
	// keysPerStep keeps a SCAN short, yet the steps few: each waits its turn on a busy server. The commands
	// about the keys are a pipeline, which the server interrupts for other clients by itself.
	keysPerStep = 4096
	maxAwaited  = 100_000
)

// tally gathers what one sweep finds. SCAN may give it a key twice.
type tally interface {
	add(conn *inproc.Conn, keys []string) error
	// result returns what is known so far, as a value that add does not change.
	result() any
}

// sweep is one pass over a database.
type sweep struct {
	asker   Asker
	keyType string
	tally   tally
	pace    *pace
}

func (s *sweep) run(ctx context.Context, server inproc.Server, progress func(float64)) error {
	conn, err := inproc.Dial(ctx, server, s.asker.Caller, inproc.Options{Name: "census", DB: s.asker.DB, Quiet: true})
	if err != nil {
		return err
	}
	defer conn.Close()
	size, _ := conn.Do("DBSIZE") // without which there is only no measure of progress
	scan := []string{"SCAN", "0", "COUNT", strconv.Itoa(keysPerStep)}
	if s.keyType != "" {
		scan = append(scan, "TYPE", s.keyType)
	}
	for seen := keysPerStep; ; seen += keysPerStep {
		err := s.pace.step(func() error {
			reply, err := conn.Do(scan...)
			if err != nil {
				return err
			}
			scan[1] = reply.At(0).Text
			var keys []string
			for _, key := range reply.At(1).Elems {
				keys = append(keys, key.Text)
			}
			return s.tally.add(conn, keys)
		})
		if err != nil {
			return err
		} else if scan[1] == "0" {
			return s.addAwaited(conn)
		}
		progress(min(float64(seen)/float64(max(size.Int(), 1)), 0.99))
	}
}

// addAwaited adds the queues whose workers keep up. They are empty most of the time, and so are no keys.
func (s *sweep) addAwaited(conn *inproc.Conn) error {
	if s.keyType != "list" {
		return nil
	}
	keys, err := conn.List(inproc.AwaitedLists, maxAwaited)
	for some := range slices.Chunk(keys, keysPerStep) {
		if err == nil {
			err = s.pace.step(func() error { return s.tally.add(conn, some) })
		}
	}
	return err
}

// pace lets one step run at a time, and rests three times as long as the steps took. A step includes its
// wait for the server, so sweeps slow down when that is busy.
type pace struct {
	mu   sync.Mutex
	owed time.Duration
}

const (
	minRest = 2 * time.Millisecond  // timers are not finer
	maxRest = 50 * time.Millisecond // a longer step has only waited
)

func (p *pace) step(f func() error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owed >= minRest {
		time.Sleep(min(p.owed, maxRest))
		p.owed = 0
	}
	began := time.Now()
	err := f()
	p.owed += 3 * time.Since(began)
	return err
}

// askEach runs a command for each key, and calls found with the replies. It passes over the keys that
// the user may not read, or that have gone or changed their type meanwhile.
func askEach(conn *inproc.Conn, keys []string, command []string, found func(i int, reply inproc.Reply)) error {
	commands := make([][]string, len(keys))
	for i, key := range keys {
		commands[i] = append(command[:len(command):len(command)], key)
	}
	replies, err := conn.Pipeline(commands...)
	if err != nil {
		return err
	}
	for i, reply := range replies {
		switch err := reply.Err(); {
		case err == nil && reply.Kind != inproc.Null:
			found(i, reply)
		case err != nil && !isAboutTheKey(err):
			return err
		}
	}
	return nil
}

func isAboutTheKey(err error) bool {
	code := inproc.Code(err)
	return code == "WRONGTYPE" || code == "ERR" || err == inproc.Error("NOPERM No permissions to access a key") //nolint:errorlint // it is a reply
}
