package server

import (
	"maps"
	"slices"

	"example.org/broker/internal/command"
)

const (
	inCluster   = "Answers that this is no cluster."
	reconfigure = command.Admin | command.Stale
)

// clusterCommands answer as a Redis outside a cluster does, which is how clients find that out.
var clusterCommands = family{Group: "cluster", Commands: slices.Concat(
	[]def{
		{Name: "asking", Summary: inCluster, Arity: 1, Flags: command.Fast, Category: "connection", Run: noCluster},
		{
			Name: "readonly", Summary: "Lets the connection read from a follower in a group, whose data may be a little behind.",
			Arity: 1, Flags: anyTime | command.Fast, Category: "connection", Run: (*client).setStaleReads,
		},
		{Name: "readwrite", Summary: "Takes READONLY back.", Arity: 1, Flags: anyTime | command.Fast, Category: "connection", Run: (*client).setStaleReads},
		{Name: "cluster", Syntax: "subcommand [arg [arg ...]]", Summary: inCluster, Arity: -2},
	},
	clusterSubcommands(anyTime, map[string]int{
		"help": 2, "info": 2, "keyslot": 3, "links": 2, "myid": 2, "myshardid": 2, "nodes": 2, "shards": 2, "slot-stats": -4, "slots": 2,
	}),
	clusterSubcommands(command.Stale, map[string]int{"countkeysinslot": 3, "getkeysinslot": 4}),
	clusterSubcommands(anyTime|command.Admin, map[string]int{"count-failure-reports": 3, "replicas": 3, "slaves": 3}),
	clusterSubcommands(reconfigure|command.NoScript, map[string]int{"reset": -2}),
	clusterSubcommands(reconfigure, map[string]int{
		"addslots": -3, "addslotsrange": -4, "bumpepoch": 2, "delslots": -3, "delslotsrange": -4, "failover": -2, "flushslots": 2,
		"forget": 3, "meet": -4, "migration": -4, "replicate": 3, "saveconfig": 2, "set-config-epoch": 3, "setslot": -4, "syncslots": -3,
	}),
)}

func clusterSubcommands(flags command.Flags, arities map[string]int) (defs []def) {
	for _, name := range slices.Sorted(maps.Keys(arities)) {
		defs = append(defs, def{Name: "cluster|" + name, Summary: inCluster, Arity: arities[name], Flags: flags, Run: noCluster})
	}
	return defs
}

func noCluster(*client) error { return command.Error("ERR This instance has cluster support disabled") }
