package conformance

import (
	"fmt"
	"slices"
	"time"

	"example.org/broker/internal/brokertest"
)

// queueWorkload pushes numbered jobs on a list, while two clients pop them and one moves them to another list.
type queueWorkload struct {
	key     string
	backlog int // the producer pauses while more jobs than this wait

	first  int // the oldest job that was in the queue when the round began
	pushes progress
	popped [2][]int // the jobs that each consumer was given in this round
	moved  []int
}

func (w *queueWorkload) movedKey() string { return w.key + ":moved" }

func (w *queueWorkload) prepare(c *brokertest.Conn) {
	c.Expect("0..1", "DEL", w.movedKey())
	w.popped, w.moved = [2][]int{}, nil
}

func (w *queueWorkload) workers() []worker {
	return []worker{
		w.produce,
		consume(&w.popped[0], "BRPOP", w.key, 0),
		consume(&w.popped[1], "BRPOP", w.key+":empty", w.key, 0),
		consume(&w.moved, "BLMOVE", w.key, w.movedKey(), "RIGHT", "RIGHT", 0),
	}
}

func (w *queueWorkload) produce(c *brokertest.Client) error {
	for {
		length, err := call(c, "LLEN", w.key)
		if err != nil {
			return err
		}
		if int(length.Int()) <= w.backlog {
			break
		}
		time.Sleep(time.Millisecond)
	}
	pushes := w.pushes.batch(func(n int) [][]string { return [][]string{command("LPUSH", w.key, payload(n))} })
	return pipeline(c, pushes, func(int, reply) { w.pushes.acked++ })
}

// consume returns a worker that takes one job with the command, and notes it in taken.
func consume(taken *[]int, parts ...any) worker {
	return func(c *brokertest.Client) error {
		job, err := call(c, parts...)
		if err != nil {
			return err
		}
		if len(job.Elems) == 2 {
			job = job.Elems[1]
		}
		n, err := payloadNumber(job.Text)
		if err != nil {
			return err
		}
		if len(*taken) > 0 && n <= (*taken)[len(*taken)-1] {
			return fmt.Errorf("job %d came after job %d", n, (*taken)[len(*taken)-1])
		}
		*taken = append(*taken, n)
		return nil
	}
}

func (w *queueWorkload) verify(c *brokertest.Conn) error {
	moved, err := payloadNumbers(c.Do("LRANGE", w.movedKey(), "0", "-1").Strings())
	if err != nil {
		return err
	}
	if unanswered := len(moved) - len(w.moved); unanswered < 0 || unanswered > 1 || !slices.Equal(moved[:len(w.moved)], w.moved) {
		return fmt.Errorf("the %d jobs in %s are not the %d whose move was answered", len(moved), w.movedKey(), len(w.moved))
	}
	taken := slices.Concat(moved, w.popped[0], w.popped[1])
	slices.Sort(taken)

	waiting := c.Do("LRANGE", w.key, "0", "-1").Strings()
	slices.Reverse(waiting)
	end, err := w.end(waiting, taken)
	if err != nil {
		return err
	}
	if err := checkRun(waiting, end); err != nil {
		return err
	}
	if err := w.checkTaken(taken, end-len(waiting)); err != nil {
		return err
	}
	w.first = end - len(waiting)
	return w.pushes.settle(end)
}

// end returns how many pushes the server is known to have run.
func (w *queueWorkload) end(waiting []string, taken []int) (int, error) {
	if len(waiting) > 0 {
		newest, err := payloadNumber(waiting[len(waiting)-1])
		return newest + 1, err
	}
	if len(taken) > 0 {
		return max(w.pushes.acked, taken[len(taken)-1]+1), nil
	}
	return w.pushes.acked, nil
}

// checkTaken checks that the jobs before the oldest one waiting were each taken once, and no other job was.
func (w *queueWorkload) checkTaken(taken []int, oldest int) error {
	for i, n := range taken {
		if n < w.first || i > 0 && n == taken[i-1] {
			return fmt.Errorf("job %d was handed out twice", n)
		}
		if n >= oldest {
			return fmt.Errorf("job %d was taken, but the queue is back at job %d", n, oldest)
		}
	}
	// A plain pop is at most once: each consumer may lose the one job whose reply the kill cut off.
	if lost := oldest - w.first - len(taken); lost < 0 || lost > len(w.popped) {
		return fmt.Errorf("%d jobs were taken, but the queue went from job %d to job %d", len(taken), w.first, oldest)
	}
	return nil
}
