package server_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"example.org/broker/internal/brokertest"
)

// absent has patterns for the commands of Redis that the broker lacks on purpose.
var absent = map[string]string{
	"arrays": "arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop " +
		"arring arscan arseek arset",
	"vector sets":       "vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim",
	"cluster":           "restore-asking trimslots",
	"Redis's internals": "module|load module|loadex module|unload pfdebug pfselftest",
}

// beyondRedis has patterns for the commands that Redis lacks, or has only with a module or as a Sentinel.
const beyondRedis = "qpush qcancel qlease qack qnack qextend qinfo qpending qredrive xdelay policy policy|* group group|* sentinel sentinel|* snapshot snapshot|* bf.* cl.throttle"

// waitsForItsWork are refused in a transaction, unlike in Redis, because they answer only when they are done.
const waitsForItsWork = "replicaof slaveof failover"

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// declarations returns COMMAND INFO by name, subcommands included.
func declarations(server *brokertest.Server) map[string][]brokertest.Reply {
	all := map[string][]brokertest.Reply{}
	for _, command := range server.Dial().Do("COMMAND").Elems {
		for _, info := range append(command.Elems[9].Elems, command) {
			all[strings.ToLower(info.Elems[0].Text)] = info.Elems
		}
	}
	return all
}

// comparableParts leaves out Redis's notes, its tips for clusters, and a flag about how its replicas load.
func comparableParts(info []brokertest.Reply) map[string]string {
	var specs []string
	for _, spec := range info[8].Elems {
		specs = append(specs, spec.Field("flags").String(), spec.Field("begin_search").String(), spec.Field("find_keys").String())
	}
	flags := strings.Replace(strings.Join(info[2].Strings(), " "), " no_async_loading", "", 1)
	if matchesAny(waitsForItsWork, info[0].Text) {
		flags = strings.TrimSuffix(flags, " no_multi")
	}
	return map[string]string{
		"arity":          info[1].Text,
		"flags":          flags,
		"key positions":  info[3].Text + " " + info[4].Text + " " + info[5].Text,
		"ACL categories": info[6].String(),
		"key specs":      strings.Join(specs, " "),
	}
}

func TestCommandsAreDeclaredAsInRedis(t *testing.T) {
	ours, theirs := declarations(brokertest.Start(t)), declarations(brokertest.StartRedis(t))
	for name, info := range ours {
		if theirs[name] == nil {
			if !matchesAny(beyondRedis, name) {
				t.Errorf("Redis has no %s", name)
			}
			continue
		}
		want := comparableParts(theirs[name])
		for part, got := range comparableParts(info) {
			if got != want[part] {
				t.Errorf("%s: %s\n got %s\nwant %s", name, part, got, want[part])
			}
		}
	}
	for name := range theirs {
		var reason string
		for subject, patterns := range absent {
			if matchesAny(patterns, name) {
				reason = subject
			}
		}
		if ours[name] == nil && reason == "" {
			t.Errorf("%s is missing", name)
		} else if ours[name] != nil && reason != "" {
			t.Errorf("%s is there, but listed as absent with %s", name, reason)
		}
	}
}
