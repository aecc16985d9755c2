package acl

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/command"
)

var table = func() *command.Table[int] {
	run := func(int) error { return nil }
	return command.NewTable(command.Family[int]{Category: "string", Commands: []command.Def[int]{
		{Name: "get", Arity: 2, Flags: command.ReadOnly, Keys: command.Key(command.RO | command.Access), Run: run},
		{Name: "del", Arity: -2, Flags: command.Write, Keys: command.AllKeys(command.RM | command.Delete), Run: run},
		{Name: "publish", Arity: 3, Flags: command.PubSub, Run: run},
		{Name: "config", Arity: -2},
		{Name: "config|get", Arity: 3, Flags: command.Admin, Run: run},
		{Name: "config|set", Arity: 4, Flags: command.Admin, Run: run},
	}})
}()

func requestOf(users *Users, text string) (*Command, [][]byte) {
	words := bytes.Fields([]byte(text))
	e, _ := table.Resolve(words)
	return users.Catalog.Command(e.Index), words
}

// Rules are shortened as they come, so this also checks that shortening keeps their meaning.
func TestSavedUsersLoadWithTheSameRights(t *testing.T) {
	rules := Words(`on off nopass >a <a reset clearselectors ~* ~a ~b) %R~* %W~* %R~a %W~b resetkeys &* &a resetchannels
		+@all -@all +@read -@read +@admin -@string +get -get +get|a +del -del +publish +config -config +config|get -config|set
		(+get ~b) ( ) (+@all &a) +eval ~` + "\u00a0")
	requests := []string{"get a", "get b", "del a b", "del b", "publish a x", "publish b x", "config get a", "config set a b"}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		saved := NewUsers(NewCatalog(table))
		saved.AllChannels = seed%2 == 0
		_ = saved.Set("u")
		for range 40 {
			before := saved.Lines()
			if saved.Set("u", rules[random.IntN(len(rules))], rules[random.IntN(len(rules))]) != nil && !slices.Equal(before, saved.Lines()) {
				t.Fatalf("seed %d: a refused change turned %q into %q", seed, before, saved.Lines())
			}
		}

		loaded := NewUsers(saved.Catalog)
		loaded.AllChannels = seed%3 == 0
		declarations, err := ParseFile("f", saved.Lines())
		if err == nil {
			err = loaded.Replace(declarations)
		}
		if err != nil || !slices.Equal(loaded.Lines(), saved.Lines()) {
			t.Fatalf("seed %d: %q loads as %q: %v", seed, saved.Lines(), loaded.Lines(), err)
		}
		for _, request := range requests {
			want, got := saved.Get("u").Check(requestOf(saved, request)), loaded.Get("u").Check(requestOf(loaded, request))
			if !reflect.DeepEqual(got, want) || saved.Get("u").Unrestricted() && want.Reason != Allowed {
				t.Fatalf("seed %d: %q under %q gave %v, and now %v", seed, request, saved.Lines(), want, got)
			}
		}
	}
}

func TestABadFileChangesNothingAndShowsNoPassword(t *testing.T) {
	for line, want := range map[string]string{
		"user b on secret":   "f:3: rule number 2: Syntax error",
		"user b <secret":     "f:3: rule number 1: The password",
		"user b +gte":        `f:3: rule "+gte": Unknown command`,
		"user b (+get":       "f:3: rule number 1: Unmatched parenthesis",
		"user\u00a0b":        "f:3: should start with user keyword followed by the username; the line has the invisible character U+00A0",
		"user a off":         "f:3: Duplicate user 'a' found",
		"requirepass secret": "f:3: should start with user",
	} {
		users := NewUsers(NewCatalog(table))
		declarations, err := ParseFile("f", []string{"# comment", "USER\ta  on", line})
		if err == nil {
			err = users.Replace(declarations)
		}
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret") || users.Get("a") != nil {
			t.Errorf("%q: got %v and users %q, want %s", line, err, users.Names(), want)
		}
	}
}

func TestCheckDoesNotAllocate(t *testing.T) {
	users := NewUsers(NewCatalog(table))
	_ = users.Set("u", "+@write", "~a*", "~b*")
	cmd, words := requestOf(users, "del a1 b1")
	check := func() {
		if users.Get("u").Check(cmd, words).Reason != Allowed {
			t.Fatal("refused")
		}
	}
	if n := testing.AllocsPerRun(10, check); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestTheLogGroupsRefusalsForAMinute(t *testing.T) {
	var log Log
	for _, now := range []int64{0, 60_000, 120_001} {
		log.Add(Refusal{Reason: DeniedKey}, "", now, 10)
	}
	if e := log.Entries; len(e) != 2 || e[0].Count != 2 || e[0].Updated != 60_000 || e[1].Count != 1 || e[1].ID != 1 {
		t.Errorf("got %+v", e)
	}
}
