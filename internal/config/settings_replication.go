package config

import (
	"math"
	"strconv"
	"strings"
)

// Following holds the settings for following a master.
type Following struct {
	Master         MasterAddress
	User, Password string
	Timeout        int64 // seconds

	TLS               bool
	CertFile, KeyFile string
}

var followingSettings = []Setting{
	{
		Name: "replicaof", Alias: "slaveof", Fixed: true, List: true,
		Help: "The `host and port` of a Redis or Valkey to follow, whose data replaces this one's. REPLICAOF overrides it, also after a restart.",
		In:   func(c *Config) Value { return &c.Following.Master },
	},
	{
		Name: "masterauth", Alias: "primaryauth", Secret: true,
		Help: "The `password` with which to log in to the master.",
		In:   func(c *Config) Value { return &optional{&c.Following.Password} },
	},
	{
		Name: "masteruser", Alias: "primaryuser", Secret: true,
		Help: "The `user` to log in as, if not the default one.",
		In:   func(c *Config) Value { return &optional{&c.Following.User} },
	},
	{
		Name: "repl-timeout", Default: "60",
		Help: "The `seconds` of silence after which a replication link counts as broken.",
		In:   func(c *Config) Value { return &number{&c.Following.Timeout, 1, math.MaxInt32} },
	},
	{
		Name: "tls-replication", Default: "no",
		Help: "Whether to reach the master over TLS: yes or `no`.",
		In:   func(c *Config) Value { return &boolean{&c.Following.TLS} },
	},
	{
		Name: "tls-client-cert-file", Fixed: true,
		Help: "The `file` with the certificate to show the master, if not that of tls-cert-file.",
		In:   func(c *Config) Value { return &optional{&c.Following.CertFile} },
	},
	{
		Name: "tls-client-key-file", Fixed: true,
		Help: "The `file` with that certificate's private key.",
		In:   func(c *Config) Value { return &optional{&c.Following.KeyFile} },
	},
}

// MasterAddress is a host, a space and a port; or "" for no master.
type MasterAddress string

func (v *MasterAddress) String() string { return string(*v) }

// Set also takes "no one".
func (v *MasterAddress) Set(s string) error {
	if s == "" || strings.EqualFold(s, "no one") {
		*v = ""
		return nil
	}
	host, digits, _ := strings.Cut(s, " ")
	port, err := strconv.ParseUint(digits, 10, 16)
	const longestHost = 255
	if err != nil || port == 0 || host == "" || len(host) > longestHost || strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return invalid("argument must be a host, a space and a port")
	}
	*v = MasterAddress(strings.Trim(host, "[]") + " " + strconv.FormatUint(port, 10))
	return nil
}

// Split returns the host and the port.
func (v *MasterAddress) Split() (host, port string) {
	host, port, _ = strings.Cut(string(*v), " ")
	return host, port
}
