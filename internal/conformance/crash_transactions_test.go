package conformance

import (
	"fmt"

	"example.org/broker/internal/brokertest"
)

// transactionWorkload records each transaction in a counter, a list, a stream and a key of another database.
// They all agree unless a transaction was split.
type transactionWorkload struct{ commits progress }

const transactionsKept = 1000

func (w *transactionWorkload) prepare(*brokertest.Conn) {}

func (w *transactionWorkload) workers() []worker { return []worker{w.commit} }

func (w *transactionWorkload) commit(c *brokertest.Client) error {
	commands := w.commits.batch(func(n int) [][]string {
		return [][]string{
			command("MULTI"),
			command("INCR", "tx:count"),
			command("RPUSH", "tx:list", payload(n)),
			command("LTRIM", "tx:list", -transactionsKept, -1),
			command("XADD", "tx:stream", "MAXLEN", 10, n+1, "n", n),
			command("SELECT", 1),
			command("SET", "tx:staged", payload(n)),
			command("RENAME", "tx:staged", "tx:last"),
			command("SELECT", 0),
			command("EXEC"),
		}
	})
	return pipeline(c, commands, func(_ int, r reply) {
		if r.Kind == brokertest.Array {
			w.commits.acked++
		}
	})
}

func (w *transactionWorkload) verify(c *brokertest.Conn) error {
	count := int(c.Do("GET", "tx:count").Int())
	if err := w.commits.settle(count); err != nil {
		return err
	}
	list := c.Do("LRANGE", "tx:list", "0", "-1").Strings()
	added := int(c.Do("XINFO", "STREAM", "tx:stream").Field("entries-added").Int())
	c.Expect("+OK", "SELECT", "1")
	last, keys := c.Do("GET", "tx:last").Text, c.Do("DBSIZE").Int()
	c.Expect("+OK", "SELECT", "0")
	if len(list) != min(count, transactionsKept) || added != count || last != payload(count-1) || keys != 1 {
		return fmt.Errorf("a transaction was split: counter %d, list of %d, %d added to the stream, %d keys in database 1, last %.12q",
			count, len(list), added, keys, last)
	}
	return checkRun(list, count)
}
