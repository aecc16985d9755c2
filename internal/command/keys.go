package command

import "example.org/broker/internal/resp"

// KeyFlags say what a command does with a key, in the terms of Redis's key specifications.
type KeyFlags uint16

// Exactly one of the first four, and any of the others.
const (
	RO KeyFlags = 1 << iota
	RW
	OW
	RM
	Access
	Update
	Insert
	Delete
	NotKey
	// Incomplete warns clients that the specification may miss keys.
	Incomplete
	variableFlags
)

// Names lists the flags as COMMAND shows them.
func (f KeyFlags) Names() []string {
	return bitNames(uint32(f), []string{"RO", "RW", "OW", "RM", "access", "update", "insert", "delete", "not_key", "incomplete", "variable_flags"})
}

// KeySpec locates some of a command's keys among its words.
type KeySpec struct {
	Flags KeyFlags

	// The keys begin at First or, if Keyword is set, after the first such word from there on.
	First   int
	Keyword string

	// If Counted, the word at the beginning is the number of keys that follow. Otherwise Last is the
	// last key's distance from the first, or from the end if negative.
	Counted bool
	Last    int
	// Step is the distance between keys; 0 means 1.
	Step int
	// Half means that the keys are only the first half of the remaining words.
	Half bool

	// Search, if set, finds keys that only the command's own grammar can tell, such as SORT's
	// destination. The fields above are then just for COMMAND, which shows "unknown" if First is 0.
	Search func(words [][]byte) [][]byte
	// Narrow, if set, says which Flags hold for these words: SET only reads its key when given GET.
	Narrow func(words [][]byte) KeyFlags
}

// FlagsFor says what a command with these words does with the keys.
func (k KeySpec) FlagsFor(words [][]byte) KeyFlags {
	if k.Narrow != nil {
		return k.Narrow(words)
	}
	return k.Flags
}

// FlagNames lists the flags as COMMAND INFO shows them.
func (k KeySpec) FlagNames() []string {
	if k.Narrow != nil {
		k.Flags |= variableFlags
	}
	return k.Flags.Names()
}

// Key declares that the first argument is the only key.
func Key(flags KeyFlags) []KeySpec { return []KeySpec{{Flags: flags, First: 1}} }

// AllKeys declares that every argument is a key.
func AllKeys(flags KeyFlags) []KeySpec { return []KeySpec{{Flags: flags, First: 1, Last: -1}} }

// KeyPair declares that the first two arguments are keys.
func KeyPair(first, second KeyFlags) []KeySpec {
	return []KeySpec{{Flags: first, First: 1}, {Flags: second, First: 2}}
}

// Movable reports whether the keys' places depend on the words themselves.
func (k KeySpec) Movable() bool { return k.Counted || k.Keyword != "" || k.First == 0 }

// Find returns the keys among a command's words, or false if the words are malformed. The result may
// be a part of words.
func (k KeySpec) Find(words [][]byte) ([][]byte, bool) {
	if k.Search != nil {
		return k.Search(words), true
	}
	run, ok := k.Run(words)
	if k.Step <= 1 {
		return run, ok
	}
	var keys [][]byte
	for i := 0; i < len(run); i += k.Step {
		keys = append(keys, run[i])
	}
	return keys, ok
}

// Run returns the words from the first key to the last, or false if they are malformed. It ignores Search.
func (k *KeySpec) Run(words [][]byte) ([][]byte, bool) {
	first := k.First
	if first <= 0 {
		return nil, true
	}
	if k.Keyword != "" {
		for first < len(words) && !Is(words[first], k.Keyword) {
			first++
		}
		if first++; first >= len(words) {
			return nil, true
		}
	}
	last := first + k.Last
	switch {
	case first >= len(words):
		return nil, false
	case k.Counted:
		n, ok := resp.ParseInt(words[first])
		if !ok || n < 0 || n > int64(len(words)) {
			return nil, false
		}
		first, last = first+1, first+1+(int(n)-1)*max(k.Step, 1)
	case k.Half:
		last = first + (len(words)-first)/2 - 1
	case k.Last < 0:
		last = len(words) + k.Last
	}
	if last >= len(words) || last < first {
		return nil, last < len(words)
	}
	return words[first : last+1 : last+1], true
}

// Members locates the fields or members among a command's words, for prefetching them. They are counted
// from the end, since options come before them; to take an option for one costs only some time.
type Members struct {
	// First is the earliest place that one can have, and Step their distance, which is 0 if there are none.
	First, Step int
	// Followed is the number of words after the last.
	Followed int
}
