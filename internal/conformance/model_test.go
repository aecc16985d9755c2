package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tidwall/redcon"

	"example.org/broker/internal/brokertest"
	cmd "example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/storage"
)

// deliveryModel knows where each job of one kind of queue must be.
type deliveryModel interface {
	// act does one thing that a producer, a worker or an operator might. Workers die by being forgotten.
	act(*world)
	// passTime follows each move of the clock, after the broker's timers have done all that is due.
	passTime(*world)
	// check compares the broker with the model, and returns all that it read.
	check(*world) []reply
	// finish has workers settle what is left, after which every job must be accounted for.
	finish(*world)
}

// deliveryModels has the models by name. Each adds itself in an init function.
var deliveryModels = map[string]func(*world) deliveryModel{}

// TestDeliveryModel finds every job acknowledged, waiting or dead-lettered, and exactly one of the three,
// while workers die and the broker restarts. MODEL_SEEDS=1-200 makes it a long run.
func TestDeliveryModel(t *testing.T) {
	t.Parallel()
	first, last := brokertest.EnvRange(t, "MODEL_SEEDS", "1-3")
	for name, newModel := range deliveryModels {
		for seed := first; seed <= last; seed++ {
			t.Run(fmt.Sprintf("%s/seed=%d", name, seed), func(t *testing.T) {
				w := newWorld(t, seed)
				w.play(newModel(w), brokertest.EnvInt(t, "MODEL_STEPS", 4000))
			})
		}
	}
}

// world is the broker's engine on a real directory, with a clock that moves only when it is told to. So a
// seed always has the same history, and a model can be exact to the millisecond.
type world struct {
	*testing.T
	*rand.Rand
	now int64

	dir      string
	settings config.Config
	engine   *engine.Engine
	commands *cmd.Table[*keyspace.Call]
}

func newWorld(t *testing.T, seed int) *world {
	w := &world{
		T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), now: 1_800_000_000_000,
		dir: t.TempDir(), settings: config.Default(), commands: cmd.NewTable(engine.Families...),
	}
	if w.settings.AppendFsync = config.FsyncNever; seed%2 == 0 {
		w.settings.CacheSize = 0
	}
	w.open()
	t.Cleanup(func() { _ = w.engine.Store.Close() })
	return w
}

func (w *world) open() {
	var err error
	w.engine, err = engine.Open(storage.Options{Dir: w.dir, JournalFileSize: 1 << 20}, &w.settings, engine.Unobserved{})
	must(w.T, err)
	w.engine.Keyspace.Now = w.now
}

func (w *world) play(m deliveryModel, steps int) {
	for step := range steps {
		switch roll := w.IntN(1000); {
		case roll < 150:
			w.wait(m, w.Int64N(20))
		case roll < 160:
			w.engine.Store.RequestCheckpoint()
		case roll < 190:
			m.check(w)
		case roll < 192 || step == steps/2:
			before := m.check(w)
			w.restart()
			if after := m.check(w); fmt.Sprint(before) != fmt.Sprint(after) {
				w.Fatalf("a restart changed\n%.2000s\nto\n%.2000s", before, after)
			}
		default:
			m.act(w)
		}
		// Checkpoints advance so seldom that changes overtake them.
		if w.engine.Store.Commit(); w.IntN(5) == 0 {
			w.engine.Store.Work(0)
		}
	}
	m.finish(w)
}

// wait moves the clock, and lets the timers catch up.
func (w *world) wait(m deliveryModel, milliseconds int64) {
	w.now += milliseconds
	ks := w.engine.Keyspace
	for ks.Now = w.now; ks.NextExpiry() != 0 && ks.NextExpiry() <= w.now; {
		ks.ExpireSome()
	}
	m.passTime(w)
}

// restart is a clean stop, which leaves a checkpoint, or a crash, which leaves the journal to be replayed.
func (w *world) restart() {
	store := w.engine.Store
	if w.IntN(3) == 0 {
		must(w.T, store.Close())
	} else {
		crash := errors.New("crash")
		store.Flush()
		if store.Abandon(crash); !errors.Is(store.Close(), crash) {
			w.Fatal(store.Err())
		}
	}
	w.open()
}

// try runs a command. An error is a reply like any other.
func (w *world) try(parts ...any) reply {
	call := keyspace.Call{Reply: &resp.Writer{}, DB: w.engine.Keyspace.DB(0)}
	for _, word := range command(parts...) {
		call.Args = append(call.Args, []byte(word))
	}
	entry, err := w.commands.Resolve(call.Args)
	if err == nil {
		err = call.Run(entry.Run)
	}
	if err != nil {
		return reply{Kind: brokertest.Error, Text: err.Error()}
	}
	_, parsed := redcon.ReadNextRESP(call.Reply.Drain(nil))
	return replyOf(parsed)
}

func (w *world) do(parts ...any) reply {
	w.Helper()
	r := w.try(parts...)
	if r.Kind == brokertest.Error {
		w.Fatalf("%.200s: %s", brokertest.FormatCommand(command(parts...)), r)
	}
	return r
}

// expect runs a command that must answer a number.
func (w *world) expect(want int, parts ...any) {
	if w.Helper(); w.do(parts...).Int() != int64(want) {
		w.Fatalf("%.200s did not answer %d", brokertest.FormatCommand(command(parts...)), want)
	}
}

func replyOf(parsed redcon.RESP) reply {
	r := reply{Kind: brokertest.Kind(parsed.Type)}
	switch {
	case parsed.Type == redcon.Array && parsed.Count < 0:
		r.Kind = brokertest.NullArray
	case parsed.Type == redcon.Array:
		parsed.ForEach(func(elem redcon.RESP) bool {
			r.Elems = append(r.Elems, replyOf(elem))
			return true
		})
	case parsed.Data == nil:
		r.Kind = brokertest.NullBulk
	default:
		r.Text = string(parsed.Data)
	}
	return r
}
