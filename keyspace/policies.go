package keyspace

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace/policy"
	"example.org/broker/storage"
)

const changesPolicies = cmd.Write | cmd.Admin

// PolicyCommands set and show policies. Those belong to the server, not to a database, and outlast FLUSHALL.
var PolicyCommands = Family{Group: "policy", Commands: []Command{
	{Name: "policy", Summary: "Gives keys and channels delivery guarantees by their names.", Arity: -2},
	{
		Name: "policy|set", Syntax: "pattern option value [option value ...]", Summary: "Sets options for the names that match, and keeps the pattern's others.",
		Arity: -5, Flags: changesPolicies, Run: setPolicy,
	},
	{
		Name: "policy|del", Syntax: "pattern [option [option ...]]", Summary: "Removes a pattern's policy, or some of its options.",
		Arity: -3, Flags: changesPolicies, Run: deletePolicy,
	},
	{
		Name: "policy|list", Summary: "Lists the patterns with their options.",
		Arity: 2, Flags: cmd.Admin, Run: listPolicies,
	},
	{
		Name: "policy|get", Syntax: "name", Summary: "Shows the options that apply to a key or a channel.",
		Arity: 3, Flags: cmd.Fast, Category: "keyspace read", Keys: objectKey, Run: getPolicy,
	},
}}

// Policy returns what applies to a key or a channel. It is never nil, and must not be changed. Policies
// are stored data, so a command's replay finds the same one.
func (c *Call) Policy(name []byte) *policy.Policy { return c.DB.Policy(name) }

// Policy is Call.Policy. It is the same in every database.
func (db *DB) Policy(name []byte) *policy.Policy { return db.keyspace.rules.For(name) }

// Policies returns all policies, for reading.
func (ks *Keyspace) Policies() *policy.Rules { return ks.rules }

// DecodePolicies replaces all policies with what their Encode wrote.
func (ks *Keyspace) DecodePolicies(d *storage.Decoder) {
	had := ks.rules.Len()
	if ks.rules = policy.DecodeRules(d); had+ks.rules.Len() > 0 {
		ks.policiesChanged()
	}
}

func (ks *Keyspace) policiesChanged() {
	if ks.named = 0; ks.rules.NamesEvents() {
		ks.named = ^ks.named
	}
	ks.review.request()
}

// OwnPolicy is what a key gets from the pattern that spells out its name, and from no other.
func (db *DB) OwnPolicy(key []byte) *policy.Policy { return db.keyspace.rules.Exactly(key) }

// Leading reports whether the command is this server's own decision, and not one that it repeats from its
// journal or from another server.
func (c *Call) Leading() bool { return c.DB.keyspace.leading() }

func (ks *Keyspace) leading() bool { return !ks.journal.replaying && !ks.Paused && !ks.obeying }

// RecordSoFar puts the command into the journal, if it has changed anything, ahead of records of what follows from it.
func (c *Call) RecordSoFar() {
	if c.changed && !c.recorded {
		c.Record(c.Args...)
	}
}

func setPolicy(c *Call) error {
	pattern := string(c.Args[2])
	options, err := c.DB.keyspace.rules.Get(pattern).With(c.Args[3:], c.DB.index)
	if err == nil {
		_, err = putPolicy(c, pattern, options)
	}
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func deletePolicy(c *Call) (err error) {
	pattern := string(c.Args[2])
	var left policy.Options
	if names := c.Args[3:]; len(names) > 0 {
		if left, err = c.DB.keyspace.rules.Get(pattern).Without(names); err != nil {
			return err
		}
	}
	changed, err := putPolicy(c, pattern, left)
	if err == nil {
		c.Reply.Flag(changed)
	}
	return err
}

func putPolicy(c *Call, pattern string, options policy.Options) (changed bool, err error) {
	ks := c.DB.keyspace
	if ks.rules.Get(pattern) == options {
		return false, nil
	}
	if err := ks.rules.Put(pattern, options); err != nil {
		return false, err
	}
	ks.policiesChanged()
	c.ChangedQuietly()
	return true, nil
}

func listPolicies(c *Call) error {
	rules := c.DB.keyspace.rules
	c.Reply.Map(rules.Len())
	for pattern, options := range rules.All() {
		c.Reply.String(pattern)
		options.Reply(c.Reply)
	}
	return nil
}

func getPolicy(c *Call) error {
	c.DB.keyspace.rules.Effective(c.Args[2]).Reply(c.Reply)
	return nil
}
