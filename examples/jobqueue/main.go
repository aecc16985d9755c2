// Jobqueue shares jobs among workers through a list.
//
// A worker takes a job with BLMOVE, which keeps it on a list of the worker's own
// until it is done. Had the worker crashed, the job would still be there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	queue   = "example:jobqueue:jobs"
	jobs    = 100
	workers = 4
)

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the broker's address")
	flag.Parse()
	if err := run(context.Background(), redis.NewClient(&redis.Options{Addr: *addr})); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, client *redis.Client) error {
	defer client.Close()
	if err := client.Del(ctx, queue).Err(); err != nil {
		return err
	}
	for n := 1; n <= jobs; n++ {
		if err := client.LPush(ctx, queue, n).Err(); err != nil {
			return err
		}
	}
	fmt.Printf("queued %d numbers to square\n", jobs)

	var (
		wg      sync.WaitGroup
		squares = make([][]int, workers)
		errs    = make([]error, workers)
	)
	for i := range workers {
		wg.Go(func() { squares[i], errs[i] = work(ctx, client, i) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}

	done, sum := 0, 0
	for _, square := range slices.Concat(squares...) {
		done++
		sum += square
	}
	fmt.Printf("%d workers finished %d jobs; the squares add up to %d\n", workers, done, sum)
	if done != jobs {
		return fmt.Errorf("want %d jobs finished", jobs)
	}
	return nil
}

// work does jobs until the queue has been empty for a second.
func work(ctx context.Context, client *redis.Client, id int) (squares []int, err error) {
	inProgress := fmt.Sprintf("example:jobqueue:worker-%d", id)
	for {
		n, err := client.BLMove(ctx, queue, inProgress, "RIGHT", "LEFT", time.Second).Int()
		if errors.Is(err, redis.Nil) {
			return squares, nil
		}
		if err != nil {
			return nil, err
		}
		squares = append(squares, n*n)
		if err := client.LRem(ctx, inProgress, 1, n).Err(); err != nil {
			return nil, err
		}
	}
}
