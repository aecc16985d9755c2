package examples_test

import (
	"os/exec"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestExamplesPrintTheirSummaries(t *testing.T) {
	for name, want := range map[string]string{
		"jobqueue": `
queued 100 numbers to square
4 workers finished 100 jobs; the squares add up to 338350
`,
		"leases": `
a worker took "password reset" and hung
another finished "password reset" on delivery 2
the first worker's late QACK settled 0 jobs
`,
		"delays": `
the second push for order 7 was refused: true
the reminder about the cart was withdrawn: true
due: it has shipped
due: how was it?
`,
		"deadletters": `
one more push: FULL the key would exceed its MAX-LEN of 1
delivery 1 of "order placed": QNACK
delivery 2 of "order placed": QNACK
delivery 3 of "order placed": QNACK
dead letters: ["order placed"]
the fault is mended, and 1 went back
delivery 1 of "order placed": QACK
`,
		"fanout": `
published teapot on example.orders.placed to 2 subscribers
published lamp on example.orders.placed to 2 subscribers
published teapot on example.orders.shipped to 2 subscribers
billing got teapot on example.orders.placed
billing got lamp on example.orders.placed
mailer got teapot on example.orders.shipped
audit got teapot on example.orders.placed
audit got lamp on example.orders.placed
audit got teapot on example.orders.shipped
`,
		"catchup": `
published teapot to 0 subscribers
published lamp to 0 subscribers
sofa was refused: the stream is full
caught up on teapot from example.catchup.orders
caught up on lamp from example.catchup.orders
caught up on example:catchup:session from __keyevent@0__:expired
`,
		"retries": `
failed on invoice
failed on invoice
failed on invoice
invoice is a dead letter after 3 deliveries to senders
called QREDRIVE
delivered invoice
called XDELAY
delivered reminder
`,
		"workerpool": `
added 20 tasks
a worker took 4 tasks and died
3 workers finished 20 tasks, those too; 0 are pending
`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := brokertest.Start(t)
			var stderr strings.Builder
			example := exec.CommandContext(t.Context(), "go", "run", "./"+name, "-addr", server.Addr)
			example.Stderr = &stderr
			got, err := example.Output()
			if err != nil {
				t.Fatalf("%v\n%s%s", err, got, &stderr)
			}
			if want := strings.TrimPrefix(want, "\n"); string(got) != want {
				t.Errorf("printed:\n%swant:\n%s", got, want)
			}
		})
	}
}
