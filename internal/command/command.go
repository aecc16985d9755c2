// Package command is how a command is declared: once, with everything that dispatch, COMMAND and the
// command reference need. It also has the argument parsers and errors that all commands share.
package command

import (
	"slices"
	"strings"
)

// Def declares a command whose handler receives a C.
type Def[C any] struct {
	// Name is in lower case. A subcommand is named "container|name", and follows its container,
	// which may have no handler. Containers get a HELP subcommand from these declarations.
	Name string
	// Syntax is what follows the name, in the notation of Redis's documentation.
	Syntax  string
	Summary string
	// Arity is the number of words, the name included. A negative one is a minimum.
	Arity int
	Flags Flags
	Keys  []KeySpec
	// Members are the words that name something in the value at the first key.
	Members Members
	// Category, if set, replaces the family's. It may name several, separated by spaces.
	Category string

	// Run checks the arguments, then changes the data, then replies. If it returns an error, that is
	// the reply, and it must have written and changed nothing.
	Run func(C) error
}

// Family is the commands of one subject.
type Family[C any] struct {
	// Group is the name that COMMAND DOCS gives the subject, such as "list".
	Group string
	// Category is the ACL category that the commands share, such as "list". Flags imply the others.
	Category string
	Commands []Def[C]
}

// Adapt makes a family's handlers take an Outer, by having call run each of them.
func Adapt[Outer, Inner any](family Family[Inner], call func(Outer, func(Inner) error) error) Family[Outer] {
	adapted := Family[Outer]{Group: family.Group, Category: family.Category}
	for _, d := range family.Commands {
		def := Def[Outer]{
			Name: d.Name, Syntax: d.Syntax, Summary: d.Summary, Arity: d.Arity, Flags: d.Flags,
			Keys: d.Keys, Members: d.Members, Category: d.Category,
		}
		if run := d.Run; run != nil {
			def.Run = func(outer Outer) error { return call(outer, run) }
		}
		adapted.Commands = append(adapted.Commands, def)
	}
	return adapted
}

// Accepts reports whether the command can have this many words.
func (d *Def[C]) Accepts(words int) bool {
	return words == d.Arity || d.Arity < 0 && words >= -d.Arity
}

// Usage is the command as a user types it, such as "XGROUP DESTROY key group".
func (d *Def[C]) Usage() string {
	return strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(d.Name, "|", " ")) + " " + d.Syntax)
}

// Flags describe a command. Those that Redis has mean what they mean there.
type Flags uint32

// The flags, in the order in which COMMAND lists them.
const (
	Write Flags = 1 << iota
	ReadOnly
	DenyOOM
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Fast
	NoAuth
	NoMandatoryKeys
	NoMulti
	AllowBusy

	// Dangerous puts a command in that ACL category; Admin implies it.
	Dangerous
	// Immediate commands run at once inside MULTI, instead of being queued.
	Immediate
	// Subscribed commands are allowed on a RESP2 connection that has subscriptions.
	Subscribed
	// Pausable commands wait during CLIENT PAUSE WRITE although they are no writes, like PUBLISH.
	Pausable
	// Scripted commands run a script, which may write unless the command is ReadOnly.
	Scripted
)

var flagNames = []string{
	"write", "readonly", "denyoom", "admin", "pubsub", "noscript", "blocking", "loading", "stale",
	"skip_monitor", "skip_slowlog", "fast", "no_auth", "no_mandatory_keys", "no_multi", "allow_busy",
}

// Has reports whether any of the given flags is set.
func (f Flags) Has(flags Flags) bool { return f&flags != 0 }

// Names lists the flags as COMMAND shows them.
func (f Flags) Names() []string { return bitNames(uint32(f), flagNames) }

// Categories lists the ACL categories of a command that has these flags and declares these categories,
// in Redis's order.
func (f Flags) Categories(declared string) []string {
	names := strings.Fields(declared)
	for name, implied := range map[string]bool{
		"read": f.Has(ReadOnly) && !f.Has(Scripted), "write": f.Has(Write), "pubsub": f.Has(PubSub), "admin": f.Has(Admin), "fast": f.Has(Fast),
		"slow": !f.Has(Fast), "blocking": f.Has(Blocking), "dangerous": f.Has(Admin | Dangerous),
	} {
		if implied {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return slices.Index(categoryOrder, a) - slices.Index(categoryOrder, b) })
	return slices.Compact(names)
}

var categoryOrder = strings.Fields("keyspace read write set sortedset list hash string bitmap hyperloglog geo stream " +
	"pubsub admin fast slow blocking dangerous connection transaction scripting")

func bitNames(bits uint32, all []string) []string {
	var names []string
	for i, name := range all {
		if bits&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}
