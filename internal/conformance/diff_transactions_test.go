package conformance

var transactionFamily = family{name: "transactions", step: transactionStep, compound: true}

func transactionStep(g *generator) {
	if g.percent(50) {
		watchAndMeddle(g)
	}
	g.exact("MULTI")
	g.inMulti = true
	for range g.IntN(6) {
		g.innerStep()
	}
	if g.percent(5) {
		g.exact(oneOf(g, command("MULTI"), command("WATCH", g.anyKey()), command("UNWATCH"), command("NOSUCH", "a")))
	}
	g.inMulti = false
	g.exact(g.pick("EXEC", "EXEC", "EXEC", "EXEC", "EXEC", "DISCARD"))
}

// watchAndMeddle watches some keys and runs commands, so that EXEC shows which of those count as changes.
func watchAndMeddle(g *generator) {
	g.exact("WATCH", g.some(6, g.anyKey))
	for range g.IntN(3) {
		g.innerStep()
	}
	if g.percent(15) {
		g.on(rivalConn, g.pick("PERSIST", "INCR", "LPOP", "TYPE"), g.anyKey())
	}
	if g.percent(10) {
		g.exact("UNWATCH")
	}
}
