package cli

import (
	"fmt"
	"strings"
	"testing"

	"example.org/broker/internal/config"
)

func TestFlagsAreReadAsByRedis(t *testing.T) {
	for want, args := range map[string][]string{
		`a.conf port["1"]`:                     {"a.conf", "--port", "1"},
		` save[""] appendonly["yes"]`:          {"--save", "", "--appendonly", "yes"},
		` save[] bind["127.0.0.1" "-::1"]`:     {"--save", "--bind", "127.0.0.1", "-::1"},
		` requirepass["--a b"] port["1"]`:      {"--requirepass", "--a b", "--PORT=1"},
		` maxmemory["1gb"] requirepass["a=b"]`: {"--maxmemory '1gb'", "--requirepass a=b"},
	} {
		line, err := parseCommandLine(args)
		got := line.File
		for _, flag := range line.Flags {
			got += fmt.Sprintf(" %s%q", flag.Name, flag.Args)
		}
		if err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", args, got, err, want)
		}
	}
	for _, args := range [][]string{{"-p", "1"}, {"a.conf", "b.conf"}, {"--"}, {"--port '1"}} {
		if _, err := parseCommandLine(args); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}

func TestHelpHasEverySettingInOrder(t *testing.T) {
	var help strings.Builder
	printHelp(&help)
	rest, found := help.String(), false
	for _, setting := range config.Settings {
		if _, rest, found = strings.Cut(rest, "  --"+setting.Name+" "); !found {
			t.Fatalf("%s is missing or out of order", setting.Name)
		}
	}
}
