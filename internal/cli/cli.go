// Package cli is the broker's command line: its flags, subcommands, signals and exit codes.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"example.org/broker/internal/bench"
	"example.org/broker/internal/config"
	"example.org/broker/internal/host"
	"example.org/broker/internal/server"
	"example.org/broker/internal/version"
)

const usage = `broker is a durable message broker that speaks the Redis protocol.

Usage:
  broker [flags]         serve
  broker bench [...]     measure any server that speaks the protocol (see broker bench --help)

Flags:
`

// Main runs the command line and returns the exit code: 1 for a failure, 2 for bad arguments.
func Main(args []string) int {
	if len(args) > 0 && args[0] == "bench" {
		return bench.Main(args[1:], os.Stdout, os.Stderr)
	}
	cfg, done, err := parseFlags(args, os.Stdout)
	if err != nil {
		fmt.Fprintf(os.Stderr, "broker: %v (see broker --help)\n", err)
		return 2
	}
	if done {
		return 0
	}
	log := newLogger(os.Stderr)
	if err := serve(cfg, log); err != nil {
		zerolog.SetGlobalLevel(zerolog.ErrorLevel) // whatever loglevel says
		log.Error().Msg(err.Error())
		return 1
	}
	return 0
}

// parseFlags returns the settings, or done if the flags only asked for a text.
func parseFlags(args []string, stdout io.Writer) (cfg config.Config, done bool, err error) {
	cfg = config.Default()
	flags := pflag.NewFlagSet("broker", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	for _, setting := range config.Settings {
		flags.Var(flagValue{setting.In(&cfg)}, setting.Name, setting.Help)
		flags.Lookup(setting.Name).DefValue = setting.Default
	}
	showVersion := flags.BoolP("version", "v", false, "Print the version.")

	switch err = flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprint(stdout, usage, flags.FlagUsagesWrapped(110))
		return cfg, true, nil
	case err != nil:
		return cfg, false, err
	case flags.NArg() > 0:
		return cfg, false, fmt.Errorf("unexpected argument %q; quote a value that has several words", flags.Arg(0))
	case *showVersion:
		fmt.Fprintf(stdout, "broker %s, compatible with Redis %s\n", version.Broker, version.Redis)
	}
	return cfg, *showVersion, nil
}

type flagValue struct{ config.Value }

func (flagValue) Type() string { return "value" }

// newLogger writes for people on a terminal, and JSON anywhere else.
func newLogger(out *os.File) zerolog.Logger {
	var w io.Writer = out
	if term.IsTerminal(int(out.Fd())) {
		w = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(w).With().Timestamp().Logger()
}

func serve(cfg config.Config, log zerolog.Logger) error {
	// From before recovery on, so that an early signal also gives a clean stop.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	signal.Ignore(syscall.SIGPIPE)
	host.PaceCollector()

	s, err := server.Open(cfg, server.Options{Log: log})
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	go func() {
		log.Info().Stringer("signal", <-signals).Msg("stopping")
		s.Stop()
	}()
	if err := s.Run(); err != nil {
		return fmt.Errorf("stopped by a failure: %w", err)
	}
	return nil
}
