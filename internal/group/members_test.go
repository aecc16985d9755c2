package group_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func awaitLog(t *testing.T, node *brokertest.Server, part string) {
	t.Helper()
	eventually(t, "the log says "+part, func() bool { return strings.Contains(node.Log(), part) })
}

func expectRefusal(t *testing.T, part string, args ...string) {
	t.Helper()
	_, port, _ := strings.Cut(brokertest.ReservedAddr(t), ":")
	out, err := brokertest.Command(t, append([]string{"--port", port, "--http-port", "0", "--dir", t.TempDir()}, args...)...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), part) {
		t.Fatalf("%v: got %v and %s, want %q", args, err, out, part)
	}
}

func singleNodeWithData(t *testing.T) *brokertest.Server {
	t.Helper()
	single := brokertest.Start(t)
	single.Dial().Expect("1", "LPUSH", "jobs", "old")
	single.Kill()
	return single
}

func TestASingleNodeBecomesTheFirstMemberAndOthersComeAndGo(t *testing.T) {
	t.Parallel()
	g, first := brokertest.PlanGroup(t, []string{"a"}), singleNodeWithData(t)
	first.Restart(g.Flags("a")...)
	g.Nodes["a"] = first
	admin := leaderOf(g).Dial()
	for _, name := range []string{"b", "c"} {
		g.Start(name)
		admin.Expect("+OK", "GROUP", "ADD", name, g.Peers[name])
	}
	everywhere(g, `["old"]`, "LRANGE", "jobs", "0", "-1")
	expectError(t, admin, "has been in a group", "GROUP", "ADD", "b", g.Peers["b"])
	expectError(t, admin, "this is node b, not d", "GROUP", "ADD", "d", g.Peers["b"])
	expectError(t, admin, "is not HOST:PORT", "GROUP", "ADD", "d", "nowhere")
	expectError(t, admin, "no member d", "GROUP", "REMOVE", "d")

	occupied := singleNodeWithData(t)
	occupied.Restart(g.Flags("d")...)
	expectError(t, admin, "has data", "GROUP", "ADD", "d", g.Peers["d"])

	admin.Expect("+OK", "GROUP", "REMOVE", "a")
	delete(g.Nodes, "a")
	leaderOf(g).Dial().Expect("2", "LPUSH", "jobs", "new")
	first.Stop()
	expectRefusal(t, "belongs to a member of a group", "--dir", first.Dir)

	occupied.Restart("--node", "", "--peers", "")
	occupied.Dial().Expect(`["old"]`, "LRANGE", "jobs", "0", "-1")
}

func TestTheNodeWithDataFoundsTheGroupWhateverItsName(t *testing.T) {
	t.Parallel()
	g, last := brokertest.PlanGroup(t, []string{"a", "b", "c"}), singleNodeWithData(t)
	g.Start("a")
	second := singleNodeWithData(t)
	second.Restart(g.Flags("b")...)
	last.Restart(g.Flags("c")...)
	g.Nodes["c"] = last
	awaitLog(t, g.Nodes["a"], "more than one node has data")
	expectError(t, reader(g.Nodes["a"]), "LOADING", "LLEN", "jobs")

	second.Stop()
	g.Start("b")
	everywhere(g, `["old"]`, "LRANGE", "jobs", "0", "-1")
}

func TestWipedDirectoriesNeitherVoteNorFoundAGroup(t *testing.T) {
	t.Parallel()
	g := brokertest.StartGroup(t)
	leaderOf(g).Dial().Expect("+OK", "SET", "key", "value")
	g.Settle()
	g.Nodes["a"].Kill()
	g.Nodes["b"].Kill()
	intact := g.Nodes["b"]
	awaitLog(t, g.Start("a"), "run GROUP ADD or GROUP REPLACE")
	awaitLog(t, g.Start("b"), "run GROUP ADD or GROUP REPLACE")
	awaitLog(t, g.Nodes["c"], "takes no part until GROUP REPLACE a")
	eventually(t, "no node leads", func() bool { return g.Nodes["c"].Replication()["group_leader"] == "" })
	expectError(t, g.Nodes["c"].Dial(), "NOQUORUM", "SENTINEL", "CKQUORUM", "broker")

	g.Nodes["b"].Kill()
	g.Nodes["b"] = intact
	intact.Restart()
	leaderOf(g).Dial().Expect("+OK", "GROUP", "REPLACE", "a")
	everywhere(g, `"value"`, "GET", "key")
}

func TestAWipedFirstMemberDoesNotStartOverAlone(t *testing.T) {
	t.Parallel()
	g := brokertest.StartGroup(t)
	g.Nodes["a"].Kill()
	awaitLog(t, g.Start("a", "--peers", "a="+g.Peers["a"]), "run GROUP ADD or GROUP REPLACE")
}

