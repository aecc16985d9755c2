// Command goredis feeds and works a stream through go-redis's Sentinel client. Its roles are described in ../doc.go.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

var stream = os.Getenv("STREAM")

func main() {
	password := os.Getenv("PASSWORD")
	client := redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName:    "broker",
		SentinelAddrs: strings.Split(os.Getenv("SENTINELS"), ","),
		Password:      password, SentinelPassword: password,
	})
	step := map[string]func(context.Context, *redis.Client) error{"feed": feed, "work": work}[os.Args[1]]
	for {
		if err := step(context.Background(), client); err != nil {
			log.Print(err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func feed(ctx context.Context, client *redis.Client) error {
	job := time.Now().UnixMilli()
	err := client.XAdd(ctx, &redis.XAddArgs{Stream: stream, Values: []any{"job", job}}).Err()
	if err == nil {
		fmt.Println("accepted", job)
	}
	return err
}

// work also reads its own pending entries: those whose delivery was stored, but whose reply was lost.
func work(ctx context.Context, client *redis.Client) error {
	for _, from := range []string{"0", ">"} {
		read, err := client.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "workers", Consumer: "a", Streams: []string{stream, from}}).Result()
		if err != nil {
			return err
		}
		for _, entry := range read[0].Messages {
			fmt.Println("ran", entry.Values["job"])
			if err := client.XAck(ctx, stream, "workers", entry.ID).Err(); err != nil {
				return err
			}
		}
	}
	return nil
}
