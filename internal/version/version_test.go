package version

import (
	"runtime/debug"
	"testing"
)

func TestCommitNamesTheSource(t *testing.T) {
	checkout := func(modified string) debug.BuildInfo {
		return debug.BuildInfo{Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc123"}, {Key: "vcs.modified", Value: modified}}}
	}
	for want, info := range map[string]debug.BuildInfo{
		"abc123":            checkout("false"),
		"abc123 (modified)": checkout("true"),
		"v1.2.3":            {Main: debug.Module{Version: "v1.2.3", Sum: "h1:x"}},
		"unknown":           {Main: debug.Module{Version: "(devel)"}},
	} {
		if got := commitOf(&info); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
