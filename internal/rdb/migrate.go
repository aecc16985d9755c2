package rdb

import (
	"cmp"
	"net"
	"strconv"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// migration is the arguments of MIGRATE.
type migration struct {
	target
	db            int64
	timeout       time.Duration
	copy, replace bool
	keys          [][]byte
	listed        bool // the keys follow KEYS
}

// The words of MIGRATE that follow its name, up to the options.
const (
	argHost = iota + 1
	argPort
	argKey
	argDB
	argTimeout
	argOptions
)

// migrate is the one command that can fail and yet change something: as in Redis, each key that the
// target has confirmed is deleted, whatever becomes of the others. Only that is recorded.
func migrate(c *keyspace.Call) error {
	m, err := parseMigration(c.Args)
	if err != nil {
		return err
	}
	var present [][]byte
	for _, key := range m.keys {
		if _, found := c.DB.Read(key); found {
			present = append(present, key)
		}
	}
	if len(present) == 0 {
		c.Reply.Status("NOKEY")
		return nil
	}

	confirmed, err := m.send(c, present)
	if len(confirmed) == 0 {
		return err
	}
	for _, key := range confirmed {
		if _, found := c.DB.Peek(key); found && !m.copy { // it may have been named twice
			c.Remove(key)
			c.Record([]byte("DEL"), key)
		}
	}
	if err != nil {
		c.Reply.Error(err)
	} else {
		c.Reply.OK()
	}
	return nil
}

// send has the target restore keys. It returns those that it did, and the first error.
func (m *migration) send(c *keyspace.Call, keys [][]byte) (confirmed [][]byte, err error) {
	// So few replies fit any socket's buffer, so the target never waits for us while we wait for it.
	const pipelineDepth = 256

	l, err := links.open(m.target, m.db, m.timeout)
	if err != nil {
		return nil, err
	}
	for len(keys) > 0 {
		sent := 0
		for ; sent < min(len(keys), pipelineDepth); sent++ {
			if unsent := m.sendKey(c, l, keys[sent]); unsent != nil {
				err, keys = cmp.Or(err, unsent), keys[:sent]
				break
			}
		}
		for _, key := range keys[:sent] {
			refusal := l.receive()
			if refusal == nil {
				confirmed = append(confirmed, key)
			}
			err = cmp.Or(err, refusal)
		}
		if keys = keys[sent:]; l.broken != nil {
			break
		}
	}
	links.release(l)
	return confirmed, err
}

func (m *migration) sendKey(c *keyspace.Call, l *link, key []byte) error {
	entry, _ := c.DB.Peek(key)
	var ttl int64
	if entry.Deadline != 0 {
		ttl = max(entry.Deadline-c.Now(), 1)
	}
	return withPayload(c, entry, func(payload []byte) {
		words := [][]byte{[]byte("RESTORE"), key, strconv.AppendInt(nil, ttl, 10), payload}
		if m.replace {
			words = append(words, []byte("REPLACE"))
		}
		l.send(words...)
	})
}

func parseMigration(words [][]byte) (m migration, err error) {
	if err = m.parseOptions(words); err != nil {
		return m, err
	}
	ms, err := command.Int(words[argTimeout])
	if err != nil {
		return m, err
	}
	const day = 24 * 60 * 60 * 1000
	if m.timeout = time.Duration(min(ms, day)) * time.Millisecond; ms <= 0 {
		m.timeout = time.Second
	}
	m.address = net.JoinHostPort(string(words[argHost]), string(words[argPort]))
	m.db, err = command.Int(words[argDB])
	return m, err
}

func (m *migration) parseOptions(words [][]byte) error {
	m.keys = words[argKey : argKey+1]
	for args := words[argOptions:]; len(args) > 0; args = args[1:] {
		switch {
		case command.Is(args[0], "COPY"):
			m.copy = true
		case command.Is(args[0], "REPLACE"):
			m.replace = true
		case command.Is(args[0], "AUTH") && len(args) > 1:
			m.credentials, args = credentials{words: 1, password: string(args[1])}, args[1:]
		case command.Is(args[0], "AUTH2") && len(args) > 2:
			m.credentials, args = credentials{words: 2, user: string(args[1]), password: string(args[2])}, args[2:]
		case !command.Is(args[0], "KEYS"):
			return command.ErrSyntax
		case len(words[argKey]) > 0:
			return command.Error("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string")
		default:
			m.keys, m.listed = args[1:], true
			return nil
		}
	}
	return nil
}

// migratedKey and listedKeys find the keys for the two key specifications. They parse as the command
// does, so that access rules see exactly the keys that it would send.
func migratedKey(words [][]byte) [][]byte { return keysIf(false, words) }

func listedKeys(words [][]byte) [][]byte { return keysIf(true, words) }

func keysIf(listed bool, words [][]byte) [][]byte {
	if len(words) < argOptions {
		return nil
	}
	var m migration
	if _ = m.parseOptions(words); m.listed != listed { // a malformed command will send nothing
		return nil
	}
	return m.keys
}
