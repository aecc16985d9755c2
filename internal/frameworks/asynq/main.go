// Command asynq plays the roles that package frameworks describes, with asynq.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/hibiken/asynq"
)

const queue = "default"

var (
	server    = must(asynq.ParseRedisURI(os.Getenv("REDIS_URL")))
	client    = asynq.NewClient(server)
	inspector = asynq.NewInspector(server)
)

func main() {
	log.SetFlags(log.Lshortfile)
	switch role := os.Args[1]; role {
	case "work":
		work()
	case "tour":
		tour()
	case "produce":
		produce(must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3])))
	case "audit":
		audit()
	default:
		log.Fatalf("unknown role %q", role)
	}
}

func work() {
	mux := asynq.NewServeMux()
	mux.HandleFunc("shout", func(_ context.Context, task *asynq.Task) error {
		_, err := task.ResultWriter().Write(bytes.ToUpper(task.Payload()))
		return err
	})
	mux.HandleFunc("flaky", func(ctx context.Context, _ *asynq.Task) error {
		if retries, _ := asynq.GetRetryCount(ctx); retries == 0 {
			return errors.New("not yet")
		}
		return nil
	})
	mux.HandleFunc("numbered", func(_ context.Context, task *asynq.Task) error {
		fmt.Printf("ran %s\n", task.Payload())
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	// By default a retry waits for up to 45 seconds.
	soon := func(int, error, *asynq.Task) time.Duration { return time.Second }
	log.Fatal(asynq.NewServer(server, asynq.Config{RetryDelayFunc: soon}).Run(mux))
}

func tour() {
	keep := asynq.Retention(time.Hour)
	due := time.Now().Add(2 * time.Second).Truncate(time.Second)
	plain := enqueue("shout", "hello", keep)
	delayed := enqueue("shout", "later", keep, asynq.ProcessAt(due))
	retried := enqueue("flaky", "", keep)
	doomed := enqueue("flaky", "", asynq.MaxRetry(0))

	expect(string(await(plain, asynq.TaskStateCompleted).Result), "HELLO")
	expect(await(delayed, asynq.TaskStateCompleted).CompletedAt.Before(due), false)
	expect(await(retried, asynq.TaskStateCompleted).Retried, 1)
	expect(await(doomed, asynq.TaskStateArchived).LastErr, "not yet")

	once := []asynq.Option{asynq.Unique(time.Hour), asynq.ProcessIn(time.Hour)}
	enqueue("shout", "once", once...)
	_, err := client.Enqueue(asynq.NewTask("shout", []byte("once")), once...)
	expect(errors.Is(err, asynq.ErrDuplicateTask), true)

	// asynq recognises this error by the exact text that its script returns.
	_, err = inspector.GetTaskInfo(queue, "no such task")
	expect(errors.Is(err, asynq.ErrTaskNotFound), true)

	info := must(inspector.GetQueueInfo(queue))
	expect([...]int{info.Completed, info.Archived, info.Scheduled, info.Failed}, [...]int{3, 1, 1, 2})
	expect(info.MemoryUsage > 0, true)
	expect(must(inspector.DeleteAllArchivedTasks(queue)), 1)
}

func produce(from, to int) {
	for n := from; n < to; n++ {
		var options []asynq.Option
		if n%10 == 0 {
			options = append(options, asynq.ProcessIn(time.Hour))
		}
		enqueue("numbered", strconv.Itoa(n), options...)
		fmt.Println("accepted", n)
	}
}

func audit() {
	for len(must(inspector.ListPendingTasks(queue))) > 0 {
		pause()
	}
	all := asynq.PageSize(1 << 20)
	for _, task := range append(must(inspector.ListActiveTasks(queue, all)), must(inspector.ListScheduledTasks(queue, all))...) {
		fmt.Printf("held %s\n", task.Payload)
	}
}

func enqueue(kind, payload string, options ...asynq.Option) (id string) {
	return must(client.Enqueue(asynq.NewTask(kind, []byte(payload)), options...)).ID
}

func await(id string, state asynq.TaskState) *asynq.TaskInfo {
	for ; ; pause() {
		if task := must(inspector.GetTaskInfo(queue, id)); task.State == state {
			return task
		}
	}
}

func pause() { time.Sleep(50 * time.Millisecond) }

func expect[T comparable](got, want T) {
	if got != want {
		log.Panicf("got %v, want %v", got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
