package failover

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"example.org/broker/internal/brokertest"
)

// A fault leaves every member running. It need not wait for the group to recover.
type fault struct {
	name   string
	strike func(*run)

	simulatesDisk bool
	// ownsNetwork keeps a partition from being laid over it.
	ownsNetwork bool
}

var faults = []fault{
	{name: "kill one", strike: func(r *run) { r.restart(syscall.SIGKILL, r.victim()) }},
	{name: "depose the leader behind its back", strike: (*run).depose, ownsNetwork: true},
	{name: "add a member", strike: (*run).add},
	{name: "cut the power of all", strike: func(r *run) { r.restart(cutPower, r.members...) }, simulatesDisk: true},
	{name: "cut the leader off", strike: (*run).cutOffLeader, ownsNetwork: true},
	{name: "hand over", strike: (*run).handOver},
	{name: "replace a member", strike: (*run).replace},
	{name: "kill all", strike: func(r *run) { r.restart(syscall.SIGKILL, r.members...) }},
	{name: "pause one", strike: (*run).pause},
	{name: "remove a member", strike: (*run).remove},
	{name: "cut the power of one", strike: func(r *run) { r.restart(cutPower, r.victim()) }, simulatesDisk: true},
	{name: "partition", strike: (*run).partition, ownsNetwork: true},
	{name: "stop one", strike: func(r *run) { r.restart(syscall.SIGTERM, r.victim()) }},
	{name: "leave one behind the log", strike: (*run).outrun, ownsNetwork: true},
	{name: "stall the leader's disk", strike: (*run).stallLeader, simulatesDisk: true},
}

// schedule gives each seed the next four faults of the list and any two more, in any order.
func schedule(seed int, random *rand.Rand) []fault {
	chosen := []fault{pick(random, faults...), pick(random, faults...)}
	for i := range 4 {
		chosen = append(chosen, faults[(4*seed+i)%len(faults)])
	}
	random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen
}

// suffer has some faults strike in the middle of a partition, and some before the group is over the last.
func (r *run) suffer(f fault) {
	r.diary.note("%s", f.name)
	healed := make(chan struct{})
	if !f.ownsNetwork && r.random.IntN(3) == 0 {
		r.disturb(r.anyTroubles())
		time.AfterFunc(r.moment(), func() {
			r.heal()
			close(healed)
		})
	} else {
		close(healed)
	}
	f.strike(r)
	if <-healed; r.random.IntN(4) > 0 {
		r.awaitWrites()
	}
}

// moment is sometimes shorter than an election takes, and sometimes longer.
func (r *run) moment() time.Duration {
	return time.Duration(100+r.random.IntN(1400)) * time.Millisecond
}

// victim is the leader more often than not. There may be none just now.
func (r *run) victim() *node {
	anyone, wantsLeader := pick(r.random, r.members...), r.random.IntN(2) == 0
	for _, n := range r.members {
		if wantsLeader && n.info("replication")["role"] == "master" {
			return n
		}
	}
	return anyone
}

func (r *run) restart(signal syscall.Signal, nodes ...*node) {
	r.end(signal, nodes...)
	time.Sleep(r.moment() / time.Duration(len(nodes)))
	r.start(nodes...)
}

func (r *run) pause() {
	n := r.victim()
	r.signal(syscall.SIGSTOP, n)
	r.await(n.name+" is silent", func() bool { return n.ask(100*time.Millisecond, "PING").Kind == 0 })
	time.Sleep(r.moment())
	r.signal(syscall.SIGCONT, n)
}

// isolation is the routes from a node, to it, or both.
func (r *run) isolation(n *node, from, to bool, t trouble) map[route]trouble {
	troubles := map[route]trouble{}
	for _, other := range r.membersBut(n) {
		if from {
			troubles[route{n.name, other.name}] = t
		}
		if to {
			troubles[route{other.name, n.name}] = t
		}
	}
	return troubles
}

func (r *run) anyIsolation(n *node) map[route]trouble {
	ways := 1 + r.random.IntN(3)
	return r.isolation(n, ways&1 != 0, ways&2 != 0, pick(r.random, reset, blackHole))
}

// anyTroubles cuts one node off, or else disturbs routes at random.
func (r *run) anyTroubles() map[route]trouble {
	if r.random.IntN(2) == 0 {
		return r.anyIsolation(r.victim())
	}
	troubles := map[route]trouble{}
	for range len(r.members) {
		from := pick(r.random, r.members...)
		troubles[route{from.name, pick(r.random, r.membersBut(from)...).name}] = pick(r.random, reset, blackHole, slow)
	}
	return troubles
}

