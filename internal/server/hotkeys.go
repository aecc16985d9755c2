package server

import (
	"math"
	"math/rand/v2"
	"time"

	"example.org/broker/internal/command"
	"example.org/broker/internal/host"
	"example.org/broker/internal/resp"
	"example.org/broker/internal/slot"
	"example.org/broker/internal/topk"
)

var hotkeysCommands = family{Group: "server", Commands: []def{
	{Name: "hotkeys", Summary: "Finds the keys whose commands take the most time or bytes.", Arity: -2},
	{
		Name: "hotkeys|start", Syntax: "METRICS count [CPU] [NET] [COUNT k] [DURATION seconds] [SAMPLE ratio]", Summary: "Starts a new measurement.",
		Arity: -2, Flags: command.Admin | command.NoScript, Run: (*client).hotkeysStart,
	},
	{
		Name: "hotkeys|stop", Summary: "Ends the measurement, and keeps its result.",
		Arity: 2, Flags: command.Admin | command.NoScript, Run: (*client).hotkeysStop,
	},
	{
		Name: "hotkeys|get", Summary: "Tells the result so far.",
		Arity: 2, Flags: command.Admin | command.NoScript, Run: (*client).hotkeysGet,
	},
	{
		Name: "hotkeys|reset", Summary: "Forgets the result of a measurement that has ended.",
		Arity: 2, Flags: command.Admin | command.NoScript, Run: (*client).hotkeysReset,
	},
}}

// longestHotKey bounds the memory of a measurement. Longer keys are not ranked.
const longestHotKey = 4 << 10

// hotkeys is the measurement that runs, or the last one.
type hotkeys struct {
	active bool
	// A ranking is nil unless it was asked for. One is, if there is a measurement at all.
	byTime, byBytes        *topk.Ranking
	count, seconds, sample int64

	began, ended           moment
	time, overhead         time.Duration // of all commands, and of measuring them
	allBytes, sampledBytes int64
}

// moment is a time, with the CPU time that the process had used by then.
type moment struct{ at, user, system time.Duration }

func momentAt(now time.Duration) moment {
	user, system := host.CPUTime()
	return moment{now, user, system}
}

func (h *hotkeys) exists() bool { return h.byTime != nil || h.byBytes != nil }

func (h *hotkeys) stop(now time.Duration) { h.active, h.ended = false, momentAt(now) }

func (h *hotkeys) stopIfDue(now time.Duration) {
	if h.active && h.seconds > 0 && seconds(now-h.began.at) >= h.seconds {
		h.stop(now)
	}
}

// chargeKeys shares out a command's time and bytes among its keys. A script is charged as a whole, to the
// keys that it declares, and a transaction command by command.
func (c *client) chargeKeys(cmd *entry, args [][]byte, took time.Duration, reply resp.Mark) {
	if c.call.InScript || cmd.Name == "exec" || cmd.Name == "hotkeys|start" {
		return
	}
	s, h := c.server, &c.server.hotkeys
	bytes := int64(requestSize(args) + c.out.Since(reply))
	h.time += took
	h.allBytes += bytes
	if h.sample > 1 && rand.Int64N(h.sample) != 0 {
		return
	}
	h.sampledBytes += bytes
	keys := make([][]byte, 0, 8)
	for _, spec := range cmd.Keys {
		if found, _ := spec.Find(args); spec.Flags&command.NotKey == 0 {
			keys = append(keys, found...)
		}
	}
	for _, key := range keys {
		if h.byTime != nil && len(key) <= longestHotKey {
			h.byTime.Add(key, int64(took)/int64(len(keys)))
		}
		if h.byBytes != nil && len(key) <= longestHotKey {
			h.byBytes.Add(key, bytes/int64(len(keys)))
		}
	}
	now := time.Since(s.started) // or the next command would be charged with this
	h.overhead, s.now = h.overhead+now-s.now, now
}

// requestSize is that of a command as clients send it.
func requestSize(args [][]byte) int {
	header := func(n int) int {
		size := len("$0\r\n")
		for ; n >= 10; n /= 10 {
			size++
		}
		return size
	}
	size := header(len(args))
	for _, arg := range args {
		size += header(len(arg)) + len(arg) + len("\r\n")
	}
	return size
}

func (c *client) hotkeysStart() error {
	s := c.server
	if s.hotkeys.active {
		return command.Error("ERR hotkey tracking session already in progress")
	}
	h := hotkeys{active: true, count: 10, sample: 1, began: momentAt(s.now)}
	options, err := h.parseMetrics(c.call.Args[2:])
	for ; err == nil && len(options) > 0; options = options[2:] {
		if len(options) < 2 {
			return command.ErrSyntax
		}
		err = h.parseOption(options[0], options[1])
	}
	if err == nil {
		s.hotkeys = h
		c.out.OK()
	}
	return err
}

