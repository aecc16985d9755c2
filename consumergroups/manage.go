package consumergroups

import (
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
	"example.org/broker/streams"
)

// The subcommands of XGROUP all begin "XGROUP subcommand key group".

const errNoStream command.Error = "ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

func create(c *keyspace.Call) error {
	key, name := c.Args[2], c.Args[3]
	read, makeStream, err := parseStartOptions(c.Args, true)
	if err != nil {
		return err
	}
	s, err := streams.Edit(c, key)
	switch {
	case err != nil:
		return err
	case s == nil && !makeStream:
		return errNoStream
	case len(c.Args) > 8:
		return command.ErrSubcommand(c.Args)
	}
	progress, err := parseStart(s, c.Args[4], streams.ParseID, read)
	if err != nil {
		return err
	}
	if groupsOf(s).find(name) != nil {
		return command.Error("BUSYGROUP Consumer Group name already exists")
	}

	if s == nil {
		s = streams.Create(c, key, c.Args)
		c.Changed(key, config.EventStream, "xgroup-create")
	} else {
		streams.Announce(c, key, "xgroup-create")
	}
	if s.Groups == nil {
		s.Groups = &groups{chunks: c.Chunks()}
	}
	groupsOf(s).add(name, progress)
	c.Reply.OK()
	return nil
}

func setID(c *keyspace.Call) error {
	read, _, err := parseStartOptions(c.Args, false)
	if err != nil {
		return err
	}
	s, g, err := managedGroup(c)
	if err != nil {
		return err
	}
	if len(c.Args) > 7 {
		return command.ErrSubcommand(c.Args)
	}
	progress, err := parseStart(s, c.Args[4], streams.ParseBound, read)
	if err != nil {
		return err
	}
	g.progress = progress
	streams.Announce(c, c.Args[2], "xgroup-setid")
	c.Reply.OK()
	return nil
}

// parseStartOptions parses what follows the ID in CREATE and SETID.
func parseStartOptions(words [][]byte, creating bool) (read int64, makeStream bool, err error) {
	read = streams.Unknown
	for args := words[5:]; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case creating && command.Is(args[0], "MKSTREAM"):
			makeStream = true
		case len(args) > 1 && command.Is(args[0], "ENTRIESREAD"):
			args = args[1:]
			if read, err = command.Int(args[0]); read < streams.Unknown {
				err = command.Error("ERR value for ENTRIESREAD must be positive or -1")
			}
		default:
			err = command.ErrSubcommand(words)
		}
	}
	return read, makeStream, err
}

// parseStart returns where a group is to stand in a stream, which may be nil. $ is the stream's end.
func parseStart(s *streams.Stream, arg []byte, parseID func([]byte) (streams.ID, error), read int64) (p streams.Progress, err error) {
	if s != nil {
		p = streams.Progress{Last: s.LastID(), Read: s.Added()}
	}
	if p.Read = min(p.Read, read); string(arg) != "$" {
		p.Last, err = parseID(arg)
	}
	return p, err
}

func destroy(c *keyspace.Call) error {
	s, err := managedStream(c)
	if err != nil {
		return err
	}
	found := groupsOf(s).remove(c.Args[3])
	if found {
		streams.Announce(c, c.Args[2], "xgroup-destroy")
		c.DB.Wake(c.Args[2]) // so that its readers get their error
	}
	c.Reply.Flag(found)
	return nil
}

func createConsumer(c *keyspace.Call) error {
	_, g, err := managedGroup(c)
	if err != nil {
		return err
	}
	_, created := g.enrol(c, c.Args[2], c.Args[4])
	streams.Expect(c, c.Args[2], g.consumers.sweepsAt(c.Policy(c.Args[2])))
	c.Reply.Flag(created)
	return nil
}

// deleteConsumer drops the consumer's pending entries, unless a policy has promised to deliver them again.
func deleteConsumer(c *keyspace.Call) error {
	s, g, err := managedGroup(c)
	if err != nil {
		return err
	}
	co := g.consumers.find(c.Args[4])
	if co == nil {
		c.Reply.Int(0)
		return nil
	}
	c.Reply.Int(co.pending)
	key, under := c.Args[2], c.Policy(c.Args[2])
	if under.Retries() {
		g.fail(c, key, g.pending.idsOwnedBy(co))
	} else {
		g.pending.removeOwnedBy(co)
	}
	g.dismiss(c, key, co)
	g.followUp(c, key, s, under, perStep)
	return nil
}

func managedStream(c *keyspace.Call) (*streams.Stream, error) {
	s, err := streams.Edit(c, c.Args[2])
	if s == nil && err == nil {
		err = errNoStream
	}
	return s, err
}

func managedGroup(c *keyspace.Call) (*streams.Stream, *group, error) {
	s, err := managedStream(c)
	g := groupsOf(s).edit(c.Args[3])
	if g == nil && err == nil {
		err = errNoGroup(c.Args[2], c.Args[3])
	}
	return s, g, err
}
