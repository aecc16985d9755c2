package endtoend

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage"
)

func expectLogged(t *testing.T, s *brokertest.Server, text string) {
	t.Helper()
	brokertest.Await(t, "a log line with "+text, func() bool { return strings.Contains(s.Log(), text) })
}

func expectRefusal(t *testing.T, c *brokertest.Conn, args ...string) {
	t.Helper()
	if reply := c.Do(args...); reply.Kind != brokertest.Error || !strings.Contains(reply.Text, "NOSPACE ") {
		t.Fatalf("%.40q got %.100s, not NOSPACE", args, reply)
	}
}

func awaitBallast(t *testing.T, c *brokertest.Conn) {
	t.Helper()
	eventually(t, c, "ballast", func() bool { return info(t, c.Client, "disk_ballast_bytes") > 16<<20 })
}

func TestABacklogFillsTheDiskAndDrains(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s, q := d.start(), &jobQueue{key: "q"}
		c := s.Dial()
		// The journal's space comes back some time after SAVE has answered, so a refusal need not be the last word.
		eventually(t, c, "jobs on a third of the disk", func() bool {
			for filled := -1; filled != q.pushed; c.Expect("+OK", "SAVE") { // until it is not just the journal
				filled = q.pushed
				q.fill(t, c)
			}
			return int64(q.len()*jobSize) >= d.capacity/3
		})
		t.Logf("%d MB of jobs fit on %d MB", q.len()*jobSize>>20, d.capacity>>20)
		expectLogged(t, s, "short of disk space: writes that add data are refused")

		q.drain(t, c, q.len()-1000)
		s.Kill()
		s.Restart()
		q.drain(t, s.Dial(), q.len()-1000)
		s.Restart()
		c = s.Dial()
		q.drain(t, c, 0)
		eventually(t, c, "a push", func() bool { return q.push(t, c, 1) })
		eventually(t, c, "space coming back", func() bool { return int64(info(t, c.Client, "store_bytes")) < d.capacity/8 })
	})
}

func TestOnANearlyFullDiskOnlyWritesThatAddDataAreRefused(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s := d.start()
		c, early := s.Dial(), s.Dial()
		c.Do("RPUSH", "q", "a", "b", "c", "d", "e")
		c.Do("XADD", "s", "1-1", "f", "v")
		early.Do("MULTI")
		early.Expect("+QUEUED", "RPUSH", "q", "late")
		expectRefusal(t, c, "SET", "large", strings.Repeat("v", int(min(d.capacity/3, 256<<20))))
		expectRefusal(t, c, "SETRANGE", "large", strconv.Itoa(int(min(d.capacity, 511<<20))), "v")

		awaitBallast(t, c)
		d.takeAllSpace()
		awaitShortage(t, c, "disk space")
		expectRefusal(t, c, "RPUSH", "q", "f")
		expectRefusal(t, c, "XADD", "s", "*", "f", "v")
		expectRefusal(t, early, "EXEC")
		c.Do("MULTI")
		expectRefusal(t, c, "SET", "k", "v")
		c.Do("DISCARD")
		expectRefusal(t, c, "EVAL", "return redis.call('SET', 'k', 'v')", "0")
		expectRefusal(t, c, "EVAL", "#!lua\nreturn 1", "0")

		c.Expect("5", "LLEN", "q")
		c.Expect("0", "PUBLISH", "channel", "message")
		c.Expect(`["q" "a"]`, "BLPOP", "q", "0")
		c.Expect(`"b"`, "BLMOVE", "q", "working", "LEFT", "RIGHT", "0")
		c.Expect("1", "EVAL", "return redis.call('HSET', 'taken', redis.call('RPOPLPUSH', 'q', 'working'), 1)", "0")
		c.Do("MULTI")
		c.Do("LMOVE", "q", "working", "LEFT", "RIGHT")
		c.Do("LREM", "working", "1", "b")
		c.Expect(`["c" 1]`, "EXEC")
		c.Expect("+OK", "XGROUP", "CREATE", "s", "g", "0")
		c.Expect(`[["s" [["1-1" ["f" "v"]]]]]`, "XREADGROUP", "GROUP", "g", "me", "STREAMS", "s", ">")
		c.Expect("1", "XACK", "s", "g", "1-1")
		c.Expect("1", "XTRIM", "s", "MAXLEN", "0")
		c.Expect("1", "DEL", "working")
		c.Expect("+OK", "SAVE")

		d.giveBack()
		expectLogged(t, s, "no longer short of disk space")
		c.Expect("2", "RPUSH", "q", "f")
	})
}

