package server

import (
	"math"
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/export"
	"example.org/broker/internal/rdb"
	"example.org/broker/internal/resp"
)

const errNoReplicas command.Error = "NOREPLICAS Not enough good replicas to write."

// outbound is the state of a client that is sent the data, or has said how it wants it.
type outbound struct {
	download *download
	link     *replicaLink

	host string
	port int64

	takesMark, psync2 bool
	redis8, broker    bool
	valkey            int64 // its major version, which only Valkey tells
	fileOnly          bool
	scope             export.Scope
}

func (c *client) downstream() *outbound {
	if c.outbound == nil {
		c.outbound = &outbound{}
	}
	return c.outbound
}

// dialect is what a replica is taken to understand. A Redis does not tell its version, so it is trusted
// with whatever the data needs, but not made to load a newer format merely for consumers' active times.
func (c *client) dialect() rdb.Dialect {
	said, d := c.downstream(), rdb.Redis88
	switch {
	case said.broker:
		d.Features |= rdb.BloomFilters
	case said.valkey >= 9:
		return rdb.Valkey9
	case said.valkey > 0:
		return rdb.Valkey8
	case !said.redis8:
		d.Features &^= rdb.ActiveTimes
	}
	if d.Name = "Redis"; c.server.config.Replicas.BloomFilters {
		d.Features |= rdb.BloomFilters
	}
	return d
}

func (c *client) replconf() error {
	args := c.call.Args[1:]
	if len(args)%2 != 0 {
		return command.ErrSyntax
	}
	said := *c.downstream()
	for pair := range slices.Chunk(args, 2) {
		switch option, value := strings.ToLower(string(command.Excerpt(pair[0], 128))), pair[1]; option {
		case "ack":
			if offset, ok := resp.ParseInt(value); ok && said.link != nil {
				said.link.acknowledge(offset)
			}
			return nil
		case "getack": // it is for a master to send
			return nil
		default:
			if err := said.take(option, value); err != nil {
				return err
			}
		}
	}
	*c.outbound = said
	c.out.OK()
	return nil
}

func (o *outbound) take(option string, value []byte) (err error) {
	switch option {
	case "listening-port":
		o.port, err = command.IntBetween(value, 0, math.MaxUint16)
	case "ip-address":
		// It becomes a part of INFO.
		if len(value) > 255 || slices.ContainsFunc(value, func(b byte) bool { return b <= ' ' || b > '~' || b == ',' || b == '=' }) {
			return command.Error("ERR REPLCONF ip-address must be a host name or an address")
		}
		o.host = string(value)
	case "capa":
		o.takesMark = o.takesMark || command.Is(value, "EOF")
		o.psync2 = o.psync2 || command.Is(value, "PSYNC2")
		o.redis8 = o.redis8 || command.Is(value, "RDB-CHANNEL-REPL")
		o.broker = o.broker || command.Is(value, "BROKER")
	case "version":
		major, _, _ := strings.Cut(string(value), ".")
		o.valkey, err = command.Int([]byte(major))
	case "rdb-only":
		var only int64
		only, err = command.IntBetween(value, 0, 1)
		o.fileOnly = only == 1
	case "rdb-filter-only":
		if !command.Is(value, "FUNCTIONS") {
			return command.Errorf("ERR Unsupported rdb-filter-only option: %s", command.Excerpt(value, 128))
		}
		o.scope, o.fileOnly = export.OnlyFunctions, true
	case "rdb-no-compress", "rdb-no-checksum": // which only save time
	default:
		return command.Errorf("ERR Unrecognized REPLCONF option: %s", option)
	}
	return err
}

func (s *Server) countReplicas(counts func(*replicaLink) bool) (count int64) {
	for _, link := range s.replicas.links {
		if link.online && link.acknowledges && link.ctx.Err() == nil && counts(link) {
			count++
		}
	}
	return count
}

func (s *Server) goodReplicas() int64 {
	return s.countReplicas(func(link *replicaLink) bool { return link.lag() <= s.config.Replicas.MaxLag })
}

// checkReplicas applies min-replicas-to-write to a command with these flags. A master's writes are made already.
func (s *Server) checkReplicas(flags command.Flags) error {
	if cfg := &s.config.Replicas; flags.Has(command.Write) && cfg.MaxLag > 0 && s.follower.link == nil && s.goodReplicas() < cfg.MinToWrite {
		return errNoReplicas
	}
	return nil
}
