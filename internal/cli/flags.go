package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"example.org/broker/internal/config"
)

const usage = `broker is a durable message broker that speaks the Redis protocol.

Usage:
  broker [FILE] [--setting value ...]   serve; FILE is in the format of redis.conf
%s
A setting can also be an environment variable: --tls-port is BROKER_TLS_PORT. Flags override variables, and
those the file. --include FILE reads one more file, and --user NAME RULE... declares a user.
`

const helpWidth = 110

type commandLine struct {
	config.Sources
	help, version bool
}

// parseCommandLine reads flags as redis-server does, which no flag package can: a flag takes all the words
// up to the next one, and at least one. It also takes --name=value.
func parseCommandLine(args []string) (line commandLine, _ error) {
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		line.File, args = args[0], args[1:]
	}
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		switch word {
		case "-h", "--help":
			return commandLine{help: true}, nil
		case "-v", "--version":
			return commandLine{version: true}, nil
		}
		flag, err := parseFlag(word)
		if err != nil {
			return line, err
		}
		for len(args) > 0 && (!strings.HasPrefix(args[0], "--") || len(flag.Args) == 0 && flag.Name != "save") {
			flag.Args, args = append(flag.Args, args[0]), args[1:]
		}
		line.Flags = append(line.Flags, flag)
	}
	return line, nil
}

// parseFlag reads "--name", "--name=value" or, in one word, "--name value ...".
func parseFlag(word string) (flag config.Directive, err error) {
	text, isFlag := strings.CutPrefix(word, "--")
	if name, value, joined := strings.Cut(text, "="); joined && !strings.Contains(name, " ") {
		flag = config.Directive{Name: strings.ToLower(name), Args: []string{value}}
	} else {
		flag, err = config.ParseLine(text)
	}
	if err == nil && (!isFlag || flag.Name == "") {
		err = errors.New("a flag is two dashes and a setting's name, as in --port 6380")
	}
	flag.Where = "command line"
	return flag, err
}

func printHelp(out io.Writer) {
	fmt.Fprintf(out, usage, listSubcommands())
	for _, topic := range config.Topics {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		for _, setting := range topic.Settings {
			flags.String(setting.Name, setting.Default, setting.Help)
		}
		fmt.Fprintf(out, "\n%s:\n%s", topic.Title, flags.FlagUsagesWrapped(helpWidth))
	}
}
