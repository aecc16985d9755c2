package conformance

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"example.org/broker/internal/brokertest"
)

func init() {
	workloadMakers["leases and delays"] = func() workload { return &leaseWorkload{closed: map[int]bool{}} }
}

// leaseWorkload pushes numbered jobs, some with a delay, to workers that finish, fail or forget them. So
// the kill also meets timers at work.
type leaseWorkload struct {
	available bool // the server has leases, which Redis does not
	pushes    progress
	finished  [2][]int     // the jobs whose QACK each worker saw succeed in this round
	closed    map[int]bool // those that earlier rounds found finished or dead
}

const (
	leasedKey = "leased"

	// finishJob notes a job as done in the same step as its QACK.
	finishJob = `
		if redis.call('QACK', KEYS[1], ARGV[1]) == 0 then return 0 end
		redis.call('RPUSH', KEYS[1] .. ':done', ARGV[2])
		return 1`

	// takeStock returns the jobs that wait, are done and are dead, all at one moment. It deletes the last two.
	takeStock = `
		local waiting, cursor = redis.call('LRANGE', KEYS[1], 0, -1), '0'
		repeat
			local page = redis.call('QPENDING', KEYS[1], 'CURSOR', cursor)
			for _, job in ipairs(page[2]) do waiting[#waiting + 1] = job[10] end
			cursor = page[1]
		until cursor == '0'
		local done, dead = KEYS[1] .. ':done', '{' .. KEYS[1] .. '}:dead'
		local stock = {waiting, redis.call('LRANGE', done, 0, -1), redis.call('LRANGE', dead, 0, -1)}
		redis.call('DEL', done, dead)
		return stock`
)

func (w *leaseWorkload) prepare(c *brokertest.Conn) {
	w.available = c.Do("POLICY", "SET", leasedKey, "MAX-DELIVERIES", "3", "BACKOFF", "2").Kind != brokertest.Error
	w.finished = [2][]int{}
}

func (w *leaseWorkload) workers() []worker {
	if !w.available {
		return nil
	}
	return []worker{w.produce, leaseAndSettle(&w.finished[0]), leaseAndSettle(&w.finished[1])}
}

func (w *leaseWorkload) produce(c *brokertest.Client) error {
	const backlog = 100
	if ready, err := call(c, "LLEN", leasedKey); err != nil || ready.Int() > backlog {
		time.Sleep(time.Millisecond)
		return err
	}
	pushes := w.pushes.batch(func(n int) [][]string { return [][]string{command("QPUSH", leasedKey, payload(n), "DELAY", n%3*n%40)} })
	return pipeline(c, pushes, func(int, reply) { w.pushes.acked++ })
}

func leaseAndSettle(finished *[]int) worker {
	return func(c *brokertest.Client) error {
		jobs, err := call(c, "QLEASE", 0, 50, 1, leasedKey, "COUNT", 4)
		for _, job := range jobs.Elems {
			receipt, element := job.Elems[1].Text, job.Elems[2].Text
			n, err := payloadNumber(element)
			var settled reply
			switch {
			case err != nil:
			case n%7 == 0:
				_, err = call(c, "QNACK", leasedKey, receipt)
			case n%5 != 0 || job.Elems[3].Int() > 1:
				settled, err = call(c, "EVAL", finishJob, 1, leasedKey, receipt, element)
			}
			if err != nil {
				return err
			}
			if settled.Int() == 1 {
				*finished = append(*finished, n)
			}
		}
		return err
	}
}

func (w *leaseWorkload) verify(c *brokertest.Conn) error {
	if !w.available {
		return nil
	}
	stock, err := call(c.Client, "EVAL", takeStock, 1, leasedKey)
	if err != nil {
		return err
	}
	var places [3][]int
	for i := range places {
		if places[i], err = payloadNumbers(stock.Elems[i].Strings()); err != nil {
			return err
		}
	}
	waiting, done, dead := places[0], places[1], places[2]
	slices.Sort(done)
	for _, n := range slices.Concat(w.finished[:]...) {
		if _, found := slices.BinarySearch(done, n); !found {
			return fmt.Errorf("job %d was acknowledged, but is not done", n)
		}
	}
	all := slices.AppendSeq(slices.Concat(waiting, done, dead), maps.Keys(w.closed))
	slices.Sort(all)
	for i, n := range all {
		if n != i {
			return fmt.Errorf("found job %d where %d belongs: one is lost, or in two places", n, i)
		}
	}
	for _, n := range slices.Concat(done, dead) {
		w.closed[n] = true
	}
	return w.pushes.settle(len(all))
}
