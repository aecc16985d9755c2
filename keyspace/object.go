package keyspace

import (
	"example.org/broker/internal/command"
	"example.org/broker/storage/table"
)

const (
	policyNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

	errNoIdleTime  command.Error = "ERR An LFU maxmemory policy is selected, idle time not tracked." + policyNote
	errNoFrequency command.Error = "ERR An LFU maxmemory policy is not selected, access frequency not tracked." + policyNote
)

// aboutKey makes a subcommand of OBJECT out of its answer for a key that exists.
func aboutKey(answer func(*Call, table.Ref) error) func(*Call) error {
	return func(c *Call) error {
		ref := c.DB.hitOrMiss(c.Args[2])
		if !ref.Found() {
			c.Reply.Null()
			return nil
		}
		return answer(c, ref)
	}
}

func objectEncoding(c *Call, ref table.Ref) error {
	entry, _ := ref.Entry()
	c.Reply.String(c.TypeOf(entry.Kind).Encoding(entry, c.Config()))
	return nil
}

func objectRefCount(c *Call, _ table.Ref) error {
	c.Reply.Int(1)
	return nil
}

func objectIdleTime(c *Call, ref table.Ref) error {
	if c.DB.keyspace.policy.order == byFrequency {
		return errNoIdleTime
	}
	c.Reply.Int64(c.DB.keyspace.idle(ref) / 1000)
	return nil
}

func objectFrequency(c *Call, ref table.Ref) error {
	if c.DB.keyspace.policy.order != byFrequency {
		return errNoFrequency
	}
	c.Reply.Int64(c.DB.keyspace.frequency(ref))
	return nil
}

// Description is what an operator can learn about a key.
type Description struct {
	Encoding string
	// Memory is the bytes of the key and its value, of which Cold can stay on disk.
	Memory, Cold int
	Packed       bool
	IdleSeconds  int64
}

// Describe looks a key up as Peek does.
func (db *DB) Describe(key []byte) (Description, bool) {
	ks, ref := db.keyspace, db.PeekRef(key)
	entry, found := ref.Entry()
	if !found {
		return Description{}, false
	}
	memory, cold := ks.measure(entry)
	return Description{
		Encoding: ks.types[entry.Kind].Encoding(entry, ks.config),
		Memory:   ref.Memory() + memory, Cold: cold, Packed: entry.Object == nil, IdleSeconds: ks.idle(ref) / 1000,
	}, true
}
