package server

import (
	"cmp"
	"slices"
	"strings"

	"example.org/broker/internal/command"
)

var cachingCommands = family{Group: "connection", Category: "connection", Commands: []def{
	{
		Name: "client|tracking", Summary: "Has the connection told when keys that it may have cached change.",
		Syntax: "<ON | OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
		Arity:  -3, Flags: aboutSelf, Run: (*client).clientTracking,
	},
	{
		Name: "client|caching", Syntax: "<YES | NO>", Summary: "Says whether to track the keys of the next command or transaction.",
		Arity: 3, Flags: aboutSelf, Run: (*client).clientCaching,
	},
	{
		Name: "client|getredir", Summary: "Tells which client gets the connection's invalidations.",
		Arity: 2, Flags: aboutSelf, Run: (*client).clientGetRedirect,
	},
	{
		Name: "client|trackinginfo", Summary: "Tells how the connection's keys are tracked.",
		Arity: 2, Flags: aboutSelf, Run: (*client).clientTrackingInfo,
	},
}}

func (c *client) clientTracking() error {
	options, err := c.server.parseTracker(c.call.Args[3:])
	switch {
	case err != nil:
	case command.Is(c.call.Args[2], "OFF"):
		c.stopTracking()
	case !command.Is(c.call.Args[2], "ON"):
		err = command.ErrSyntax
	default:
		if err = options.check(c.tracker); err == nil {
			if options.broadcast && options.prefixes == nil {
				options.prefixes = []string{""}
			}
			c.startTracking(options)
		}
	}
	return c.okUnless(err)
}

func (s *Server) parseTracker(args [][]byte) (_ *tracker, err error) {
	t := &tracker{}
	for ; len(args) > 0; args = args[1:] {
		switch option := args[0]; {
		case command.Is(option, "BCAST"):
			t.broadcast = true
		case command.Is(option, "OPTIN"):
			t.optIn = true
		case command.Is(option, "OPTOUT"):
			t.optOut = true
		case command.Is(option, "NOLOOP"):
			t.noLoop = true
		case command.Is(option, "PREFIX") && len(args) > 1:
			t.prefixes, args = append(t.prefixes, string(args[1])), args[1:]
		case command.Is(option, "REDIRECT") && len(args) > 1:
			if t.redirect != 0 {
				return nil, command.Error("ERR A client can only redirect to a single other client")
			}
			if t.redirect, err = command.Int(args[1]); err != nil {
				return nil, err
			}
			if args = args[1:]; s.clients[t.redirect] == nil {
				return nil, command.Error("ERR The client ID you want redirect to does not exist")
			}
		default:
			return nil, command.ErrSyntax
		}
	}
	return t, nil
}

// check refuses options that contradict each other or the present ones, which are nil if tracking is off.
func (t *tracker) check(present *tracker) error {
	const cannotSwitch = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !t.broadcast && t.prefixes != nil:
		return command.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case present != nil && present.broadcast != t.broadcast:
		return command.Error("ERR You can't switch BCAST mode on/off" + cannotSwitch)
	case t.broadcast && (t.optIn || t.optOut):
		return command.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case t.optIn && t.optOut:
		return command.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case present == nil:
		return checkPrefixes(t.prefixes, nil)
	case t.optIn && present.optOut || t.optOut && present.optIn:
		return command.Error("ERR You can't switch OPTIN/OPTOUT mode" + cannotSwitch)
	}
	return checkPrefixes(t.prefixes, present.prefixes)
}

// checkPrefixes refuses a given prefix that overlaps another. Once they are sorted, only neighbours
// need comparing.
func checkPrefixes(given, existing []string) error {
	all := slices.Concat(given, existing)
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(all[a], all[b]) })
	for i := 1; i < len(order); i++ {
		first, second := min(order[i-1], order[i]), max(order[i-1], order[i])
		if first < len(given) && strings.HasPrefix(all[order[i]], all[order[i-1]]) {
			other := "another provided"
			if second >= len(given) {
				other = "an existing"
			}
			return command.Errorf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.", all[first], other, all[second])
		}
	}
	return nil
}

func (c *client) clientCaching() error {
	t, yes := c.tracker, command.Is(c.call.Args[2], "YES")
	switch {
	case t == nil:
		return command.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case !yes && !command.Is(c.call.Args[2], "NO"):
		return command.ErrSyntax
	case yes && !t.optIn:
		return command.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case !yes && !t.optOut:
		return command.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	t.opted = true
	c.out.OK()
	return nil
}

// redirect is the ID of the client that gets the invalidations: 0 for this one, and -1 for none.
func (c *client) redirect() int64 {
	if c.tracker == nil {
		return -1
	}
	return c.tracker.redirect
}

func (c *client) clientGetRedirect() error {
	c.out.Int64(c.redirect())
	return nil
}

func (c *client) clientTrackingInfo() error {
	t := cmp.Or(c.tracker, &tracker{})
	flags := flagsOf([]flag{
		{"on", c.tracker != nil}, {"off", c.tracker == nil}, {"bcast", t.broadcast},
		{"optin", t.optIn}, {"caching-yes", t.optIn && t.opted}, {"optout", t.optOut}, {"caching-no", t.optOut && t.opted},
		{"noloop", t.noLoop}, {"broken_redirect", t.redirectBroken},
	})
	c.out.Map(3)
	c.out.String("flags")
	writeSet(&c.out, flags)
	c.out.String("redirect")
	c.out.Int64(c.redirect())
	c.out.String("prefixes")
	c.out.Strings(t.prefixes...)
	return nil
}
