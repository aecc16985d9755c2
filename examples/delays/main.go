// Delays schedules jobs for later, for a worker that knows only BRPOP.
//
// A delayed job is stored at once, and never comes out before its time. A token makes it safe to push a job
// again when the first reply was lost.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"
)

const queue = "example:delays:reminders"

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the broker's address")
	flag.Parse()
	if err := run(context.Background(), redis.NewClient(&redis.Options{Addr: *addr})); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, client *redis.Client) error {
	defer client.Close()
	var cart, repeated *redis.Cmd
	_, err := client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Del(ctx, queue)
		cart = tx.Do(ctx, "QPUSH", queue, "your cart is waiting", "AT", time.Now().Add(time.Hour).UnixMilli())
		tx.Do(ctx, "QPUSH", queue, "how was it?", "DELAY", 200)
		tx.Do(ctx, "QPUSH", queue, "it has shipped", "DELAY", 100, "UNIQUE", "order-7", 60_000)
		repeated = tx.Do(ctx, "QPUSH", queue, "it has shipped", "DELAY", 100, "UNIQUE", "order-7", 60_000)
		return nil
	})
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	fmt.Printf("the second push for order 7 was refused: %t\n", errors.Is(repeated.Err(), redis.Nil))

	withdrawn, err := client.Do(ctx, "QCANCEL", queue, cart.Val()).Bool()
	if err != nil {
		return err
	}
	fmt.Printf("the reminder about the cart was withdrawn: %t\n", withdrawn)

	for range 2 {
		popped, err := client.BRPop(ctx, 0, queue).Result()
		if err != nil {
			return err
		}
		fmt.Printf("due: %s\n", popped[1])
	}
	return client.Del(ctx, queue).Err()
}