// churnUntilRefused pushes and pops while another program takes all of something. Badger may be making a file at
// that very moment, which ends the broker (docs/limits.md). It must then start again, with every acknowledged write.
func churnUntilRefused(t *testing.T, s *brokertest.Server, q *jobQueue, take func()) {
	const pushes, pops = 200, 150
	var taken sync.WaitGroup
	taken.Go(take)
	c := s.Dial().Client
	for {
		reply, err := c.Do(q.pushCommand(pushes)...)
		if err != nil || !accepted(t, reply) {
			break
		}
		q.pushed += pushes
		if reply, err = c.Do("LPOP", q.key, strconv.Itoa(pops)); err != nil {
			break
		}
		q.check(t, reply, pops)
	}
	taken.Wait()
	if reply, err := c.Do("SAVE"); err == nil && reply.Kind == brokertest.Simple { // which outlasts any such moment
		return
	}

	if s.Wait(); !regexp.MustCompile(`(?s)SIGBUS.*badger|"from":"badger".*no space left on device`).MatchString(s.Log()) {
		t.Fatal("the broker has ended for another reason")
	}
	t.Log("Badger lost the race")
	s.ForgetLog()
	s.Restart()
	switch unanswered := int(s.Dial().Do("LLEN", q.key).Int()) - q.len(); unanswered {
	case pushes:
		q.pushed += pushes
	case -pops:
		q.popped += pops
	}
}

// drainsAfter has another program take all of something, at moments that chance picks among the writes.
func drainsAfter(t *testing.T, d *smallDisk, take func(), resource string) {
	s, q := d.start("--checkpoint-size", "2mb"), &jobQueue{key: "q"}
	for round := range brokertest.EnvInt(t, "SMALL_DISK_ROUNDS", 2) {
		c := s.Dial()
		awaitShortage(t, c, "none")
		awaitBallast(t, c)
		for int64(q.len()*jobSize) < d.capacity/8 {
			eventually(t, c, "a push", func() bool { return q.push(t, c, 200) })
		}
		churnUntilRefused(t, s, q, func() {
			time.Sleep(time.Duration(rand.New(rand.NewPCG(uint64(round), 0)).IntN(50)) * time.Millisecond)
			take()
		})
		c = s.Dial()
		awaitShortage(t, c, resource)

		q.drain(t, c, q.len()*2/3)
		if round%2 == 0 {
			s.Kill()
		}
		s.Restart()
		q.drain(t, s.Dial(), 0)
		d.giveBack()
	}
	awaitShortage(t, s.Dial(), "none")
}

func TestABacklogDrainsAfterAnotherProgramTookTheDisksLastByte(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) { drainsAfter(t, d, d.takeAllSpace, "disk space") })
}

func TestABacklogDrainsAfterAnotherProgramTookTheDisksLastInode(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) { drainsAfter(t, d, d.takeAllInodes, "inodes") })
}

func TestTheBallastHasInodesForSeveralStarts(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s, q := d.start(), &jobQueue{key: "q"}
		c := s.Dial()
		q.push(t, c, 30)
		awaitBallast(t, c)
		for range 3 {
			s.Stop()
			d.takeAllInodes()
			s.Restart()
			q.drain(t, s.Dial(), q.len()-10)
		}
	})
}

