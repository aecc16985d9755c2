package sortedsets_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"example.org/broker/internal/brokertest"
)

// fill adds the members prefix0, prefix1 and so on, each with its number as its score.
func fill(c *brokertest.Conn, prefix string, count int) {
	args := []string{"ZADD", "z"}
	for n := range count {
		args = append(args, strconv.Itoa(n), fmt.Sprint(prefix, n))
	}
	c.Expect("<int>", args...)
}

func TestScanSeesEveryMemberThatStays(t *testing.T) {
	const stayers = 500
	c := brokertest.Start(t).Dial()
	random := rand.New(rand.NewPCG(1, 0))
	fill(c, "stays", stayers)

	seen := map[string]bool{}
	for cursor, calls := "0", 0; calls == 0 || cursor != "0"; calls++ {
		reply := c.Do("ZSCAN", "z", cursor, "COUNT", "20", "MATCH", "stays*")
		cursor = reply.Elems[0].Text
		for i, word := range reply.Elems[1].Strings() {
			if i%2 == 0 {
				seen[word] = true
			}
		}
		// The set grows, is reordered, and loses a little or most of itself.
		c.Expect("<any>", "ZADD", "z", strconv.Itoa(-1-random.IntN(1000)), fmt.Sprint("stays", random.IntN(stayers)))
		if calls%2 == 0 {
			args := []string{"ZADD", "z"}
			for n := range random.IntN(3 * stayers) {
				args = append(args, "inf", fmt.Sprint("goes", n))
			}
			c.Expect("<int>", append(args, "inf", "goes")...)
		} else {
			c.Expect("<int>", "ZREMRANGEBYSCORE", "z", "inf", "inf")
		}
	}
	if len(seen) != stayers {
		t.Fatalf("the scan saw %d of the %d members that stayed", len(seen), stayers)
	}
}

func TestRandomMembersAreDistinctAndCoverTheSet(t *testing.T) {
	c := brokertest.Start(t).Dial()
	for _, size := range []int{10, 100, 300} {
		fill(c, "member number ", size)
		seen := map[string]bool{}
		for range 60 { // the chance that a member is never drawn is 2^-60
			drawn := map[string]bool{}
			for _, member := range c.Do("ZRANDMEMBER", "z", strconv.Itoa(size/2)).Strings() {
				drawn[member], seen[member] = true, true
			}
			if len(drawn) != size/2 {
				t.Fatalf("drew %d distinct members, want %d", len(drawn), size/2)
			}
		}
		if len(seen) != size {
			t.Fatalf("only %d of %d members were ever drawn", len(seen), size)
		}
	}
}

func TestSetsMadeWholeFindEveryMember(t *testing.T) {
	c := brokertest.Start(t).Dial()
	for _, size := range []int{100, 129, 256, 3001} {
		fill(c, "member number ", size)
		all := strconv.Itoa(size)
		for _, making := range [][]string{
			{"COPY", "z", "made"}, {"ZRANGESTORE", "made", "z", "0", "-1"}, {"ZINTERSTORE", "made", "2", "z", "z"},
		} {
			c.Expect("<int>", making...)
			c.Expect(all, "ZINTERCARD", "2", "z", "made")
			c.Expect("40", "ZINTERCARD", "2", "z", "made", "LIMIT", "40")
			c.Expect(strconv.Itoa(size-1), "ZREMRANGEBYRANK", "made", "1", "-1")
			c.Expect("1", "ZREM", "made", "member number 0")
			c.Expect("0", "EXISTS", "made")
		}
	}
}
