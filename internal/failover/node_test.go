package failover

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/cli"
	"example.org/broker/internal/config"
	"example.org/broker/internal/server"
	"example.org/broker/storage"
	"example.org/broker/storage/disk/disktest"
)

// diskVariable turns the test binary into a broker, which takes its settings from the environment.
const (
	diskVariable  = "FAILOVER_BE_A_NODE_ON"
	realDisk      = "the real disk"
	simulatedDisk = "a disk that loses power"

	cutPower    = syscall.SIGUSR1
	toggleStall = syscall.SIGUSR2
	imageSuffix = ".image"
)

func TestMain(m *testing.M) {
	kind := os.Getenv(diskVariable)
	if kind == "" {
		os.Exit(m.Run())
	}
	go func() { // so that a test which times out leaves no process behind
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if kind == realDisk {
		os.Exit(cli.Main(nil))
	}
	if err := serveUntilPowerCut(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serveUntilPowerCut runs a broker whose disk knows what was synced. At the signal it leaves, beside its
// directory, what a power cut may leave of it.
func serveUntilPowerCut() error {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTERM, cutPower, toggleStall)
	cfg, _, err := config.Load(config.Sources{Environment: os.Environ()})
	if err != nil {
		return err
	}
	disk := disktest.New(outsideTest{}, cfg.Dir)
	var stalled atomic.Bool
	// A sync takes a while, as on a real device, or a cut would hardly ever meet one.
	disk.Intercept(func(call disktest.Call) error {
		for waits := call.Kind == disktest.Sync; waits; waits = stalled.Load() {
			time.Sleep(rand.N(4 * time.Millisecond))
		}
		return nil
	})
	s, err := server.Open(cfg, server.Options{FS: disk, Log: zerolog.New(os.Stderr).With().Timestamp().Logger()})
	if err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- s.Run() }()
	for {
		select {
		case err := <-ended:
			return err
		case received := <-signals:
			switch received {
			case cutPower:
				disk.PowerCut(cfg.Dir+imageSuffix, rand.New(rand.NewPCG(rand.Uint64(), 0)))
				return nil
			case toggleStall:
				stalled.Store(!stalled.Load())
			default:
				s.Stop()
			}
		}
	}
}

// outsideTest is as much of a test as disktest needs.
type outsideTest struct{ testing.TB }

func (outsideTest) Cleanup(func())                    {}
func (outsideTest) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (outsideTest) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// node is one broker, over all its restarts.
type node struct {
	name, dir string
	// Clients call address. Peers call proxy, which passes them on to bind.
	address, proxy, bind string

	process *exec.Cmd // nil while it is down
	exited  chan struct{}
}

func (n *node) String() string { return n.name }

// start launches nodes, and waits until they answer.
func (r *run) start(nodes ...*node) {
	self, err := os.Executable()
	r.must(err)
	var peers []string
	for _, m := range r.members {
		peers = append(peers, m.name+"="+m.proxy)
	}
	for _, n := range nodes {
		_, port, _ := strings.Cut(n.address, ":")
		process, exited := exec.Command(self), make(chan struct{})
		process.Env = []string{
			diskVariable + "=" + r.disk, "GORACE=atexit_sleep_ms=0",
			"BROKER_DIR=" + n.dir, "BROKER_PORT=" + port, "BROKER_HTTP_PORT=0", "BROKER_LOGLEVEL=debug",
			"BROKER_NODE=" + n.name, "BROKER_PEERS=" + strings.Join(peers, ","), "BROKER_PEER_BIND=" + n.bind,
			"BROKER_CHECKPOINT_SIZE=" + r.checkpointSize, "BROKER_CACHE_SIZE=64kb",
		}
		process.Stderr, process.SysProcAttr = r.diary.of(n.name), &syscall.SysProcAttr{Setpgid: true}
		_, err := process.StdinPipe()
		r.must(err)
		r.must(process.Start())
		n.process, n.exited = process, exited
		go func() {
			_ = process.Wait() // the outcome is read from ProcessState
			close(exited)
		}()
	}
	for _, n := range nodes {
		r.await(n.name+" serves", func() bool { return n.info("server")["process_id"] == fmt.Sprint(n.process.Process.Pid) })
	}
}

func (r *run) signal(signal syscall.Signal, nodes ...*node) {
	r.checkAlive()
	r.diary.note("%v: %v", nodes, signal)
	for _, n := range nodes {
		r.must(n.process.Process.Signal(signal))
	}
}

// end stops nodes all at once: by SIGKILL, SIGTERM or cutPower.
func (r *run) end(signal syscall.Signal, nodes ...*node) {
	r.signal(signal, nodes...)
	for _, n := range nodes {
		select {
		case <-n.exited:
		case <-time.After(brokertest.Patience):
			_ = n.process.Process.Signal(syscall.SIGQUIT) // for its stacks
			<-n.exited
		}
		state := n.process.ProcessState
		if n.process = nil; signal != syscall.SIGKILL && !state.Success() {
			r.t.Fatalf("%s ended with %v", n, state)
		}
		if signal == cutPower {
			r.must(os.RemoveAll(n.dir))
			r.must(os.Rename(n.dir+imageSuffix, n.dir))
		}
	}
}

// checkAlive fails the test if a node has ended on its own.
func (r *run) checkAlive() {
	for _, n := range r.everyNode() {
		select {
		case <-n.exited:
			if n.process != nil {
				r.t.Fatalf("%s ended on its own: %v", n, n.process.ProcessState)
			}
		default:
		}
	}
}

var errUnused = errors.New("the store was not used")

// wipe gives a node an empty directory. Its journal files are small, so that they come and go.
func (r *run) wipe(n *node) {
	r.must(os.RemoveAll(n.dir))
	r.must(os.Mkdir(n.dir, 0o700))
	store, err := storage.Open(storage.Options{Dir: filepath.Join(n.dir, "broker"), JournalFileSize: 1 << 20}, storage.Settings{})
	r.must(err)
	store.Abandon(errUnused) // it has a manifest now, and is to get no checkpoint
	if err := store.Close(); !errors.Is(err, errUnused) {
		r.t.Fatal(err)
	}
}

// ask sends one command on a connection of its own. If no reply comes in time, it returns the zero Reply.
func (n *node) ask(patience time.Duration, args ...string) (reply brokertest.Reply) {
	if c, err := brokertest.Dial(n.address); err == nil {
		defer c.Close()
		reply, _ = within(patience, c, args)
	}
	return reply
}

func within(patience time.Duration, c *brokertest.Client, args []string) (brokertest.Reply, error) {
	defer time.AfterFunc(patience, func() { c.Close() }).Stop()
	return c.Do(args...)
}

func (n *node) info(section string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(n.ask(replyTime, "INFO", section).Text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields
}