func TestReadsOutlastAProgramThatKeepsTheDiskFull(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s, q := d.start(), &jobQueue{key: "q"}
		c := s.Dial()
		for range 50 {
			q.push(t, c, 200)
		}
		c.Expect("+OK", "SAVE")
		c.Expect("+OK", "SET", "brief", "v")
		stop, greed := make(chan struct{}), sync.WaitGroup{}
		d.takeAllSpace()
		greed.Go(func() {
			for {
				select {
				case <-stop:
					return
				case <-time.After(time.Millisecond):
					d.takeAllSpace()
				}
			}
		})
		relent := sync.OnceFunc(func() {
			close(stop)
			greed.Wait()
		})
		defer relent()

		// Each pop takes a block of the journal, which only a checkpoint could give back.
		for q.len() > 0 && q.pop(t, c, 1) {
			continue
		}
		t.Logf("%d pops were recorded", q.popped)
		c.Expect(strconv.Itoa(q.len()), "LLEN", "q")
		c.Expect("+PONG", "PING")
		if q.len() > 0 {
			expectRefusal(t, c, "DEL", "brief")
			expectLogged(t, s, "even for a checkpoint")
		}
		s.Stop()

		relent()
		d.giveBack()
		s.Restart()
		c = s.Dial()
		c.Expect(`"v"`, "GET", "brief")
		q.drain(t, c, 0)
		awaitShortage(t, c, "none")
	})
}

func TestManyQueuesDrainEvenlyFromAFullDisk(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s := d.start()
		c, queues := s.Dial(), make([]jobQueue, d.capacity>>18)
		for i := range queues {
			queues[i].key = "q" + strconv.Itoa(i)
		}
		for i := 0; queues[i%len(queues)].push(t, c, 16); i++ {
			continue
		}
		// Each pop has a segment written again, and no value log is ever all dead.
		for left := 1; left > 0; {
			left = 0
			for i := range queues {
				q := &queues[i]
				q.drain(t, c, max(q.len()-24, 0))
				left += q.len()
			}
		}
		awaitShortage(t, c, "none")
	})
}

// oneChunk is a storage.State of as many bytes as it is told.
type oneChunk struct{ size int64 }

func (s oneChunk) Encode(e *storage.Encoder)     { e.Bytes(make([]byte, s.size)) }
func (s oneChunk) Decode(*storage.Decoder)       {}
func (s oneChunk) Replay(*storage.Decoder) error { return nil }

func TestASecondDirectoryThatDoesNotFitTheDiskFailsAndLeavesTheBrokerItsRoom(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		c := d.start().Dial()
		awaitBallast(t, c)
		size := info(t, c.Client, "disk_free_bytes") - info(t, c.Client, "disk_reserve_bytes")/2
		store, err := storage.Open(storage.Options{Dir: filepath.Join(d.dir, "second")}, storage.Settings{})
		must(t, err)
		must(t, store.Recover(oneChunk{int64(size)}))
		if err := store.Close(); !storage.IsShortage(err) {
			t.Errorf("storing %d bytes ended with %v", size, err)
		}
		c.Expect("+OK", "SET", "k", "v")
	})
}

func TestAReplicaThatDoesNotReadIsDroppedBeforeWritesAreRefused(t *testing.T) {
	onSmallDisk(t, 128, func(d *smallDisk) {
		s := d.start("--repl-backlog-size", "1mb")
		c, value := s.Dial(), strings.Repeat("v", 1<<20)
		must(t, s.Dial().Send("PSYNC", "?", "-1"))
		await(t, c.Client, "sync_full", 1)
		for info(t, c.Client, "connected_slaves") > 0 {
			c.Expect("1", "RPUSH", "q", value)
			c.Expect("1", "DEL", "q")
		}
		expectLogged(t, s, "cannot keep what it has yet to be sent: the disk is nearly full")
		c.Expect("1", "RPUSH", "q", value)
	})
}

func TestTheStoreStopsGrowingBeforeItRunsOutOfDescriptors(t *testing.T) {
	onSmallDisk(t, 256, func(d *smallDisk) {
		s, q := d.start(), &jobQueue{key: "q"}
		c := s.Dial()
		limitFiles(t, s, 44)
		for range 44 {
			s.Dial()
		}
		q.fill(t, c)
		awaitShortage(t, c, "file descriptors")
		q.drain(t, c, 0)
		awaitShortage(t, c, "none")
	})
}
