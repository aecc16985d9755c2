package server

import (
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/scripting"
	"example.org/broker/pubsub"
)

type (
	family = command.Family[*client]
	def    = command.Def[*client]
)

// newCommandTable collects every command that a client can run.
func newCommandTable() *command.Table[*client] {
	var families []family
	for _, f := range engine.Families {
		families = append(families, command.Adapt(f, runOnKeys))
	}
	families = append(families, command.Adapt(pubsub.Commands, runOnChannels), command.Adapt(scripting.Commands, runOnScripts),
		transactionCommands, connectionCommands, clientCommands, adminCommands, configCommands, introspectionCommands,
		accessCommands, memoryCommands, debugCommands, cachingCommands, pauseCommands, monitorCommands, slowlogCommands,
		latencyCommands, hotkeysCommands, persistenceCommands, waitCommands, followCommands, syncCommands, snapshotCommands, clusterCommands, groupCommands, sentinelCommands)

	table := command.NewTable(families...)
	for _, container := range slices.Clone(table.All) {
		if container.Subcommands != nil && table.Named(container.Name+"|help") == nil {
			table.Add(helpFor(container), container.Group, container.Subcommands[0].Category)
		}
	}
	return table
}

func helpFor(container *entry) def {
	return def{
		Name: container.Name + "|help", Summary: "Lists these subcommands.", Arity: 2, Flags: command.Loading | command.Stale,
		Run: func(c *client) error {
			name := strings.ToUpper(container.Name)
			c.out.Array(1 + 2*len(container.Subcommands))
			c.out.Status(name + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
			for _, sub := range container.Subcommands {
				c.out.Status(strings.TrimPrefix(sub.Usage(), name+" "))
				c.out.Status("    " + sub.Summary)
			}
			return nil
		},
	}
}

// Declaration describes a command, for the manual.
type Declaration struct{ Group, Usage, Summary string }

// Declarations lists every command and subcommand that can be run, but for the HELP of containers.
// CLUSTER stands for its subcommands, which all answer alike.
func Declarations() (all []Declaration) {
	for _, e := range newCommandTable().All {
		if e.Name == "cluster" || e.Run != nil && !strings.HasSuffix(e.Name, "|help") && !strings.HasPrefix(e.Name, "cluster|") {
			all = append(all, Declaration{e.Group, e.Usage(), e.Summary})
		}
	}
	return all
}
