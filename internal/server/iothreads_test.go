package server_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestIOThreadsDeliverEveryJobInOrder(t *testing.T) {
	t.Setenv("GOMAXPROCS", "5")
	s := brokertest.Start(t, "--io-threads", "4")
	if active, _ := s.Dial().Info("server", "io_threads_active"); active != "1" {
		t.Fatalf("io_threads_active is %q", active)
	}
	const pairs, jobs = 8, 300
	job := func(i int) string { return fmt.Sprint(i, strings.Repeat("x", i*i%5000+i/(jobs-1)<<20)) }
	var clients sync.WaitGroup
	for pair := range pairs {
		key, producer, worker := fmt.Sprint("q", pair), s.Dial(), s.Dial()
		clients.Go(func() {
			var pushes [][]string
			for i := range jobs {
				pushes = append(pushes, []string{"LPUSH", key, job(i)})
			}
			_ = producer.SendRaw(brokertest.Encode(pushes...))
			_ = producer.CloseWrite() // what it has sent still runs
		})
		clients.Go(func() {
			for i := range jobs {
				if reply, err := worker.Client.Do("BRPOP", key, "0"); err != nil || reply.Strings()[1] != job(i) {
					t.Errorf("job %d of %s did not come next: %v", i, key, err)
					return
				}
			}
		})
	}
	clients.Wait()
	s.Stop()
}

func TestIOThreadsTakeNoCoreFromTheLoop(t *testing.T) {
	t.Setenv("GOMAXPROCS", "2")
	if active, _ := brokertest.Start(t, "--io-threads", "4").Dial().Info("server", "io_threads_active"); active != "0" {
		t.Errorf("io_threads_active is %q", active)
	}
}
