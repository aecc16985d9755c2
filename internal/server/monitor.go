package server

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/broker/internal/command"
)

var monitorCommands = family{Group: "server", Commands: []def{
	{
		Name: "monitor", Summary: "Shows every command as it is executed, but for administrative ones.",
		Arity: 1, Flags: aboutOthers, Run: (*client).monitor,
	},
}}

func (c *client) monitor() error {
	if !c.call.CanBlock {
		return command.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if !c.monitoring { // Redis does not answer a second time either
		c.monitoring, c.server.monitors = true, append(c.server.monitors, c)
		c.out.OK()
	}
	return nil
}

func (c *client) stopMonitoring() {
	if s := c.server; c.monitoring {
		c.monitoring, s.monitors = false, slices.DeleteFunc(s.monitors, func(other *client) bool { return other == c })
	}
}

// showMonitors follows a command. One that blocks is shown when it first runs.
func (c *client) showMonitors(cmd *entry, args [][]byte) {
	if !c.call.Retried && !cmd.Flags.Has(command.Admin|command.SkipMonitor) {
		c.showWords(redacted(cmd, args))
	}
}

func (c *client) showWords(args [][]byte) {
	s := c.server
	now, from := s.epoch+s.now, c.addr
	if c.call.InScript {
		from = "lua"
	} else if c.overUnixSocket {
		from = "unix:" + strings.TrimSuffix(from, ":0")
	}
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", now/time.Second, (now % time.Second).Microseconds(), c.call.DB.Index(), from)
	for _, arg := range args {
		line = appendQuoted(append(line, ' '), arg)
	}
	text := string(line)
	for _, monitor := range s.monitors {
		if !monitor.closing { // or it might never get to the end of its output
			monitor.nextMessageAboutData().Status(text)
		}
	}
}

// appendQuoted writes a word in printable ASCII, as an inline command would have it.
func appendQuoted(dst, word []byte) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range word {
		if ' ' <= c && c <= '~' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte("\"\\\n\r\t\a\b", c); i >= 0 {
			dst = append(dst, '\\', `"\nrtab`[i])
		} else {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		}
	}
	return append(dst, '"')
}
