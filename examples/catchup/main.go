// Catchup keeps published messages and expiry events for a subscriber that is
// away, and bounds what is kept.
//
// With CAPTURE, a message whose PUBLISH succeeded is in the stream. MAX-LEN
// refuses a publisher rather than drop a message, and MAX-AGE trims only what
// the group has acknowledged.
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
	channels = "example.catchup.*"
	expiries = "__keyevent@0__:expired"
	stream   = "example:catchup:log"
	session  = "example:catchup:session"
	group    = "audit"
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
		pipe.Del(ctx, stream)
		pipe.Do(ctx, "POLICY", "SET", channels, "CAPTURE", stream)
		pipe.Do(ctx, "POLICY", "SET", stream, "MAX-LEN", 2, "MAX-AGE", 1, "MAX-BYTES", 1<<20)
		return pipe.XGroupCreateMkStream(ctx, stream, group, "$").Err()
	}); err != nil {
		return err
	}
	for _, order := range []string{"teapot", "lamp", "sofa"} {
		switch heard, err := client.Publish(ctx, "example.catchup.orders", order).Result(); {
		case redis.HasErrorPrefix(err, "FULL"):
			fmt.Println(order, "was refused: the stream is full")
		case err != nil:
			return err
		default:
			fmt.Printf("published %s to %d subscribers\n", order, heard)
		}
	}

	if _, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Do(ctx, "POLICY", "SET", expiries, "CAPTURE", stream)
		return pipe.Set(ctx, session, "ann", 10*time.Millisecond).Err()
	}); err != nil {
		return err
	}
	if err := catchUp(ctx, client); err != nil {
		return err
	}
	_, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, pattern := range []string{channels, expiries, stream} {
			pipe.Do(ctx, "POLICY", "DEL", pattern)
		}
		return pipe.Del(ctx, stream).Err()
	})
	return err
}

// catchUp reads what it has missed, up to the session's expiry.
func catchUp(ctx context.Context, client *redis.Client) error {
	for {
		streams, err := client.XReadGroup(ctx, &redis.XReadGroupArgs{
			Streams: []string{stream, ">"}, Group: group, Consumer: "latecomer", Count: 1,
		}).Result()
		if err != nil {
			return err
		}
		entry := streams[0].Messages[0]
		fmt.Printf("caught up on %s from %s\n", entry.Values["message"], entry.Values["channel"])
		if err := client.XAck(ctx, stream, group, entry.ID).Err(); err != nil || entry.Values["message"] == session {
			return err
		}
	}
}
