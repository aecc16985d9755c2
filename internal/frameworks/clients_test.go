package frameworks

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"example.org/broker/internal/brokertest"
)

const incrementBy = "return redis.call('INCRBY', KEYS[1], ARGV[1])"

func TestClients(t *testing.T) {
	t.Parallel()
	for name, client := range map[string]program{
		"Socket.IO":  node("socketio"),
		"ioredis":    node("ioredis"),
		"node-redis": node("node-redis"),
		"redis-py":   python("redis_client"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := brokertest.Start(t)
			tour := client.start(t, server, "tour")
			tour.await("crash", 1)
			crash(t, server)
			_, err := fmt.Fprintln(tour.input)
			must(t, err)
			tour.wait()
		})
	}
}

func TestGoRedis(t *testing.T) {
	t.Parallel()
	server, ctx := brokertest.Start(t), t.Context()
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()

	_, err := client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.HSet(ctx, "user", "name", "Ada")
		tx.ZAdd(ctx, "scores", redis.Z{Score: 1.5, Member: "Ada"})
		tx.RPush(ctx, "jobs", "a", "b")
		return nil
	})
	must(t, err)
	expect(t, []redis.Z{{Score: 1.5, Member: "Ada"}})(client.ZRangeWithScores(ctx, "scores", 0, -1).Result())
	expect(t, []string{"jobs", "a"})(client.BLPop(ctx, 0, "jobs").Result())

	script := redis.NewScript(incrementBy)
	expect(t, 2)(script.Run(ctx, client, []string{"count"}, 2).Int())

	err = client.Watch(ctx, func(tx *redis.Tx) error {
		must(t, client.Incr(ctx, "count").Err())
		_, err := tx.TxPipelined(ctx, func(tx redis.Pipeliner) error { return tx.Del(ctx, "count").Err() })
		return err
	}, "count")
	if !errors.Is(err, redis.TxFailedErr) {
		t.Fatalf("a transaction whose watched key changed gave %v", err)
	}

	news := client.Subscribe(ctx, "news")
	expect[any](t, &redis.Subscription{Kind: "subscribe", Channel: "news", Count: 1})(news.Receive(ctx))
	expect(t, int64(1))(client.Publish(ctx, "news", "hello").Result())
	expect(t, &redis.Message{Channel: "news", Payload: "hello"})(news.ReceiveMessage(ctx))
	must(t, news.Close())

	must(t, client.XGroupCreateMkStream(ctx, "events", "mailers", "$").Err())
	id, err := client.XAdd(ctx, &redis.XAddArgs{Stream: "events", Values: []string{"to", "Ada"}}).Result()
	must(t, err)
	events := []redis.XStream{{Stream: "events", Messages: []redis.XMessage{{ID: id, Values: map[string]any{"to": "Ada"}}}}}
	readFrom := func(id string) ([]redis.XStream, error) {
		return client.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "mailers", Consumer: "a", Streams: []string{"events", id}}).Result()
	}
	expect(t, events)(readFrom(">"))

	crash(t, server)
	expect(t, map[string]string{"name": "Ada"})(client.HGetAll(ctx, "user").Result())
	expect(t, []string{"b"})(client.LRange(ctx, "jobs", 0, -1).Result())
	expect(t, 5)(script.Run(ctx, client, []string{"count"}, 2).Int())
	expect(t, events)(readFrom("0"))
	expect(t, int64(1))(client.XAck(ctx, "events", "mailers", id).Result())
}

func TestRueidis(t *testing.T) {
	t.Parallel()
	server, ctx := brokertest.Start(t), t.Context()
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{server.Addr}})
	must(t, err)
	defer client.Close()

	for _, result := range client.DoMulti(ctx,
		client.B().Set().Key("colour").Value("red").Build(),
		client.B().Hset().Key("user").FieldValue().FieldValue("name", "Ada").Build(),
	) {
		must(t, result.Error())
	}
	expect(t, map[string]string{"name": "Ada"})(client.Do(ctx, client.B().Hgetall().Key("user").Build()).AsStrMap())
	script := rueidis.NewLuaScript(incrementBy)
	expect(t, int64(2))(script.Exec(ctx, client, []string{"count"}, []string{"2"}).AsInt64())

	// An entry outlives the test, so only an invalidation or a lost connection makes the client ask again.
	colour := func() rueidis.RedisResult {
		return client.DoCache(ctx, client.B().Get().Key("colour").Cache(), time.Hour)
	}
	awaitColour := func(want string) {
		t.Helper()
		must(t, brokertest.Poll(func() (bool, error) {
			result := colour()
			got, _ := result.ToString() // "" for a missing key
			return got == want && result.IsCacheHit(), nil
		}))
	}
	awaitColour("red")
	server.Dial().Expect("+OK", "SET", "colour", "green")
	awaitColour("green")
	server.Dial().Expect("+OK", "EVAL", "return redis.call('SET', KEYS[1], 'blue')", "1", "colour")
	awaitColour("blue")

	crash(t, server)
	expect(t, "blue")(client.Do(ctx, client.B().Get().Key("colour").Build()).ToString())
	server.Dial().Expect("6", "APPEND", "colour", "st")
	awaitColour("bluest")
	expect(t, "2")(client.Do(ctx, client.B().Get().Key("count").Build()).ToString())
	server.Dial().Expect("+OK", "FLUSHALL")
	awaitColour("")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect returns a function that checks both results of a call.
func expect[T any](t *testing.T, want T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and error %v, want %+v", got, err, want)
		}
	}
}
