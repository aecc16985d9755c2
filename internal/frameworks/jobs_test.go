package frameworks

import (
	"path/filepath"
	"slices"
	"testing"

	"example.org/broker/internal/brokertest"
)

type framework struct {
	program
	name string
	// bareReads is how many plain BRPOPs a worker has in flight. The job of each is gone if the pop is
	// stored and the server dies before the worker has dealt with the reply.
	bareReads int
	// quits is set if a worker may exit when it loses the server, and leaves it to a supervisor to start another.
	quits bool
}

var jobFrameworks = []framework{
	{name: "BullMQ", program: node("bullmq")},
	{name: "Celery", program: python("celery_jobs"), bareReads: 1},
	{name: "RQ", program: python("rq_jobs"), quits: true},
	{name: "Sidekiq", program: program{"ruby", "ruby/sidekiq_jobs.rb"}, bareReads: 10},
	{name: "asynq", program: program{filepath.Join(tools, "asynq")}},
}

func forEachFramework(t *testing.T, test func(*testing.T, framework, *brokertest.Server)) {
	t.Parallel()
	for _, f := range jobFrameworks {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			test(t, f, brokertest.Start(t))
		})
	}
}

func TestResultsDelaysAndRetries(t *testing.T) {
	forEachFramework(t, func(t *testing.T, f framework, server *brokertest.Server) {
		f.start(t, server, "work")
		f.run(t, server, "tour")
	})
}

// A job that a worker had taken when the server died may wait minutes, or in Celery an hour, for its
// framework to take it back. So a job has survived if it runs, or if the framework still holds it.
func TestAcceptedJobsSurviveKill(t *testing.T) {
	forEachFramework(t, func(t *testing.T, f framework, server *brokertest.Server) {
		worker := f.start(t, server, "work")
		before := f.run(t, server, "produce", "0", "20")
		worker.await("ran", 10)

		during := f.start(t, server, "produce", "100", "1000000")
		during.await("accepted", 200)
		crash(t, server)
		during.kill()

		var ranFirst []int
		if f.quits {
			worker.kill()
			ranFirst = worker.reported("ran")
			worker = f.start(t, server, "work")
		}
		ranBefore := len(ranFirst) + len(worker.reported("ran"))
		after := f.run(t, server, "produce", "20", "40")
		held := f.run(t, server, "audit").reported("held")

		accepted := slices.Concat(before.reported("accepted"), during.reported("accepted"), after.reported("accepted"))
		var ran, lost []int
		err := worker.until(func() bool {
			ran = slices.Concat(ranFirst, worker.reported("ran"))
			lost = without(accepted, slices.Concat(ran, held))
			// Job 39 shows that the worker is back at work.
			return len(lost) <= f.bareReads && slices.Contains(ran, 39)
		})
		if err != nil {
			t.Fatalf("%d jobs are missing, and at most %d may be: %v\n%v", len(lost), f.bareReads, err, lost)
		}
		if early := slices.IndexFunc(ran, isDelayed); early >= 0 {
			t.Errorf("job %d ran an hour early", ran[early])
		}
		t.Logf("%d accepted, %d run before the restart and %d after, %d held, %d missing",
			len(accepted), ranBefore, len(ran)-ranBefore, len(held), len(lost))
	})
}

func isDelayed(job int) bool { return job%10 == 0 }

func without(jobs, others []int) []int {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(jobs), func(job int) bool {
		_, found := slices.BinarySearch(others, job)
		return found
	})
}
