package config

import "math"

var accessSettings = []Setting{
	{
		Name: "protected-mode", Default: "yes",
		Help: "Whether to serve only this machine while the default user needs no password: `yes` or no.",
		In:   func(c *Config) Value { return &boolean{&c.ProtectedMode} },
	},
	{
		Name: "aclfile", Fixed: true,
		Help: "The `file` that holds the users, for the start, ACL LOAD and ACL SAVE.",
		In:   func(c *Config) Value { return &optional{&c.ACLFile} },
	},
	{
		Name: "acllog-max-len", Default: "128",
		Help: "The `number` of refusals that ACL LOG keeps.",
		In:   func(c *Config) Value { return &number{&c.ACLLogMaxLen, 0, math.MaxInt64} },
	},
	{
		Name: "acl-pubsub-default", Default: "resetchannels",
		Help: "The channel `rule` with which a new user starts: allchannels or resetchannels.",
		In:   func(c *Config) Value { return &choice{&c.ACLPubSubDefault, []string{"allchannels", "resetchannels"}} },
	},
}

var tlsSettings = []Setting{
	{
		Name: "tls-port", Default: "0", Fixed: true,
		Help: "TCP `port` to listen on with TLS. 0 is none.",
		In:   func(c *Config) Value { return &number{&c.TLS.Port, 0, math.MaxUint16} },
	},
	{
		Name: "tls-cert-file", Fixed: true,
		Help: "The `file` with the server's certificate and its chain, in PEM.",
		In:   func(c *Config) Value { return &optional{&c.TLS.CertFile} },
	},
	{
		Name: "tls-key-file", Fixed: true,
		Help: "The `file` with the server's private key, in PEM and not encrypted.",
		In:   func(c *Config) Value { return &optional{&c.TLS.KeyFile} },
	},
	{
		Name: "tls-ca-cert-file", Fixed: true,
		Help: "A `file` with the authorities that may sign clients' certificates, in PEM.",
		In:   func(c *Config) Value { return &optional{&c.TLS.CAFile} },
	},
	{
		Name: "tls-ca-cert-dir", Fixed: true,
		Help: "A `directory` of such files.",
		In:   func(c *Config) Value { return &optional{&c.TLS.CADir} },
	},
	{
		Name: "tls-auth-clients", Default: "yes",
		Help: "Whether a TLS client must show a certificate: `yes`, no or optional.",
		In:   func(c *Config) Value { return &choice{&c.TLS.AuthClients, []string{"no", "yes", "optional"}} },
	},
	{
		Name: "tls-auth-clients-user", Default: "off",
		Help: "The `field` of a client's certificate that names the user to log it in as: CN or off.",
		In:   func(c *Config) Value { return &choice{&c.TLS.UserField, []string{"CN", "off"}} },
	},
	{
		Name: "tls-protocols", List: true,
		Help: "The `versions` of TLS to accept: TLSv1.2, TLSv1.3 or, if empty, both.",
		In:   func(c *Config) Value { return &c.TLS.Versions },
	},
	{
		Name: "tls-session-caching", Default: "yes",
		Help: "Whether a TLS client may resume a session: `yes` or no.",
		In:   func(c *Config) Value { return &boolean{&c.TLS.SessionCaching} },
	},
}
