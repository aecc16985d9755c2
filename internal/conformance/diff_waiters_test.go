package conformance

import "example.org/broker/internal/brokertest"

// waiterFamily leaves a client blocked while other commands run, to compare what wakes it and with what.
var waiterFamily = family{name: "waiters", step: waiterStep, compound: true}

func waiterStep(g *generator) {
	f := oneOf(g, g.families...)
	if f.blocking == nil {
		return
	}
	args := f.blocking(g)
	if !wouldBlock(g, args) {
		return
	}

	ids := map[*brokertest.Server]string{}
	g.compare(waiterConn, args, func(s side) (reply, error) {
		id, err := s.conns[waiterConn].Do("CLIENT", "ID")
		if err != nil {
			return reply{}, err
		}
		ids[s.server] = id.Text
		return reply{}, block(s, args)
	})
	for range g.between(1, 8) {
		nextMillisecond()
		oneOf(g, g.innerStep, func() { f.step(g) })()
	}
	g.compare(mainConn, command("CLIENT", "UNBLOCK", "<waiter>"), func(s side) (reply, error) {
		return s.conns[mainConn].Do("CLIENT", "UNBLOCK", ids[s.server])
	})
	g.compare(waiterConn, nil, func(s side) (reply, error) { return s.conns[waiterConn].Receive() })
}

// wouldBlock tries the command in a transaction, where it answers with a null instead of waiting.
func wouldBlock(g *generator, args []string) bool {
	nextMillisecond()
	g.on(waiterConn, "MULTI")
	g.on(waiterConn, args)
	results := g.on(waiterConn, "EXEC").Elems
	return len(results) == 1 && results[0].IsNull()
}

func block(s side, args []string) error {
	if err := s.conns[waiterConn].Send(args...); err != nil {
		return err
	}
	return brokertest.Poll(func() (bool, error) {
		blocked, err := s.conns[inspectorConn].Info("clients", "blocked_clients")
		return blocked == "1", err
	})
}
