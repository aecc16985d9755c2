// Deadletters has a policy retry a failing job, give up on it, and hold producers back.
//
// The worker only says that a job failed. The policy decides when it comes again, and when it moves to the
// dead-letter key, where it stays until somebody sends it back.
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
	queue  = "example:deadletters:webhooks"
	failed = "example:deadletters:failed"

	maxDeliveries = 3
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
		tx.Do(ctx, "POLICY", "SET", queue, "BACKOFF", 20, "MAX-DELIVERIES", maxDeliveries, "DEAD-LETTER", failed, "MAX-LEN", 1)
		tx.Del(ctx, queue, failed)
		tx.LPush(ctx, queue, "order placed")
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Println("one more push:", client.LPush(ctx, queue, "order paid").Err())

	for range maxDeliveries {
		if err := work(ctx, client, "QNACK"); err != nil {
			return err
		}
	}
	letters, err := client.LRange(ctx, failed, 0, -1).Result()
	if err != nil {
		return err
	}
	fmt.Printf("dead letters: %q\n", letters)

	sent, err := client.Do(ctx, "QREDRIVE", queue).Int()
	if err != nil {
		return err
	}
	fmt.Printf("the fault is mended, and %d went back\n", sent)
	if err := work(ctx, client, "QACK"); err != nil {
		return err
	}
	return client.Do(ctx, "POLICY", "DEL", queue).Err()
}

// work waits for a job, and answers with QACK or QNACK.
func work(ctx context.Context, client *redis.Client, answer string) error {
	for {
		jobs, err := client.Do(ctx, "QLEASE", 1, 30_000, 1, queue).Slice()
		if errors.Is(err, redis.Nil) {
			continue
		}
		if err != nil {
			return err
		}
		job := jobs[0].([]any)
		receipt, element, deliveries := job[1], job[2], job[3]
		fmt.Printf("delivery %d of %q: %s\n", deliveries, element, answer)
		return client.Do(ctx, answer, queue, receipt).Err()
	}
}
