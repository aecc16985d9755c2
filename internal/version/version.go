// Package version says which release this is.
package version

import (
	"cmp"
	"runtime/debug"
)

const (
	// Broker is our own version. The release's files are named after it.
	Broker = "0.3.0"
	// Redis is the version whose behaviour we follow, and that clients are told.
	Redis = "8.8.0"
)

// Commit names the source that this program was built from.
func Commit() string {
	info, _ := debug.ReadBuildInfo()
	return commitOf(cmp.Or(info, new(debug.BuildInfo)))
}

func commitOf(info *debug.BuildInfo) string {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	switch revision := settings["vcs.revision"]; {
	case revision != "" && settings["vcs.modified"] == "true":
		return revision + " (modified)"
	case revision != "":
		return revision
	case info.Main.Sum != "": // fetched as a module, whose version is a tag or ends in the commit
		return info.Main.Version
	}
	return "unknown"
}
