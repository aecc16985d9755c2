package conformance

import "fmt"

func init() { families = append(families, &family{name: "scripts", step: scriptStep, compound: true}) }

// scriptStep has a script run the commands of other families, so that every reply goes to Lua and back.
func scriptStep(g *generator) {
	g.prefix = command("EVAL", fmt.Sprintf("redis.setresp(%d) return redis.pcall(unpack(ARGV))", g.protocol), 0)
	for range 1 + g.IntN(4) {
		g.innerStep()
	}
	g.prefix = nil
}
