package cli

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	"example.org/broker/internal/bench"
	"example.org/broker/internal/exit"
	"example.org/broker/internal/version"
	"example.org/broker/storage"
)

// subcommand is something that the program does instead of serving.
type subcommand struct {
	name, syntax, summary string
	// main gets the words after the name, and returns the exit code.
	main func(args []string, stdout, stderr io.Writer) int
}

var subcommands = []subcommand{
	{"bench", "[...]", "measure any server that speaks the protocol", bench.Main},
	{"import", "FILE.rdb [...]", "load a file of Redis or Valkey into an empty directory", importFile},
	{"export", "FILE.rdb [...]", "save the data in a file that Redis or Valkey loads", exportData},
	{"backup", "FILE [...]", "save everything that a broker holds", backupData},
	{"restore", "FILE [...]", "verify a backup, and put it into an empty directory", restoreData},
	{"check", "DIR", "verify a stopped broker's data, without changing it", checkData},
	{"repair", "DIR NEW", "save what is sound of damaged data into a new directory", repairData},
	{"version", "", "print the version, the commit and the data format", printVersion},
}

func findSubcommand(args []string) *subcommand {
	for i, sub := range subcommands {
		if len(args) > 0 && args[0] == sub.name {
			return &subcommands[i]
		}
	}
	return nil
}

func listSubcommands() string {
	var list strings.Builder
	for _, sub := range subcommands {
		fmt.Fprintf(&list, "  broker %-30s %s\n", sub.name+" "+sub.syntax, sub.summary)
	}
	return list.String()
}

func printVersion(_ []string, stdout, _ io.Writer) int {
	fmt.Fprintf(stdout, "broker %s, compatible with Redis %s\n", version.Broker, version.Redis)
	fmt.Fprintf(stdout, "commit %s\ndata format %d\n", version.Commit(), storage.Format)
	fmt.Fprintf(stdout, "built with %s for %s/%s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return exit.OK
}
