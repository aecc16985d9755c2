// Package inproc runs commands on the server of this process, as one of its users. A connection is a
// client like any other, so protected mode, passwords, certificates and ACLs hold as they do on a socket.
//
//	conn, err := inproc.Dial(ctx, server, caller, inproc.Options{Name: "metrics", Quiet: true})
//	defer conn.Close()
//	replies, err := conn.Pipeline([]string{"LLEN", "jobs"}, []string{"XLEN", "events"})
package inproc

import (
	"bufio"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"net"
	"strconv"
	"strings"

	"example.org/broker/internal/resp"
)

// Error is an error reply, or the server's reason for refusing a connection.
type Error string

func (e Error) Error() string { return string(e) }

// The reasons for which the server cannot be reached at all.
const (
	ErrLoading Error = "LOADING The broker is recovering its data."
	ErrClosed  Error = "CLOSED The broker has closed the connection."
)

// Code is the first word of an [Error], such as NOPERM. It is empty for any other error.
func Code(err error) string {
	reply, _ := errors.AsType[Error](err)
	code, _, _ := strings.Cut(string(reply), " ")
	return code
}

// Login is a user's name and password.
type Login struct {
	User     string
	Password [sha256.Size]byte // only its digest, so that a session may keep it
}

// NewLogin returns a Login, which is the default user's if the name is empty.
func NewLogin(user, password string) *Login {
	if user == "" {
		user = "default"
	}
	return &Login{user, sha256.Sum256([]byte(password))}
}

// Caller is the one for whom commands are run.
type Caller struct {
	Remote, Local net.Addr
	// Chains are the verified chains of its TLS certificate, if it showed one.
	Chains [][]*x509.Certificate
	// Login is nil for a caller that gave no password.
	Login *Login
}

// Options say what a connection is for.
type Options struct {
	// Name is what CLIENT LIST shows.
	Name string
	DB   int
	// Quiet is for looking without being seen. Such a connection cannot write, and reads on a follower
	// too. Its commands change no key's idle time, and stay out of INFO's counters, MONITOR, the slow log
	// and ACL LOG.
	Quiet bool
}

// Grant is who the server has taken a caller for.
type Grant struct {
	User string
	// Rights is the same for two connections only if their users may see the same.
	Rights string
}

// Listing is some names that may be many. Its value is the command that a user needs in order to see them.
type Listing string

// The listings. Clients are named by their IDs. AwaitedLists are the keys, of any database and whether or
// not they exist, on which a list's pop is blocked.
const (
	Clients       Listing = "CLIENT LIST"
	Channels      Listing = "PUBSUB CHANNELS"
	ShardChannels Listing = "PUBSUB SHARDCHANNELS"
	AwaitedLists  Listing = "SCAN 0"
)

// Server is the server's side. Any goroutine may call it.
type Server interface {
	// Attach makes a logged-in RESP3 client of conn, or fails with DENIED, NOAUTH, WRONGPASS, [ErrLoading]
	// or [ErrClosed].
	Attach(ctx context.Context, conn net.Conn, caller Caller, options Options) (Grant, error)
	// List returns up to limit of the names in a listing, if the user may run it. It takes them a few at
	// a time, between other clients' commands.
	List(ctx context.Context, user string, listing Listing, limit int) ([]string, error)
}

// Conn is a connection to the server, for one goroutine.
type Conn struct {
	Grant
	// Clip, if positive, is how many bytes of each string are kept. Reply.Size tells the whole length.
	Clip int

	ctx    context.Context
	server Server
	pipe   net.Conn
	in     *bufio.Reader
	out    []byte
	detach func() bool
}

// disguised is the server's end of a pipe, which has the caller's addresses.
type disguised struct {
	net.Conn
	caller Caller
}

func (d disguised) RemoteAddr() net.Addr { return d.caller.Remote }
func (d disguised) LocalAddr() net.Addr  { return d.caller.Local }

// Dial connects for as long as ctx lasts. It is cheap enough to do for each HTTP request, which also
// checks the password anew.
func Dial(ctx context.Context, server Server, caller Caller, options Options) (_ *Conn, err error) {
	near, far := net.Pipe()
	c := &Conn{ctx: ctx, server: server, pipe: near, in: bufio.NewReaderSize(near, 32<<10)}
	c.detach = context.AfterFunc(ctx, func() { near.Close() })
	c.Grant, err = server.Attach(ctx, disguised{far, caller}, caller, options)
	if err == nil && options.Quiet {
		_, err = c.Pipeline([]string{"READONLY"}) // which only a follower needs, or accepts
	}
	if err == nil && options.DB != 0 {
		_, err = c.Do("SELECT", strconv.Itoa(options.DB))
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close hangs up.
func (c *Conn) Close() {
	c.detach()
	c.pipe.Close()
}

// Do runs a command. An error reply is returned as an [Error].
func (c *Conn) Do(words ...string) (Reply, error) {
	replies, err := c.Pipeline(words)
	if err != nil {
		return Reply{}, err
	}
	return replies[0], replies[0].Err()
}

// Pipeline runs commands, and returns their replies, errors among them.
func (c *Conn) Pipeline(commands ...[]string) ([]Reply, error) {
	err := c.Send(commands...)
	replies := make([]Reply, len(commands))
	for i := 0; err == nil && i < len(replies); i++ {
		replies[i], err = c.Receive()
	}
	return replies, err
}

// Send sends commands without waiting for their replies. The server runs no further ahead of Receive
// than a megabyte of replies.
func (c *Conn) Send(commands ...[]string) error {
	if len(commands) == 0 {
		return nil
	}
	c.out = c.out[:0]
	for _, words := range commands {
		c.out = resp.AppendRequest(c.out, words...)
	}
	_, err := c.pipe.Write(c.out)
	return c.explain(err)
}

// Receive returns the next reply.
func (c *Conn) Receive() (Reply, error) {
	reply, err := read(c.in, c.Clip)
	return reply, c.explain(err)
}

// List is [Server.List] as the connection's user.
func (c *Conn) List(listing Listing, limit int) ([]string, error) {
	return c.server.List(c.ctx, c.User, listing, limit)
}

func (c *Conn) explain(pipeErr error) error {
	switch {
	case pipeErr == nil:
		return nil
	case c.ctx.Err() != nil:
		return c.ctx.Err()
	}
	return ErrClosed
}
