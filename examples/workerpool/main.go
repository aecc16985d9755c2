// Workerpool shares a stream among a consumer group, and loses no task when a
// worker dies.
//
// An entry stays pending from XREADGROUP until XACK. One worker here reads some
// entries and never acknowledges them; the others claim them with XAUTOCLAIM.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	stream  = "example:workerpool:tasks"
	group   = "pool"
	tasks   = 20
	workers = 3
	batch   = 4

	// patience is how long an entry may stay pending before its worker is
	// presumed dead. It must be longer than any batch takes.
	patience = time.Second
)

type pool struct {
	client   *redis.Client
	finished atomic.Int64
}

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the broker's address")
	flag.Parse()
	p := pool{client: redis.NewClient(&redis.Options{Addr: *addr})}
	if err := p.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (p *pool) run(ctx context.Context) error {
	defer p.client.Close()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()

	if err := p.addTasks(ctx); err != nil {
		return err
	}
	fmt.Printf("added %d tasks\n", tasks)

	abandoned, err := p.read(ctx, "doomed")
	if err != nil {
		return err
	}
	fmt.Printf("a worker took %d tasks and died\n", len(abandoned))

	var wg sync.WaitGroup
	errs := make([]error, workers)
	for i := range workers {
		wg.Go(func() { errs[i] = p.work(ctx, fmt.Sprintf("worker-%d", i)) })
	}
	wg.Wait()
	if err := errors.Join(errs...); err != nil {
		return err
	}

	pending, err := p.client.XPending(ctx, stream, group).Result()
	if err != nil {
		return err
	}
	fmt.Printf("%d workers finished %d tasks, those too; %d are pending\n", workers, p.finished.Load(), pending.Count)
	return p.client.Del(ctx, stream).Err()
}

func (p *pool) addTasks(ctx context.Context) error {
	_, err := p.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Del(ctx, stream)
		pipe.XGroupCreateMkStream(ctx, stream, group, "$")
		for n := range tasks {
			pipe.XAdd(ctx, &redis.XAddArgs{Stream: stream, Values: []any{"resize", fmt.Sprintf("photo-%d.jpg", n)}})
		}
		return nil
	})
	return err
}

// work does abandoned tasks first and new ones otherwise, until all are finished.
func (p *pool) work(ctx context.Context, name string) error {
	for p.finished.Load() < tasks {
		entries, err := p.claim(ctx, name)
		if err == nil && len(entries) == 0 {
			entries, err = p.read(ctx, name)
		}
		if err != nil {
			return err
		}
		for _, entry := range entries {
			// The real work on entry.Values goes here, before the acknowledgement.
			acked, err := p.client.XAck(ctx, stream, group, entry.ID).Result()
			if err != nil {
				return err
			}
			p.finished.Add(acked)
		}
	}
	return nil
}

// read waits briefly for entries that no worker has seen.
func (p *pool) read(ctx context.Context, name string) ([]redis.XMessage, error) {
	streams, err := p.client.XReadGroup(ctx, &redis.XReadGroupArgs{
		Streams: []string{stream, ">"}, Group: group, Consumer: name, Count: batch, Block: 100 * time.Millisecond,
	}).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return streams[0].Messages, nil
}

// claim takes over entries that have been pending for too long. A pool with a
// long pending list would pass the returned cursor as the next call's Start.
func (p *pool) claim(ctx context.Context, name string) ([]redis.XMessage, error) {
	entries, _, err := p.client.XAutoClaim(ctx, &redis.XAutoClaimArgs{
		Stream: stream, Group: group, Consumer: name, MinIdle: patience, Start: "0", Count: batch,
	}).Result()
	return entries, err
}