// parseMetrics passes over an unknown metric beside a known one, as Redis does.
func (h *hotkeys) parseMetrics(args [][]byte) (rest [][]byte, _ error) {
	if len(args) < 2 || !command.Is(args[0], "METRICS") {
		return nil, command.Error("ERR METRICS parameter is required")
	}
	count, err := command.IntBetween(args[1], 1, 2)
	if err != nil {
		return nil, command.Error("ERR METRICS count must be > 0 and <= 2")
	} else if args = args[2:]; int(count) > len(args) {
		return nil, command.Error("ERR METRICS count does not match number of metric types provided")
	}
	for name, ranking := range map[string]**topk.Ranking{"CPU": &h.byTime, "NET": &h.byBytes} {
		for _, metric := range args[:count] {
			if !command.Is(metric, name) {
				continue
			} else if *ranking != nil {
				return nil, command.Errorf("ERR METRICS %s defined more than once!", name)
			}
			*ranking = new(topk.Ranking)
		}
	}
	if !h.exists() {
		return nil, command.Error("ERR METRICS no valid metrics passed. Supported: CPU|NET")
	}
	return args[count:], nil
}

func (h *hotkeys) parseOption(name, value []byte) error {
	set := func(field *int64, most int64, invalid command.Error) (err error) {
		if *field, err = command.IntBetween(value, 1, most); err != nil {
			return invalid
		}
		return nil
	}
	switch {
	case command.Is(name, "COUNT"):
		return set(&h.count, 64, "ERR COUNT must be between 1 and 64")
	case command.Is(name, "DURATION"):
		return set(&h.seconds, 1_000_000, "ERR DURATION must be between 1 and 1000000")
	case command.Is(name, "SAMPLE"):
		return set(&h.sample, math.MaxInt32, "ERR SAMPLE ratio must be positive")
	case command.Is(name, "SLOTS"):
		return command.Error("ERR SLOTS parameter cannot be used in non-cluster mode")
	}
	return command.ErrSyntax
}

func (c *client) hotkeysStop() error {
	if s := c.server; s.hotkeys.active {
		s.hotkeys.stop(s.now)
		c.out.OK()
	} else {
		c.out.Null()
	}
	return nil
}

func (c *client) hotkeysReset() error {
	if c.server.hotkeys.active {
		return command.Error("ERR hotkey tracking session in progress, stop tracking first")
	}
	c.server.hotkeys = hotkeys{}
	c.out.OK()
	return nil
}

func (c *client) hotkeysGet() error {
	s, h := c.server, &c.server.hotkeys
	if !h.exists() {
		c.out.Null()
		return nil
	}
	c.seesData()
	until := h.ended
	if h.active {
		until = momentAt(s.now)
	}
	c.out.Array(1)
	f := beginFields(&c.out)
	ranking := func(name string, r *topk.Ranking, unit int64) {
		if r == nil {
			return
		}
		top := r.Top(int(h.count))
		f.add(name).Array(2 * len(top))
		for _, key := range top {
			c.out.String(key.Name)
			c.out.Int64(key.Weight / unit)
		}
	}

	f.add("tracking-active").Flag(h.active)
	f.add("sample-ratio").Int64(h.sample)
	f.add("selected-slots").Array(1)
	c.out.Array(2)
	c.out.Int(0)
	c.out.Int(slot.Count - 1)
	f.add("all-commands-all-slots-us").Int64(h.time.Microseconds())
	f.add("net-bytes-all-commands-all-slots").Int64(h.allBytes)
	f.add("collection-start-time-unix-ms").Int64((s.epoch + h.began.at).Milliseconds())
	f.add("collection-duration-ms").Int64((until.at - h.began.at).Milliseconds())
	if h.byTime != nil {
		f.add("total-cpu-time-user-ms").Int64((until.user - h.began.user).Milliseconds())
		f.add("total-cpu-time-sys-ms").Int64((until.system - h.began.system).Milliseconds())
	}
	if h.byBytes != nil {
		f.add("total-net-bytes").Int64(h.sampledBytes)
	}
	ranking("by-cpu-time-us", h.byTime, int64(time.Microsecond))
	ranking("by-net-bytes", h.byBytes, 1)
	f.end()
	return nil
}

func (s *Server) infoHotkeys(r *report) {
	if h := &s.hotkeys; h.exists() {
		r.add("hotkeys-tracking-active", h.active)
		r.add("hotkeys-cmd-cpu-time", h.overhead.Milliseconds())
	}
}
