package keyspace

import "example.org/broker/internal/command"

// MultiPop has the handlers of LMPOP or ZMPOP, and of its blocking form.
type MultiPop[End any] struct {
	Kind     Kind
	ParseEnd func([]byte) (End, error)
	// Try pops from the first of the keys that exists and answers, or reports false if none does.
	Try func(*Call, command.MultiPop[End]) (popped bool, err error)
}

// Pop takes "numkeys key [key ...] end [COUNT count]".
func (m MultiPop[End]) Pop(c *Call) error {
	request, err := command.ParseMultiPop(c.Args[1:], m.ParseEnd)
	if err != nil {
		return err
	}
	popped, err := m.Try(c, request)
	if err == nil && !popped {
		c.Reply.NullArray()
	}
	return err
}

// BlockingPop takes a time-out first.
func (m MultiPop[End]) BlockingPop(c *Call) error {
	request, err := command.ParseMultiPop(c.Args[2:], m.ParseEnd)
	if err != nil {
		return err
	}
	timeout, err := command.Seconds(c.Args[1], c.Now())
	if err != nil {
		return err
	}
	if popped, err := m.Try(c, request); popped || err != nil {
		return err
	}
	return c.Block(Wait{Keys: request.Keys, Kind: m.Kind, Timeout: timeout})
}
