package pubsub

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/internal/glob"
	"example.org/broker/internal/resp"
)

// Call is a pub/sub command being executed.
type Call struct {
	Args       [][]byte
	Reply      *resp.Writer
	Hub        *Hub
	Subscriber *Subscriber
}

const (
	always     = cmd.PubSub | cmd.Loading | cmd.Stale
	subscribes = always | cmd.NoScript | cmd.Subscribed
)

// Commands are the pub/sub commands.
var Commands = cmd.Family[*Call]{Group: "pubsub", Commands: []cmd.Def[*Call]{
	{
		Name: "publish", Syntax: "channel message", Summary: "Sends a message to a channel's subscribers, and counts them.",
		Arity: 3, Flags: always | cmd.Fast | cmd.Pausable, Run: publish,
	},
	{
		Name: "subscribe", Syntax: "channel [channel ...]", Summary: "Receives the messages of channels.",
		Arity: -2, Flags: subscribes | cmd.DenyOOM, Run: channel.subscribe,
	},
	{
		Name: "unsubscribe", Syntax: "[channel [channel ...]]", Summary: "Leaves some channels, or all.",
		Arity: -1, Flags: subscribes, Run: channel.unsubscribe,
	},
	{
		Name: "psubscribe", Syntax: "pattern [pattern ...]", Summary: "Receives the messages of all channels that match.",
		Arity: -2, Flags: subscribes | cmd.DenyOOM, Run: pattern.subscribe,
	},
	{
		Name: "punsubscribe", Syntax: "[pattern [pattern ...]]", Summary: "Leaves some patterns, or all.",
		Arity: -1, Flags: subscribes, Run: pattern.unsubscribe,
	},
	{
		Name: "spublish", Syntax: "shardchannel message", Summary: "PUBLISH to a shard channel, which patterns do not match.",
		Arity: 3, Flags: always | cmd.Fast | cmd.Pausable, Keys: cmd.Key(cmd.NotKey), Run: publishToShard,
	},
	{
		Name: "ssubscribe", Syntax: "shardchannel [shardchannel ...]", Summary: "Receives the messages of shard channels.",
		Arity: -2, Flags: subscribes | cmd.DenyOOM, Keys: cmd.AllKeys(cmd.NotKey), Run: shardChannel.subscribe,
	},
	{
		Name: "sunsubscribe", Syntax: "[shardchannel [shardchannel ...]]", Summary: "Leaves some shard channels, or all.",
		Arity: -1, Flags: subscribes, Keys: cmd.AllKeys(cmd.NotKey), Run: shardChannel.unsubscribe,
	},
	{Name: "pubsub", Summary: "Shows who is subscribed to what.", Arity: -2},
	{
		Name: "pubsub|channels", Syntax: "[pattern]", Summary: "Lists the channels that have subscribers.",
		Arity: -2, Flags: always, Run: channel.list,
	},
	{
		Name: "pubsub|numsub", Syntax: "[channel [channel ...]]", Summary: "Counts the subscribers of channels.",
		Arity: -2, Flags: always, Run: channel.countSubscribers,
	},
	{
		Name: "pubsub|numpat", Summary: "Counts the patterns that have subscribers.",
		Arity: 2, Flags: always, Run: countPatterns,
	},
	{
		Name: "pubsub|shardchannels", Syntax: "[pattern]", Summary: "Lists the shard channels that have subscribers.",
		Arity: -2, Flags: always, Run: shardChannel.list,
	},
	{
		Name: "pubsub|shardnumsub", Syntax: "[shardchannel [shardchannel ...]]", Summary: "Counts the subscribers of shard channels.",
		Arity: -2, Flags: always, Run: shardChannel.countSubscribers,
	},
}}

func publish(c *Call) error {
	if err := c.Hub.Keep(c.Args[1], c.Args[2]); err != nil {
		return err
	}
	c.Reply.Int(c.Hub.Publish(c.Args[1], c.Args[2]))
	return nil
}

func publishToShard(c *Call) error {
	if err := c.Hub.Keep(c.Args[1], c.Args[2]); err != nil {
		return err
	}
	name := c.Args[1]
	c.Reply.Int(c.Hub.deliver(c.Hub.topics[shardChannel][string(name)], shardChannel, name, c.Args[2]))
	return nil
}

func (k kind) subscribe(c *Call) error {
	for _, name := range c.Args[1:] {
		c.Hub.subscribe(c.Subscriber, k, name)
		k.confirm(c, words[k].subscribe, name)
	}
	return nil
}

func (k kind) unsubscribe(c *Call) error {
	names := c.Args[1:]
	if len(names) == 0 {
		names = nil
		for _, name := range c.Subscriber.names(k) {
			names = append(names, []byte(name))
		}
	}
	if len(names) == 0 {
		k.confirm(c, words[k].unsubscribe, nil)
	}
	for _, name := range names {
		c.Hub.unsubscribe(c.Subscriber, k, string(name))
		k.confirm(c, words[k].unsubscribe, name)
	}
	return nil
}

// confirm answers for one name, or for none if it is nil.
func (k kind) confirm(c *Call, word string, name []byte) {
	c.Reply.Push(3)
	c.Reply.String(word)
	if name == nil {
		c.Reply.Null()
	} else {
		c.Reply.Bulk(name)
	}
	if channels, patterns, shardChannels := c.Subscriber.Counts(); k == shardChannel {
		c.Reply.Int(shardChannels)
	} else {
		c.Reply.Int(channels + patterns)
	}
}

func (k kind) list(c *Call) error {
	if len(c.Args) > 3 {
		return cmd.ErrSubcommand(c.Args)
	}
	start, count := c.Reply.Mark(), 0
	for name := range c.Hub.topics[k] {
		if len(c.Args) == 2 || glob.Match(c.Args[2], name) {
			c.Reply.String(name)
			count++
		}
	}
	c.Reply.EndArray(start, count)
	return nil
}

func (k kind) countSubscribers(c *Call) error {
	c.Reply.Array(2 * len(c.Args[2:]))
	for _, name := range c.Args[2:] {
		count := 0
		if t := c.Hub.topics[k][string(name)]; t != nil {
			count = len(t.subscriptions)
		}
		c.Reply.Bulk(name)
		c.Reply.Int(count)
	}
	return nil
}

func countPatterns(c *Call) error {
	c.Reply.Int(len(c.Hub.topics[pattern]))
	return nil
}
