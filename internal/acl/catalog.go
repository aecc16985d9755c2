// Package acl decides who may do what: users, their passwords, and their rights to commands, keys and
// channels, in the rule language of Redis. It touches no socket or file.
package acl

import (
	"slices"
	"strings"

	"example.org/broker/internal/command"
)

// Command is what rules need to know of a command or subcommand.
type Command struct {
	name       string
	index      int
	flags      command.Flags
	keys       []command.KeySpec
	categories []string
	channels   channelUse
	container  bool
	sorts      bool
}

// channelUse says which of a command's arguments need a right to a channel.
type channelUse uint8

const (
	noChannels channelUse = iota
	firstIsChannel
	allAreChannels
	allArePatterns
)

var channelUses = map[string]channelUse{
	"publish": firstIsChannel, "spublish": firstIsChannel,
	"subscribe": allAreChannels, "ssubscribe": allAreChannels, "psubscribe": allArePatterns,
}

// Rules may name these categories and commands of Redis whether or not the broker has them, so that
// rules written for Redis load.
var (
	redisCategories = strings.Fields(`keyspace read write set sortedset list hash string array bitmap hyperloglog geo
		stream pubsub admin fast slow blocking dangerous connection transaction scripting`)
	redisCommands = strings.Fields(`cluster asking readonly readwrite restore-asking trimslots module lolwut pfdebug pfselftest
		failover psync replconf replicaof slaveof sync
		arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop
		arring arscan arseek arset
		vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim`)
)

// Catalog is the commands that rules can name.
type Catalog struct {
	commands   []Command
	byName     map[string]*Command
	categories []string
}

// NewCatalog describes the commands of a table.
func NewCatalog[C any](table *command.Table[C]) *Catalog {
	c := &Catalog{commands: make([]Command, len(table.All)), byName: map[string]*Command{}, categories: slices.Clone(redisCategories)}
	for i, e := range table.All {
		c.commands[i] = Command{
			name: e.Name, index: i, flags: e.Flags, keys: e.Keys, categories: e.Flags.Categories(e.Category),
			channels: channelUses[e.Name], container: e.Subcommands != nil, sorts: e.Name == "sort" || e.Name == "sort_ro",
		}
		c.byName[e.Name] = &c.commands[i]
		for _, category := range c.commands[i].categories {
			if !slices.Contains(c.categories, category) {
				c.categories = append(c.categories, category)
			}
		}
	}
	return c
}

// Command returns the command with this index in the table.
func (c *Catalog) Command(index int) *Command { return &c.commands[index] }

// Categories lists the categories.
func (c *Catalog) Categories() []string { return c.categories }

// InCategory lists a category's commands, or reports that there is no such category.
func (c *Catalog) InCategory(category string) (names []string, exists bool) {
	category = strings.ToLower(category)
	for i := range c.commands {
		if cmd := &c.commands[i]; cmd.isNamedBy("@" + category) {
			names = append(names, cmd.name)
		}
	}
	return names, slices.Contains(c.categories, category)
}

// isNamedBy reports whether a rule about a command, subcommand or @category applies.
func (c *Command) isNamedBy(target string) bool {
	if category, ok := strings.CutPrefix(target, "@"); ok {
		return slices.Contains(c.categories, category)
	}
	return within(c.name, target)
}

// within reports whether name is target, or one of its subcommands.
func within(name, target string) bool {
	rest, ok := strings.CutPrefix(name, target)
	return ok && (rest == "" || rest[0] == '|')
}
