// Package cli is the broker's command line: its flags, subcommands, signals and exit codes.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"example.org/broker/internal/config"
	"example.org/broker/internal/exit"
	"example.org/broker/internal/host"
	"example.org/broker/internal/progress"
	"example.org/broker/internal/server"
)

// Main runs the command line and returns the exit code: 1 for a failure, 2 for bad arguments or settings.
func Main(args []string) int {
	if sub := findSubcommand(args); sub != nil {
		return sub.main(args[1:], os.Stdout, os.Stderr)
	}
	line, err := parseCommandLine(args)
	switch {
	case err != nil:
		return badUsage(err)
	case line.help:
		printHelp(os.Stdout)
		return exit.OK
	case line.version:
		return printVersion(nil, os.Stdout, os.Stderr)
	}
	line.Environment = os.Environ()
	cfg, notes, err := config.Load(line.Sources)
	if err != nil {
		return badUsage(err)
	}

	out := os.Stderr
	if cfg.LogFile != "" {
		if out, err = os.OpenFile(cfg.Path(cfg.LogFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640); err != nil {
			return badUsage(fmt.Errorf("logfile: %w", err))
		}
		defer out.Close()
	}
	log := newLogger(out)
	if err := serve(cfg, notes, log); err != nil {
		zerolog.SetGlobalLevel(zerolog.ErrorLevel) // whatever loglevel says
		log.Error().Msg(err.Error())
		if out != os.Stderr {
			fmt.Fprintln(os.Stderr, "broker:", err)
		}
		if _, isSetting := errors.AsType[server.UsersError](err); isSetting {
			return exit.Usage
		}
		return exit.Failure
	}
	return exit.OK
}

func badUsage(err error) int { return exit.Report("broker", os.Stderr, exit.Usagef("%w", err)) }

// newLogger writes for people on a terminal, and JSON anywhere else.
func newLogger(out *os.File) zerolog.Logger {
	var w io.Writer = out
	if progress.IsTerminal(out) {
		w = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(w).With().Timestamp().Logger()
}

// prepareProcess precedes any work on data.
func prepareProcess() {
	syscall.Umask(0o077) // Badger would let others read some of its files
	host.SpareProcessors()
	host.PaceCollector()
}

func serve(cfg config.Config, notes config.Notes, log zerolog.Logger) error {
	// From before recovery on, so that an early signal also gives a clean stop.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	signal.Ignore(syscall.SIGPIPE)
	prepareProcess()

	logNotes(log, notes)
	for {
		err := run(cfg, log, signals)
		if !errors.Is(err, server.ErrRefill) {
			return err
		}
		log.Error().Msg(err.Error())
	}
}

// run serves until a signal or a failure.
func run(cfg config.Config, log zerolog.Logger, signals <-chan os.Signal) error {
	s, err := server.Open(cfg.Clone(), server.Options{Log: log})
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	if cfg.PidFile != "" {
		// As in Redis a failure is not fatal: its stock file names a place that only root can write to.
		path := cfg.Path(cfg.PidFile)
		if err := writePid(path); err != nil {
			log.Warn().Err(err).Msg("cannot write pidfile")
		} else {
			defer os.Remove(path)
		}
	}
	ended := make(chan struct{})
	defer close(ended)
	go func() {
		select {
		case received := <-signals:
			log.Info().Stringer("signal", received).Msg("stopping")
			s.Stop()
		case <-ended:
		}
	}()
	if err := s.Run(); err != nil {
		return fmt.Errorf("stopped by a failure: %w", err)
	}
	return nil
}

func writePid(path string) error {
	if err := os.WriteFile(path, []byte(strconv.Itoa(os.Getpid())+"\n"), 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // in spite of the umask
}

func logNotes(log zerolog.Logger, notes config.Notes) {
	if len(notes.NoEffect) > 0 {
		log.Info().Strs("settings", notes.NoEffect).Msg("these settings of Redis have no effect here; every write is stored regardless")
	}
	if len(notes.OldNames) > 0 {
		log.Info().Strs("settings", notes.OldNames).Msg("these settings have newer names")
	}
	if len(notes.UnknownVariables) > 0 {
		log.Warn().Strs("variables", notes.UnknownVariables).Msg("these environment variables name no setting")
	}
}