func TestAMemberOfAnotherGroupIsKeptOut(t *testing.T) {
	t.Parallel()
	ours, theirs := brokertest.StartGroup(t), brokertest.StartGroup(t)
	leaderOf(theirs).Dial().Expect("+OK", "SET", "key", "theirs")
	theirs.Settle()
	ours.Nodes["c"].Kill()
	delete(ours.Nodes, "c")
	for _, node := range theirs.Nodes {
		node.Kill()
	}
	theirs.Nodes["c"].Restart(ours.Flags("c")...)
	awaitLog(t, ours.Nodes["a"], "belongs to another group")
	leaderOf(ours).Dial().Expect("+OK", "SET", "key", "ours")
	everywhere(ours, `"ours"`, "GET", "key")
	if got := reader(theirs.Nodes["c"]).Do("GET", "key"); got.Text == "ours" {
		t.Fatal("it took our data")
	}
}

func TestPeersNeedTheSecret(t *testing.T) {
	t.Parallel()
	g := brokertest.PlanGroup(t, []string{"a", "b", "c"}, "--peer-secret", "right")
	g.Start("a")
	g.Start("b")
	awaitLog(t, g.Start("c", "--peer-secret", "wrong"), "differ in peer-secret")
	g.Nodes["c"].Restart("--peer-secret", "right")
	g.Settle()

	expectRefusal(t, "is not on loopback", "--node", "a", "--peers", "a="+g.Peers["a"], "--peer-bind", "0.0.0.0:1")
	expectRefusal(t, "so peers must too", "--node", "a", "--peers", "a="+g.Peers["a"], "--requirepass", "x")
	expectRefusal(t, "its own name among the peers", "--node", "z", "--peers", "a="+g.Peers["a"])
}

func TestANodeCanMove(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	name := g.Followers()[0]
	g.Peers[name] = ""
	g.Nodes[name].Restart(g.Flags(name)...)
	leaderOf(g).Dial().Expect("+OK", "SET", "key", "value")
	everywhere(g, `"value"`, "GET", "key")
}

func TestADamagedNodeRefillsFromTheOthers(t *testing.T) {
	t.Parallel()
	job := strings.Repeat("0123456789", 2000)
	for name, damage := range map[string]func(t *testing.T, dir string){
		"manifest": func(t *testing.T, dir string) { must(t, os.Truncate(filepath.Join(dir, "MANIFEST"), 30)) },
		"journal":  func(t *testing.T, dir string) { must(t, os.RemoveAll(filepath.Join(dir, "journal"))) },
		"segment": func(t *testing.T, dir string) {
			logs, _ := filepath.Glob(filepath.Join(dir, "chunks*", "*.vlog"))
			for _, path := range logs {
				contents, err := os.ReadFile(path)
				must(t, err)
				must(t, os.WriteFile(path, []byte(strings.Replace(string(contents), "0123456789", "9876543210", 1)), 0o600))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := steadyGroup(t)
			leaderOf(g).Dial().Expect("3", "RPUSH", "jobs", job, job, job)
			g.Settle()
			victim := followerOf(g)
			victim.Stop()
			damage(t, filepath.Join(victim.Dir, "broker"))
			victim.Restart()
			eventually(t, "it notices", func() bool {
				if c, err := brokertest.Dial(victim.Addr); err == nil {
					_ = c.SendRaw(brokertest.Encode([]string{"READONLY"}, []string{"LRANGE", "jobs", "0", "-1"}))
					_, _ = c.Receive()
					c.Close()
				}
				return strings.Contains(victim.Log(), "will refill")
			})
			everywhere(g, "[0 1 2]", "LPOS", "jobs", job, "COUNT", "0")
			eventually(t, "the damaged directory is deleted", func() bool {
				_, err := os.Stat(filepath.Join(victim.Dir, "broker.damaged"))
				return err != nil
			})
		})
	}
}

func TestAnOldCopyOfAMembersDirectoryIsNotTrusted(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	victim, old := followerOf(g), filepath.Join(t.TempDir(), "old")
	data := filepath.Join(victim.Dir, "broker")
	victim.Stop()
	must(t, exec.Command("cp", "-a", data, old).Run())
	victim.Restart()
	leaderOf(g).Dial().Expect("+OK", "SET", "key", "value")
	g.Settle()
	victim.Stop()
	must(t, os.RemoveAll(data))
	must(t, os.Rename(old, data))
	victim.Restart()
	awaitLog(t, victim, "is it an old copy?")
	everywhere(g, `"value"`, "GET", "key")
}

func TestASurvivorOrItsBackupBecomesASingleNode(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	leader, survivor := leaderOf(g).Dial(), followerOf(g)
	leader.Expect("1", "RPUSH", "jobs", "stored")
	g.Settle()
	survivor.Dial().Expect("+OK", "SAVE")
	leader.Expect("0", "PUBLISH", "news", "in the log")
	leader.Expect("2", "RPUSH", "jobs", "logged")
	g.Settle()
	run := func(args ...string) {
		t.Helper()
		if out, err := brokertest.Command(t, args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	file, repaired, restored := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "new"), t.TempDir()
	_, port, _ := strings.Cut(survivor.Addr, ":")
	run("backup", "--port", port, file)
	for _, node := range g.Nodes {
		node.Kill()
	}
	run("check", survivor.Dir)
	run("repair", survivor.Dir, repaired)
	run("restore", "--dir", restored, file)
	for _, dir := range []string{repaired, restored} {
		brokertest.Start(t, "--dir", dir).Dial().Expect(`["stored" "logged"]`, "LRANGE", "jobs", "0", "-1")
	}
}
