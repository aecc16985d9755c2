package rdb

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

func dump(c *keyspace.Call) error {
	entry, found := c.DB.Read(c.Args[1])
	if !found {
		c.Reply.Null()
		return nil
	}
	return withPayload(c, entry, func(payload []byte) {
		if len(payload) <= maxLent {
			c.Reply.Bulk(payload)
			return
		}
		c.Reply.BeginBulk(len(payload))
		c.Reply.Share(payload)
		c.Reply.EndBulk()
	})
}

// restoration is the options of RESTORE.
type restoration struct {
	replace         bool
	ttlForm         keyspace.TimeForm
	idle, frequency int64 // negative unless given
}

func restore(c *keyspace.Call) error {
	r, err := parseRestoration(c.Args[4:])
	if err != nil {
		return err
	}
	key := c.Args[1]
	old := c.DB.PeekRef(key)
	taken, oldKind := old.Found(), old.Kind()
	if taken && !r.replace {
		return command.Error("BUSYKEY Target key name already exists.")
	}
	deadline, err := r.deadline(c)
	if err != nil {
		return err
	}
	if _, err := Unseal(c.Args[3]); err != nil {
		return err
	}
	entry, err := decodePayload(c, c.Args[3])
	if err != nil {
		return errFormat
	}
	if err := c.Admit(key, entry); err != nil {
		entry.Object.Drop(c.Chunks())
		return err
	}

	switch entry.Deadline = deadline; {
	case deadline == 0 || deadline > c.Now():
		r.put(c, key, entry)
		if taken {
			c.Overwritten(key, oldKind, entry.Kind)
		}
	case taken:
		c.Remove(key)
		c.Record([]byte("DEL"), key)
	}
	c.Reply.OK()
	return nil
}

func (r restoration) put(c *keyspace.Call, key []byte, entry keyspace.Entry) {
	c.DB.Recreate(key, entry)
	c.Changed(key, config.EventGeneric, "restore")
	if r.idle >= 0 {
		c.DB.SetIdle(key, r.idle)
	}
	if r.frequency >= 0 {
		c.DB.SetFrequency(key, r.frequency)
	}
	if s, isStream := entry.Object.(*streams.Stream); isStream {
		c.Record(c.Args...)
		s.Restored(c, key)
	}
}

func (r restoration) deadline(c *keyspace.Call) (int64, error) {
	switch ttl, err := command.Int(c.Args[2]); {
	case err != nil || ttl == 0:
		return 0, err
	case ttl < 0:
		return 0, command.Error("ERR Invalid TTL value, must be >= 0")
	default:
		return r.ttlForm.Deadline(c, ttl)
	}
}

func parseRestoration(args [][]byte) (r restoration, err error) {
	r = restoration{ttlForm: keyspace.PX, idle: -1, frequency: -1}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case command.Is(args[0], "REPLACE"):
			r.replace = true
		case command.Is(args[0], "ABSTTL"):
			r.ttlForm = keyspace.PXAT
		case command.Is(args[0], "IDLETIME") && len(args) > 1 && r.frequency < 0:
			args = args[1:]
			if r.idle, err = command.Int(args[0]); r.idle < 0 {
				err = command.Error("ERR Invalid IDLETIME value, must be >= 0")
			}
		case command.Is(args[0], "FREQ") && len(args) > 1 && r.idle < 0:
			args = args[1:]
			if r.frequency, err = command.Int(args[0]); r.frequency < 0 || r.frequency > 255 {
				err = command.Error("ERR Invalid FREQ value, must be >= 0 and <= 255")
			}
		default:
			err = command.ErrSyntax
		}
	}
	return r, err
}