func (r *run) disturb(troubles map[route]trouble) {
	r.diary.note("network: %v", troubles)
	r.network.set(troubles)
	r.await("traffic runs into the partition", r.network.wasFelt)
}

func (r *run) heal() {
	r.diary.note("network: healed")
	r.network.set(nil)
}

func (r *run) partition() {
	for range 2 {
		r.disturb(r.anyTroubles())
		time.Sleep(r.moment())
	}
	r.heal()
}

// leaderOfThree returns the leader of a group that can do without it.
func (r *run) leaderOfThree() *node {
	if len(r.members) < 3 {
		r.add()
	}
	r.awaitVotes()
	return r.leader()
}

// cutOffLeader has the others go on while the leader is in the middle of writes.
func (r *run) cutOffLeader() {
	leader := r.leaderOfThree()
	r.awaitWrites()
	r.disturb(r.anyIsolation(leader))
	r.leaderAmong(r.membersBut(leader))
	r.awaitWrites()
	r.heal()
}

// depose makes the best case for a stale read: a leader wakes up with no write to wait for, and with no
// way to hear that another has taken over.
func (r *run) depose() {
	leader := r.leaderOfThree()
	r.spared.Store(leader)
	time.Sleep(4 * shortTimer)
	r.signal(syscall.SIGSTOP, leader)
	r.disturb(r.isolation(leader, true, true, blackHole))
	r.leaderAmong(r.membersBut(leader))
	r.awaitWrites()
	r.signal(syscall.SIGCONT, leader)
	r.await(leader.name+" gives up", func() bool { return leader.info("replication")["role"] == "slave" })
	r.spared.Store(nil)
	r.heal()
}

func (r *run) stallLeader() {
	leader := r.leaderOfThree()
	r.signal(toggleStall, leader)
	r.leaderAmong(r.membersBut(leader))
	r.awaitWrites()
	r.signal(toggleStall, leader)
}

// order has the leader carry out a command, in as many tries as it takes. An error with the given text says that
// an earlier try has worked.
func (r *run) order(done string, args ...string) {
	r.await(fmt.Sprint(args, " succeeds"), func() bool {
		leader := r.leader()
		reply := leader.ask(brokertest.Patience, args...)
		r.diary.note("%s: %v: %v", leader, args, reply.Text)
		return reply.Text == "OK" || done != "" && strings.Contains(reply.Text, done)
	})
}

func (r *run) handOver() { r.order("", "FAILOVER") }

// admit orders GROUP ADD or GROUP REPLACE. The next fault may find the new member still catching up.
func (r *run) admit(how string, n *node) {
	r.start(n)
	r.await(n.name+" is admitted", func() bool {
		leader := r.leaderAmong(r.membersBut(n))
		reply := leader.ask(brokertest.Patience, "GROUP", how, n.name, n.proxy)
		r.diary.note("%s: GROUP %s %s: %v", leader, how, n, reply.Text)
		return reply.Text == "OK" || n.info("replication")["group_id"] != ""
	})
}

func (r *run) add() { r.admit("ADD", r.newMember()) }

func (r *run) replace() {
	r.leaderOfThree()
	n := r.victim()
	r.end(syscall.SIGKILL, n)
	r.wipe(n)
	r.admit("REPLACE", n)
}

// remove sometimes leaves the node running, where clients still find it.
func (r *run) remove() {
	r.leaderOfThree()
	n := r.victim()
	r.order("has no member", "GROUP", "REMOVE", n.name)
	if r.members = r.membersBut(n); r.random.IntN(2) == 0 {
		r.end(syscall.SIGKILL, n)
	}
}

// outrun has a member miss more than the next leader has kept of its log, so that its data must be replaced.
func (r *run) outrun() {
	away := pick(r.random, r.membersBut(r.leaderOfThree())...)
	r.end(syscall.SIGKILL, away)
	r.order("", "EVAL", "local mb = string.rep('x', 2^20) for i = 1, 25 do redis.call('SET', KEYS[1], mb) end return redis.call('SET', KEYS[1], '')", "1", "filler")
	for _, n := range r.membersBut(away) {
		r.await(n.name+" has a checkpoint", func() bool { return n.ask(brokertest.Patience, "SAVE").Text == "OK" })
	}
	r.handOver()
	r.start(away)
}
