package server

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const controlsTransaction = command.NoScript | command.Loading | command.Stale | command.Fast | command.AllowBusy

var transactionCommands = family{Group: "transactions", Category: "transaction", Commands: []def{
	{
		Name: "multi", Summary: "Begins to queue commands for a transaction.",
		Arity: 1, Flags: controlsTransaction | command.Immediate, Run: (*client).multi,
	},
	{
		Name: "exec", Summary: "Runs the queued commands with nothing in between, and stores them all or none.",
		Arity: 1, Flags: command.NoScript | command.Loading | command.Stale | command.SkipSlowlog | command.Immediate, Run: (*client).exec,
	},
	{
		Name: "discard", Summary: "Forgets the queued commands.",
		Arity: 1, Flags: controlsTransaction | command.Immediate, Run: (*client).discard,
	},
	{
		Name: "watch", Syntax: "key [key ...]", Summary: "Makes the next EXEC do nothing if one of the keys changes before.",
		Arity: -2, Flags: controlsTransaction | command.Immediate, Keys: command.AllKeys(command.RO), Run: (*client).watch,
	},
	{
		Name: "unwatch", Summary: "Forgets the watched keys.",
		Arity: 1, Flags: controlsTransaction, Run: (*client).unwatch,
	},
}}

// transaction is a client's state from WATCH or MULTI to EXEC. It is atomic on disk because a batch is
// only ever sealed between requests.
type transaction struct {
	open    bool
	doomed  bool          // a command could not be queued
	flags   command.Flags // of all queued commands
	queued  []queuedCommand
	words   words
	size    int
	watcher keyspace.Watcher
}

type queuedCommand struct {
	command *entry
	args    [][]byte
}

func (t *transaction) enqueue(cmd *entry, flags command.Flags, args [][]byte) {
	const wordOverhead = 32
	if t.doomed {
		return
	}
	t.queued = append(t.queued, queuedCommand{cmd, t.words.add(args)})
	t.flags |= flags
	for _, arg := range args {
		t.size += len(arg) + wordOverhead
	}
}

func (t *transaction) reset() {
	t.watcher.Clear()
	t.words.reset()
	clear(t.queued)
	*t = transaction{words: t.words, queued: t.queued[:0]}
	if cap(t.queued) > 64 {
		t.queued = nil
	}
}

func (c *client) multi() error {
	if c.transaction.open {
		return command.Error("ERR MULTI calls can not be nested")
	}
	c.transaction.open = true
	c.out.OK()
	return nil
}

func (c *client) exec() error {
	t := &c.transaction
	if !t.open {
		return command.Error("ERR EXEC without MULTI")
	}
	defer t.reset()
	if t.doomed {
		return command.Error("EXECABORT Transaction discarded because of previous errors.")
	}
	c.seesData()
	if t.watcher.Touched() {
		c.out.NullArray()
		return nil
	}
	t.watcher.Clear()
	c.out.Array(len(t.queued))
	c.call.CanBlock = false
	for _, queued := range t.queued {
		// The user's rights may have changed since the command was queued.
		if err := c.checkAccess(queued.command, queued.args, nil); err != nil {
			c.replyError(err)
		} else {
			c.run(queued.command, queued.args)
		}
	}
	c.call.CanBlock = true
	return nil
}

func (c *client) discard() error {
	if !c.transaction.open {
		return command.Error("ERR DISCARD without MULTI")
	}
	c.transaction.reset()
	c.out.OK()
	return nil
}

func (c *client) watch() error {
	if c.transaction.open {
		return command.Error("ERR WATCH inside MULTI is not allowed")
	}
	c.seesData()
	for _, key := range c.call.Args[1:] {
		c.transaction.watcher.Watch(c.call.DB, key)
	}
	c.out.OK()
	return nil
}

func (c *client) unwatch() error {
	c.transaction.watcher.Clear()
	c.out.OK()
	return nil
}
