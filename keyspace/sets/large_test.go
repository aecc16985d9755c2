package sets_test

import (
	"fmt"
	"strconv"
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestSetsMadeWholeStandAloneAndLast(t *testing.T) {
	const size = 3000
	server := brokertest.Start(t)
	c := server.Dial()
	add := []string{"SADD", "large"}
	for n := range size {
		add = append(add, fmt.Sprintf("%0*d", 1+n%300, n))
	}
	c.Expect(strconv.Itoa(size), add...)
	c.Expect("2", "SADD", "small", "0", "other")

	made := map[string]int{"copied": size, "restored": size, "union": size + 1, "common": size, "rest": size - 1}
	c.Expect("1", "COPY", "large", "copied")
	c.Expect("+OK", "RESTORE", "restored", "0", c.Do("DUMP", "large").Text)
	c.Expect("<int>", "SUNIONSTORE", "union", "small", "large", "copied", "large")
	c.Expect("<int>", "SINTERSTORE", "common", "large", "union")
	c.Expect("<int>", "SDIFFSTORE", "rest", "large", "small")
	c.Expect("1", "SREM", "large", "01")

	for range 2 {
		for key, count := range made {
			c.Expect(strconv.Itoa(count), "SCARD", key)
			c.Expect(strconv.Itoa(min(count, size)), "SINTERCARD", "2", key, "copied")
			c.Expect("1", "SISMEMBER", key, "01")
		}
		server.Restart()
		c = server.Dial()
	}
}
