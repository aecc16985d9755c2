package server

import (
	"cmp"
	"fmt"
	"strings"
)

// describe is the client's line in CLIENT LIST. Of the fields about Redis's buffers, argv-mem, rbs, rbp,
// obl and oll are always 0: arguments stay in the input, and omem has all of the output.
func (c *client) describe() string {
	descriptor, queued, last := c.conn.Descriptor(), -1, "NULL"
	if c.transaction.open {
		queued = len(c.transaction.queued)
	}
	if c.lastCommand != nil {
		last = c.lastCommand.Name
	}
	events := strings.Join(flagsOf([]flag{{"r", c.wantsInput()}, {"w", c.socketFull}}), "")
	channels, patterns, shardChannels := c.subscriber.Counts()
	return fmt.Sprintf("id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d watch=%d "+
		"qbuf=%d qbuf-free=%d argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=0 omem=%d tot-mem=%d events=%s cmd=%s user=%s redir=%d "+
		"resp=%d lib-name=%s lib-ver=%s io-thread=0 tot-net-in=%d tot-net-out=%d tot-cmds=%d\n",
		c.id, c.addr, c.localAddr, descriptor, c.name, c.age(), seconds(c.server.now-c.activeAt), c.flags(), c.call.DB.Index(),
		channels, patterns, shardChannels, queued, c.transaction.watcher.Len(),
		len(c.pending()), cap(c.buffer)-len(c.buffer), c.transaction.size, c.out.Len(), c.memory(), events, last, c.user.Name, c.redirect(),
		c.protocol(), c.libName, c.libVersion, c.bytesIn, c.bytesOut, c.commandCount)
}

func (c *client) flags() string {
	t := cmp.Or(c.tracker, &tracker{})
	return cmp.Or(strings.Join(flagsOf([]flag{
		{"O", c.monitoring}, {"S", c.isReplica()}, {"P", c.subscriber.Subscribed()}, {"x", c.transaction.open}, {"b", c.isBlocked()},
		{"t", c.tracker != nil}, {"R", t.redirectBroken}, {"B", t.broadcast}, {"d", c.transaction.watcher.Spoiled()},
		{"c", c.closing}, {"U", c.overUnixSocket}, {"e", c.noEvict}, {"T", c.call.NoTouch},
	}), ""), "N")
}

// isBlocked reports whether the client waits in a blocking command, or for the end of a pause.
func (c *client) isBlocked() bool { return c.wait.active() || c.server.postponed.has(c) }

func (c *client) age() int64 { return seconds(c.server.now - c.connectedAt) }
