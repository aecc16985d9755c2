// Retries has the broker redeliver, back off and dead-letter for a worker that
// knows only XREADGROUP and XACK.
//
// Each entry is delivered until it is acknowledged, at most MAX-DELIVERIES
// times, and is then in the dead-letter stream until QREDRIVE sends it back.
// One entry here comes by XDELAY, and one fails until its cause is repaired.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	stream = "example:retries:mail"
	dead   = "{" + stream + "}:dead" // the default, which POLICY GET names
	group  = "senders"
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
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()

	if _, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Del(ctx, stream, dead)
		// ACK-WAIT must be longer than any job takes. An operator would set this once, for a pattern.
		pipe.Do(ctx, "POLICY", "SET", stream, "ACK-WAIT", 100, "BACKOFF", 20, "MAX-BACKOFF", 1000, "MAX-DELIVERIES", 3, "CONSUMER-IDLE", 60_000)
		pipe.XGroupCreateMkStream(ctx, stream, group, "$")
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: stream, Values: []any{"mail", "invoice"}})
		return nil
	}); err != nil {
		return err
	}
	for range 3 {
		if err := work(ctx, client, false); err != nil {
			return err
		}
	}

	letters, err := client.XRead(ctx, &redis.XReadArgs{Streams: []string{dead, "0"}}).Result()
	if err != nil {
		return err
	}
	letter := letters[0].Messages[0].Values
	fmt.Printf("%s is a dead letter after %s deliveries to %s\n", letter["mail"], letter["dead:deliveries"], letter["dead:group"])

	for _, command := range [][]any{{"QREDRIVE", stream}, {"XDELAY", stream, "DELAY", 100, "mail", "reminder"}} {
		if err := client.Do(ctx, command...).Err(); err != nil {
			return err
		}
		fmt.Println("called", command[0])
		if err := work(ctx, client, true); err != nil {
			return err
		}
	}
	if err := client.Do(ctx, "POLICY", "DEL", stream).Err(); err != nil {
		return err
	}
	return client.Del(ctx, stream, dead).Err()
}

// work waits for one entry. To fail, it need only not acknowledge it.
func work(ctx context.Context, client *redis.Client, succeeds bool) error {
	streams, err := client.XReadGroup(ctx, &redis.XReadGroupArgs{
		Streams: []string{stream, ">"}, Group: group, Consumer: "worker", Count: 1,
	}).Result()
	if err != nil {
		return err
	}
	entry := streams[0].Messages[0]
	if !succeeds {
		fmt.Println("failed on", entry.Values["mail"])
		return nil
	}
	fmt.Println("delivered", entry.Values["mail"])
	return client.XAck(ctx, stream, group, entry.ID).Err()
}
