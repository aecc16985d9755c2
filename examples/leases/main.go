// Leases has jobs survive the worker that took them.
//
// A job that QLEASE hands out stays stored until its QACK. If the lease ends first, the job goes to the
// next worker. So each job is done at least once, and the producer needs nothing but LPUSH.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"
)

const (
	urgent = "example:leases:urgent"
	normal = "example:leases:normal"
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
	_, err := client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Del(ctx, urgent, normal)
		tx.LPush(ctx, normal, "newsletter")
		tx.LPush(ctx, urgent, "password reset")
		return nil
	})
	if err != nil {
		return err
	}

	lost, err := lease(ctx, client, 100)
	if err != nil {
		return err
	}
	fmt.Printf("a worker took %q and hung\n", lost.element)

	for range 2 {
		j, err := lease(ctx, client, 30_000)
		if err != nil {
			return err
		}
		// Work that takes long renews its lease as it goes. An answer of 0 means that it is too late.
		if renewed, err := client.Do(ctx, "QEXTEND", j.key, j.receipt, 30_000).Bool(); !renewed {
			return errors.Join(err, errors.New("the lease is over"))
		}
		if err := client.Do(ctx, "QACK", j.key, j.receipt).Err(); err != nil {
			return err
		}
		if j.element == lost.element {
			fmt.Printf("another finished %q on delivery %d\n", j.element, j.deliveries)
		}
	}

	settled, err := client.Do(ctx, "QACK", lost.key, lost.receipt).Int()
	fmt.Printf("the first worker's late QACK settled %d jobs\n", settled)
	return err
}

type job struct {
	key, receipt, element string
	deliveries            int64
}

// lease waits for a job, and prefers an urgent one. It waits less long than the client does for a reply.
func lease(ctx context.Context, client *redis.Client, milliseconds int) (job, error) {
	for {
		jobs, err := client.Do(ctx, "QLEASE", 1, milliseconds, 2, urgent, normal).Slice()
		if errors.Is(err, redis.Nil) {
			continue
		}
		if err != nil {
			return job{}, err
		}
		fields := jobs[0].([]any)
		return job{fields[0].(string), fields[1].(string), fields[2].(string), fields[3].(int64)}, nil
	}
}
