package streams

import (
	"example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

// maxAdded is the greatest count of entries that a client can set. No stream can get from there to an overflow.
const maxAdded = 1 << 62

// history is the arguments of XSETID.
type history struct {
	last       ID
	added      int64 // negative to leave it
	maxDeleted ID    // zero to leave it
}

func xsetid(c *keyspace.Call) error {
	h, err := parseHistory(c.Args[2:])
	if err != nil {
		return err
	}
	s, err := editExisting(c)
	switch {
	case err != nil:
		return err
	case h.last.Less(s.maxDeleted):
		return command.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case s.After(h.last) < s.Len():
		return command.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case h.added >= 0 && h.added < int64(s.Len()):
		return command.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	case h.added > maxAdded && c.Leading():
		return command.Error("ERR The entries_added specified in XSETID is too large")
	}
	s.blocks.need(h.last)
	c.ChangedQuietly()
	s.last = h.last
	s.blocks.rewind(h.last)
	if s.extras != nil {
		s.extras.searched = nil
		Expect(c, c.Args[1], s.dueAlarm())
	}
	if h.added >= 0 {
		s.added = h.added
	}
	if !h.maxDeleted.IsZero() {
		s.maxDeleted = h.maxDeleted
	}
	Announce(c, c.Args[1], "xsetid")
	c.Reply.OK()
	return nil
}

func parseHistory(args [][]byte) (h history, err error) {
	h.added = -1
	h.last, err = ParseID(args[0])
	for args = args[1:]; len(args) > 0 && err == nil; args = args[2:] {
		switch {
		case len(args) > 1 && command.Is(args[0], "ENTRIESADDED"):
			if h.added, err = command.Int(args[1]); h.added < 0 {
				err = command.Error("ERR entries_added must be positive")
			}
		case len(args) > 1 && command.Is(args[0], "MAXDELETEDID"):
			if h.maxDeleted, err = ParseID(args[1]); h.last.Less(h.maxDeleted) {
				err = command.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
		default:
			return h, command.ErrSyntax
		}
	}
	return h, err
}

// editExisting returns the stream at the command's key, which must exist.
func editExisting(c *keyspace.Call) (*Stream, error) {
	s, err := Edit(c, c.Args[1])
	if s == nil && err == nil {
		err = command.ErrNoSuchKey
	}
	return s, err
}
