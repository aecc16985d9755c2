package failover

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage/disk/disktest"
)

const (
	// usualSeeds have every kind of fault between them.
	usualSeeds = "1-4"
	// runsAtOnce is more than there are cores, since a run mostly waits.
	runsAtOnce = 8
)

func TestFaultsLoseNoAcknowledgedWriteAndShowNoStaleRead(t *testing.T) {
	first, last := brokertest.EnvRange(t, "FAILOVER_SEEDS", usualSeeds)
	var running sync.WaitGroup
	places := make(chan struct{}, runsAtOnce)
	for seed := first; seed <= last; seed++ {
		places <- struct{}{}
		running.Go(func() {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { newRun(t, seed).play() })
			<-places
		})
	}
	running.Wait()
}

// run is the group of one seed. Only the test's goroutine starts and stops its nodes.
type run struct {
	t      *testing.T
	seed   int
	random *rand.Rand
	faults []fault

	dir, disk, checkpointSize string

	members []*node
	nodes   atomic.Pointer[[]*node] // that ever were members
	network network
	diary   diary
	clients
}

func newRun(t *testing.T, seed int) *run {
	r := &run{t: t, seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 0)), dir: disktest.TempDir(t), disk: realDisk}
	r.faults, r.checkpointSize = schedule(seed, r.random), pick(r.random, "32kb", "128kb", "1mb")
	if slices.ContainsFunc(r.faults, func(f fault) bool { return f.simulatesDisk }) {
		r.disk = simulatedDisk
	}
	r.diary.began = time.Now()
	r.nodes.Store(new([]*node))
	t.Cleanup(r.cleanUp)
	return r
}

func (r *run) play() {
	r.start(r.newMember(), r.newMember(), r.newMember())
	r.awaitVotes()
	r.startClients()
	r.awaitWrites()
	for _, f := range r.faults {
		r.suffer(f)
	}
	r.await("every kind of operation has completed", r.history.hasEveryKind)
	r.stopClients()
	r.awaitVotes()

	r.readEverything()
	r.checkHistory()
	r.checkLedger()
	r.checkTimersRing()
	r.checkNodesAgree()
	checkpoints := r.diary.count(`"message":"checkpoint"`)
	if checkpoints == 0 {
		r.t.Error("no node wrote a checkpoint")
	}
	r.t.Logf("%v; %d leaders, %d rewinds, %d snapshots, %d checkpoints", &r.history,
		r.diary.count(`"leading the group"`), r.diary.count(`"discards_writes":true`), r.diary.count("sent a snapshot"), checkpoints)
}

var crashReport = regexp.MustCompile(`WARNING: DATA RACE|panic: |fatal error: |damaged data|a read has changed`)

func (r *run) cleanUp() {
	r.stopClients()
	for _, n := range r.everyNode() {
		if n.process != nil {
			_ = n.process.Process.Kill() // it may have ended already
			<-n.exited
		}
	}
	log := r.diary.text.Bytes()
	if at := crashReport.FindIndex(log); at != nil {
		r.t.Errorf("a node crashed, raced or went wrong: %.3000s", log[at[0]:])
	}
	if r.t.Failed() {
		r.t.Logf("to try again: FAILOVER_SEEDS=%d; the faults and the nodes' logs are in %s", r.seed, r.keep("*.log", log))
	}
}

// keep writes a file that outlasts the test, and returns its path.
func (r *run) keep(pattern string, contents []byte) string {
	f, err := os.CreateTemp("", fmt.Sprintf("failover-%d-%s", r.seed, pattern))
	r.must(err)
	defer f.Close()
	_, err = f.Write(contents)
	r.must(err)
	return f.Name()
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *run) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(brokertest.Patience); !holds(); time.Sleep(30 * time.Millisecond) {
		if r.checkAlive(); time.Now().After(deadline) {
			for _, n := range r.members {
				r.diary.note("%s says: %q", n, n.ask(replyTime, "INFO", "replication").Text)
			}
			r.t.Fatalf("waited in vain until %s", what)
		}
	}
}

func (r *run) everyNode() []*node { return *r.nodes.Load() }

// newMember prepares a node, which is not started yet.
func (r *run) newMember() *node {
	name := string(rune('a' + len(r.everyNode())))
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	n := &node{
		name: name, dir: filepath.Join(r.dir, name),
		address: brokertest.ReservedAddr(r.t), bind: brokertest.ReservedAddr(r.t), proxy: proxy.Addr().String(),
	}
	go r.network.serve(r.t.Context(), proxy, n)
	r.wipe(n)
	r.members = append(r.members, n)
	r.nodes.Store(new(append(slices.Clone(r.everyNode()), n)))
	return n
}

func (r *run) membersBut(n *node) []*node {
	return slices.DeleteFunc(slices.Clone(r.members), func(m *node) bool { return m == n })
}

// leaderAmong waits until one of some nodes has a majority behind it.
func (r *run) leaderAmong(nodes []*node) (leader *node) {
	r.t.Helper()
	r.await(fmt.Sprint("one of ", nodes, " leads"), func() bool {
		for _, leader = range nodes {
			if leader.ask(replyTime, "EXISTS", "anything").Kind == brokertest.Integer {
				return true
			}
		}
		return false
	})
	return leader
}

func (r *run) leader() *node { return r.leaderAmong(r.members) }

// awaitVotes waits until each member knows of all the others, and that they vote.
func (r *run) awaitVotes() {
	r.t.Helper()
	for _, n := range r.members {
		r.await(n.name+" sees every member online and with a vote", func() bool {
			seen := n.ask(replyTime, "GROUP", "MEMBERS").Elems
			return len(seen) == len(r.members) && !slices.ContainsFunc(seen, func(m brokertest.Reply) bool {
				return m.Field("role").Text == "learner" || m.Field("state").Text != "online"
			})
		})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// diary is what the test did and what the nodes logged, in one order.
type diary struct {
	began time.Time
	mu    sync.Mutex
	text  bytes.Buffer
}

type diaryWriter struct {
	*diary
	author string
}

func (d *diary) of(author string) io.Writer { return diaryWriter{d, author} }

func (w diaryWriter) Write(lines []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range bytes.Lines(lines) {
		fmt.Fprintf(&w.text, "%7.3f %s %s", time.Since(w.began).Seconds(), w.author, line)
	}
	return len(lines), nil
}

func (d *diary) note(format string, args ...any) { fmt.Fprintf(d.of("=="), format+"\n", args...) }

func (d *diary) count(part string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return bytes.Count(d.text.Bytes(), []byte(part))
}
