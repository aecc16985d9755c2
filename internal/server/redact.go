package server

import (
	"slices"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
)

// redacted returns a command's words without passwords, for MONITOR and the slow log. In a command that
// can carry one, only words that are known to be harmless stay, since a mistyped command is shown too.
func redacted(cmd *entry, args [][]byte) [][]byte {
	var harmless func(i int) bool
	switch cmd.Name {
	case "auth":
		harmless = func(i int) bool { return i == 0 }
	case "acl|setuser", "acl|getuser", "acl|deluser":
		harmless = func(i int) bool { return i < 2 }
	case "acl|dryrun":
		harmless = func(i int) bool { return i < 4 }
	case "command|getkeys", "command|getkeysandflags": // clients ask so about MIGRATE before they send it
		harmless = func(i int) bool { return i < 3 }
	case "hello":
		harmless = func(i int) bool {
			return i == 0 || i == 1 && len(args[i]) == 1 || command.Is(args[i], "AUTH") || command.Is(args[i], "SETNAME") ||
				command.Is(args[i-1], "SETNAME") && !command.Is(args[max(i-2, 0)], "AUTH")
		}
	case "config|set":
		harmless = func(i int) bool {
			setting := config.Find(string(args[i&^1]))
			return i < 2 || setting != nil && (i%2 == 0 || !setting.Secret)
		}
	case "migrate":
		after := func(i int, option string) bool { return i > 6 && command.Is(args[i-1], option) }
		harmless = func(i int) bool { return !after(i, "AUTH") && !after(i, "AUTH2") && !after(i-1, "AUTH2") }
	default:
		return args
	}
	shown := slices.Clone(args)
	for i := range shown {
		if !harmless(i) {
			shown[i] = []byte(acl.Redacted)
		}
	}
	return shown
}
