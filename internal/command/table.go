package command

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Entry is a command in a Table.
type Entry[C any] struct {
	Def[C]
	Group       string
	Subcommands []*Entry[C]
	// Index is the entry's place in Table.All.
	Index int

	word   string // the last part of the name, in upper case
	digest uint64 // of the word
	brief  bool   // no other word of its length has that digest
}

const slotBits = 11

// Table finds commands by name.
type Table[C any] struct {
	// All has the commands and the subcommands in the order of their declaration.
	All []*Entry[C]
	// slots is open-addressed by a hash that ignores letter case, so that a name needs no conversion.
	slots [1 << slotBits]*Entry[C]
}

// NewTable collects the commands of some families.
func NewTable[C any](families ...Family[C]) *Table[C] {
	t := &Table[C]{}
	for _, family := range families {
		for _, def := range family.Commands {
			t.Add(def, family.Group, family.Category)
		}
	}
	return t
}

// Add adds one command.
func (t *Table[C]) Add(def Def[C], group, category string) {
	if t.Named(def.Name) != nil {
		panic("command: " + def.Name + " is declared twice")
	}
	if def.Category == "" && def.Run != nil {
		def.Category = category
	}
	e := &Entry[C]{Def: def, Group: group, Index: len(t.All), word: strings.ToUpper(def.Name)}
	t.All = append(t.All, e)
	if container, word, ok := strings.Cut(e.word, "|"); ok {
		e.word = word
		parent := t.Named(container)
		parent.Subcommands = append(parent.Subcommands, e)
		return
	}
	e.digest, e.brief = digest([]byte(e.word)), len(e.word) <= 8 && !strings.ContainsFunc(e.word, func(r rune) bool { return r < 'A' || r > 'Z' })
	*t.slot([]byte(e.word)) = e
}

// Named returns the command with a full name such as "xgroup|create", or nil.
func (t *Table[C]) Named(name string) *Entry[C] {
	name, sub, isSub := strings.Cut(name, "|")
	e := *t.slot([]byte(name))
	if e != nil && isSub {
		return e.subcommand([]byte(sub))
	}
	return e
}

// Resolve returns the command or subcommand that a client's words call for. With an error, it returns
// the command too if only the number of words is wrong.
func (t *Table[C]) Resolve(words [][]byte) (*Entry[C], error) {
	e := *t.slot(words[0])
	if e == nil {
		return nil, errUnknown(words)
	}
	if e.Subcommands != nil && len(words) > 1 {
		container := e.word
		if e = e.subcommand(words[1]); e == nil {
			return nil, Errorf("ERR unknown subcommand '%s'. Try %s HELP.", Excerpt(words[1], 128), container)
		}
	}
	if !e.Accepts(len(words)) {
		return e, ErrArity(e.Name)
	}
	return e, nil
}

// slot returns where the command with this name is, or would go.
func (t *Table[C]) slot(name []byte) **Entry[C] {
	sum := digest(name)
	for i := sum * 0x9e3779b97f4a7c15 >> (64 - slotBits); ; i++ {
		slot := &t.slots[i%uint64(len(t.slots))]
		if e := *slot; e == nil || e.digest == sum && len(e.word) == len(name) && (e.brief || Is(name, e.word)) {
			return slot
		}
	}
}

// digest is the first four and the last four bytes of a name, with its letters in lower case.
func digest(name []byte) (sum uint64) {
	if len(name) >= 4 {
		sum = uint64(binary.LittleEndian.Uint32(name))<<32 | uint64(binary.LittleEndian.Uint32(name[len(name)-4:]))
	} else {
		for _, c := range name {
			sum = sum<<8 | uint64(c)
		}
	}
	return sum | 0x2020202020202020
}

func (e *Entry[C]) subcommand(name []byte) *Entry[C] {
	for _, sub := range e.Subcommands {
		if Is(name, sub.word) {
			return sub
		}
	}
	return nil
}

func errUnknown(words [][]byte) error {
	const limit = 128
	text := fmt.Sprintf("ERR unknown command '%s'", Excerpt(words[0], limit))
	if len(words) == 1 {
		return Error(text)
	}
	var args []byte
	for _, word := range words[1:] {
		if len(args) < limit {
			args = fmt.Appendf(args, "'%s' ", Excerpt(word, limit-len(args)))
		}
	}
	return Error(text + ", with args beginning with: " + string(args))
}
