package group_test

import (
	"strings"
	"testing"
)

func TestAFollowerThatHasCalledFunctionsGetsNewOnes(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	load := func(name, result string) {
		code := "#!lua name=" + name + "\nredis.register_function{function_name='" + name + "', callback=function() return " + result + " end, flags={'no-writes'}}"
		leaderOf(g).Dial().Expect(`"`+name+`"`, "FUNCTION", "LOAD", "REPLACE", code)
		everywhere(g, result, "FCALL_RO", name, "0")
	}
	load("first", "1")
	load("second", "2")
	load("second", "3")
	everywhere(g, "1", "FCALL_RO", "first", "0")
}

func TestCountingAHyperLogLogChangesNothingOnAFollower(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	leader := leaderOf(g).Dial()
	leader.Expect("1", "PFADD", "seen", "a", "b")
	sketch := leader.Do("GET", "seen").Text
	g.Settle()
	follower := followerOf(g)
	c := reader(follower)
	c.Expect("2", "PFCOUNT", "seen")
	if c.Do("GET", "seen").Text != sketch || strings.Contains(follower.Log(), "a read has changed") {
		t.Fatal("the follower has changed its copy")
	}
	leader.Expect("2", "PFCOUNT", "seen")
	everywhere(g, leader.Do("GET", "seen").String(), "GET", "seen")
}

func TestAFollowersReadsDoNotWaitForAnotherClientsMessage(t *testing.T) {
	t.Parallel()
	g := steadyGroup(t)
	leader, follower := leaderOf(g), followerOf(g)
	publisher, c := follower.Dial(), reader(follower)
	freeze(t, leader)
	must(t, publisher.Send("PUBLISH", "news", "lost"))
	for range 3 {
		c.Expect("nil", "GET", "key")
	}
}
