package faults

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// workload makes random commands on a few keys of every type. Each value that it writes is unique.
type workload struct {
	random *rand.Rand
	now    int64
	// written has every value that some key ever held.
	written map[string]bool
	// longest is the length at which lists and streams are trimmed.
	longest int
}

func newWorkload(random *rand.Rand, longest int) *workload {
	return &workload{random: random, now: epoch, written: map[string]bool{}, longest: longest}
}

const valuePrefix = "value-"

func (w *workload) sized(size int) string {
	v := fmt.Sprintf("%s%d%s", valuePrefix, len(w.written), filler(size))
	w.written[v] = true
	return v
}

func (w *workload) value() string {
	if w.random.IntN(100) == 0 {
		return w.sized(40_000) // larger than a segment, and than a file of the journal
	}
	return w.sized(w.random.IntN(1 + w.random.IntN(2000)))
}

func (w *workload) key(kind string) string { return kind + strconv.Itoa(w.random.IntN(2)) }

// transaction runs some commands that end up in one batch, and then the timers.
func (w *workload) transaction(n *node) error {
	w.now += w.random.Int64N(3) * w.random.Int64N(20)
	n.Keyspace.Now = w.now
	for range 1 + w.random.IntN(6) {
		if err := w.step(n); err != nil {
			return err
		}
	}
	n.Keyspace.ExpireSome()
	return nil
}

func (w *workload) step(n *node) (err error) {
	do := func(args ...any) (reply []string) {
		if err == nil {
			reply, err = n.do(args...)
		}
		return reply
	}
	random := w.random
	list, stream, member := w.key("list"), w.key("stream"), random.IntN(40)
	consumer := w.key("consumer")
	switch random.IntN(26) {
	case 0, 1, 2, 3:
		do("LPUSH", list, w.value(), w.value(), w.value())
		do("LTRIM", list, 0, w.longest)
	case 4:
		do("RPOP", list)
	case 5:
		do("LMOVE", list, w.key("list"), "RIGHT", "LEFT")
	case 6:
		do("QPUSH", list, w.value(), "DELAY", random.IntN(2000), "UNIQUE", member, 500)
	case 7:
		do("POLICY", "SET", "list*", "MAX-DELIVERIES", 1+random.IntN(3))
		do("QLEASE", 0, 1+random.IntN(500), 1, list, "COUNT", 2)
		do("LTRIM", "{"+list+"}:dead", 0, w.longest)
	case 8, 9, 10, 11:
		do("XGROUP", "CREATE", stream, "g", 0, "MKSTREAM")
		do("XADD", stream, "MAXLEN", w.longest, "*", "field", w.value())
	case 12:
		do("XREADGROUP", "GROUP", "g", consumer, "COUNT", 3, "STREAMS", stream, ">")
	case 13:
		if oldest := do("XPENDING", stream, "g", "-", "+", 1); len(oldest) > 1 {
			do("XACK", stream, "g", oldest[0])
		}
	case 14:
		do("XAUTOCLAIM", stream, "g", consumer, 50, 0, "COUNT", 2)
	case 15:
		do("XDELAY", stream, "DELAY", random.IntN(2000), "field", w.value())
	case 16:
		do("SET", w.key("string"), w.value(), "PX", 1+random.IntN(5000))
	case 17:
		amount := random.IntN(1_000_000)
		for _, balance := range append(do("DECRBY", "account0", amount), do("INCRBY", "account1", amount)...) {
			w.written[balance] = true
		}
	case 18:
		do("HSET", w.key("hash"), member, w.value())
	case 19:
		do("HDEL", w.key("hash"), member, member+1)
	case 20:
		do("SADD", w.key("set"), w.sized(10), w.sized(10))
	case 21:
		do("SPOP", w.key("set"))
	case 22:
		do("ZADD", w.key("zset"), member, w.sized(100))
	case 23:
		do("ZPOPMIN", w.key("zset"))
	case 24:
		do("COPY", w.key("hash"), w.key("hash"), "REPLACE")
	case 25:
		if random.IntN(4) == 0 {
			do("RENAME", list, w.key("list"))
		}
	}
	return err
}
