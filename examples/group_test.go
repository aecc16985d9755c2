package examples_test

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestTheGroupOutlivesItsLeader(t *testing.T) {
	first, broker := freePorts(t, 6), brokertest.Command(t)
	run := exec.Command("group/run", strconv.Itoa(first))
	run.Env = slices.Concat(broker.Env, []string{"BROKER=" + broker.Path, "BROKER_HTTP_PORT=0"})
	var log strings.Builder
	run.Stderr = &log
	stdout, err := run.StdoutPipe()
	must(t, err)
	must(t, run.Start())
	t.Cleanup(func() {
		_ = run.Process.Signal(syscall.SIGTERM)
		_ = run.Wait() // for the nodes too, which share its standard error
		if t.Failed() {
			t.Log(log.String())
		}
	})

	pids := map[string]int{}
	for range 3 {
		var name, addr string
		var pid int
		_, err := fmt.Fscanf(stdout, "node %s serves %s as process %d\n", &name, &addr, &pid)
		must(t, err)
		pids[addr] = pid
	}

	// push waits until a node takes a job, and returns it with the list's length.
	push := func() (leader string, length int) {
		must(t, brokertest.Poll(func() (bool, error) {
			for addr, pid := range pids {
				if reply := ask(addr, pid, "RPUSH", "jobs", "a"); reply.Kind == brokertest.Integer {
					leader = addr
					length, _ = strconv.Atoi(reply.Text)
					return true, nil
				}
			}
			return false, nil
		}))
		return leader, length
	}
	leader, before := push()
	must(t, brokertest.Poll(func() (bool, error) {
		return strings.HasPrefix(ask(leader, pids[leader], "SENTINEL", "CKQUORUM", "broker").Text, "OK 3"), nil
	}))
	must(t, syscall.Kill(pids[leader], syscall.SIGKILL))
	delete(pids, leader)
	if _, after := push(); after <= before {
		t.Errorf("the list had %d jobs, and has %d after one more", before, after)
	}
}

// ask returns no reply unless that process serves the address.
func ask(addr string, pid int, command ...string) (reply brokertest.Reply) {
	client, err := brokertest.Dial(addr)
	if err != nil {
		return reply
	}
	defer client.Close()
	if serving, _ := client.Info("server", "process_id"); serving == strconv.Itoa(pid) {
		reply, _ = client.Do(command...)
	}
	return reply
}

// freePorts returns the first of some ports in a row, which no other test will choose.
func freePorts(t *testing.T, count int) (first int) {
	brokertest.Await(t, "a row of free ports", func() bool {
		first, _ = strconv.Atoi(brokertest.PortOf(brokertest.ReservedAddr(t)))
		for port := first + 1; port < first+count; port++ {
			// That is how ReservedAddr claims one.
			claim, err := net.ListenPacket("udp", net.JoinHostPort(brokertest.Host, strconv.Itoa(port)))
			if err != nil {
				return false
			}
			t.Cleanup(func() { claim.Close() })
			listener, err := net.Listen("tcp", claim.LocalAddr().String())
			if err != nil {
				return false
			}
			listener.Close()
		}
		return true
	})
	return first
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
