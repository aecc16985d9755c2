package server

import (
	"bytes"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/internal/glob"
)

var configCommands = family{Group: "server", Commands: []def{
	{Name: "config", Summary: "Shows and changes the settings.", Arity: -2},
	{
		Name: "config|get", Syntax: "pattern [pattern ...]", Summary: "Reads the settings whose names match.",
		Arity: -3, Flags: aboutOthers, Run: (*client).configGet,
	},
	{
		Name: "config|set", Syntax: "name value [name value ...]", Summary: "Changes settings until the next start: all of them, or none.",
		Arity: -4, Flags: aboutOthers, Run: (*client).configSet,
	},
	{
		Name: "config|rewrite", Summary: "Writes the present settings to the configuration file.",
		Arity: 2, Flags: aboutOthers, Run: (*client).configRewrite,
	},
	{
		Name: "config|resetstat", Summary: "Sets the counters of INFO to zero.",
		Arity: 2, Flags: aboutOthers, Run: (*client).configResetStat,
	},
}}

func (c *client) configGet() error {
	f := beginFields(&c.out)
	for name, setting := range config.Names() {
		matches := func(pattern []byte) bool {
			return bytes.EqualFold(pattern, []byte(name)) || !setting.Hidden && glob.Match(bytes.ToLower(pattern), name)
		}
		if slices.ContainsFunc(c.call.Args[2:], matches) {
			f.add(name).String(setting.In(&c.server.config).String())
		}
	}
	f.end()
	return nil
}

func errConfigSet(name, reason string) error {
	return command.Errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %s", name, reason)
}

func (c *client) configSet() error {
	s, args := c.server, c.call.Args[2:]
	if len(args)%2 != 0 {
		return command.ErrSyntax
	}
	var settings []*config.Setting
	for pair := range slices.Chunk(args, 2) {
		switch setting := config.Find(string(pair[0])); {
		case setting == nil:
			return command.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", command.Excerpt(pair[0], 128))
		case setting.Fixed && string(pair[1]) != setting.In(&s.config).String():
			return errConfigSet(string(pair[0]), "can't set immutable config")
		case slices.Contains(settings, setting):
			return errConfigSet(string(pair[0]), "duplicate parameter")
		default:
			settings = append(settings, setting)
		}
	}
	changed := s.config.Clone()
	for i, setting := range settings {
		if err := setting.In(&changed).Set(string(args[2*i+1])); err != nil {
			return errConfigSet(strings.ToLower(string(args[2*i])), err.Error())
		}
	}
	if i := slices.IndexFunc(settings, isAboutTLS); i >= 0 {
		if err := s.loadTLS(&changed); err != nil {
			s.log.Warn().Err(err).Msg("cannot reload TLS")
			return errConfigSet(settings[i].Name, "Unable to update TLS configuration: "+err.Error())
		}
	}
	before := s.config
	s.config = changed
	s.applyAccessSettings(&before)
	s.Reconfigure()
	s.applyLogLevel()
	s.applyMemorySettings()
	c.out.OK()
	return nil
}

func isAboutTLS(setting *config.Setting) bool { return strings.HasPrefix(setting.Name, "tls-") }

func (c *client) configRewrite() error {
	s := c.server
	if s.config.File == "" {
		return command.Error("ERR The server is running without a config file")
	}
	if err := s.config.Rewrite(s.usersForConfig()); err != nil {
		s.log.Warn().Err(err).Msg("cannot rewrite the configuration file")
		return command.Error("ERR Rewriting config file: " + err.Error())
	}
	c.out.OK()
	return nil
}

func (c *client) configResetStat() error {
	clear(c.server.denials[:])
	c.server.resetStats()
	c.server.Keyspace.ResetStats()
	c.out.OK()
	return nil
}

func (s *Server) applyLogLevel() {
	levels := map[string]zerolog.Level{
		"debug": zerolog.TraceLevel, "verbose": zerolog.DebugLevel, "notice": zerolog.InfoLevel,
		"warning": zerolog.WarnLevel, "nothing": zerolog.Disabled,
	}
	zerolog.SetGlobalLevel(levels[s.config.LogLevel])
}
