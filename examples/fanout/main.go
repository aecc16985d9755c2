// Fanout publishes each event once, and every interested subscriber gets a copy.
//
// Two subscribers name a channel and one names a pattern. Nothing is stored: an
// event reaches only those who are subscribed when it is published.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/redis/go-redis/v9"
)

var events = []struct{ channel, order string }{
	{"example.orders.placed", "teapot"},
	{"example.orders.placed", "lamp"},
	{"example.orders.shipped", "teapot"},
}

func main() {
	addr := flag.String("addr", "127.0.0.1:6379", "the broker's address")
	flag.Parse()
	if err := run(context.Background(), redis.NewClient(&redis.Options{Addr: *addr})); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, client *redis.Client) error {
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	subscribers := []struct {
		name    string
		inbox   *redis.PubSub
		expects int
	}{
		{"billing", client.Subscribe(ctx, "example.orders.placed"), 2},
		{"mailer", client.Subscribe(ctx, "example.orders.shipped"), 1},
		{"audit", client.PSubscribe(ctx, "example.orders.*"), 3},
	}
	for _, s := range subscribers {
		defer s.inbox.Close()
		// Until the server confirms a subscription, it could miss an event.
		if _, err := s.inbox.Receive(ctx); err != nil {
			return err
		}
	}

	for _, e := range events {
		copies, err := client.Publish(ctx, e.channel, e.order).Result()
		if err != nil {
			return err
		}
		fmt.Printf("published %s on %s to %d subscribers\n", e.order, e.channel, copies)
	}

	for _, s := range subscribers {
		for range s.expects {
			message, err := s.inbox.ReceiveMessage(ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			fmt.Printf("%s got %s on %s\n", s.name, message.Payload, message.Channel)
		}
	}
	return nil
}
