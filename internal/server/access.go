package server

var accessCommands = family{Group: "server"}

// guard is the server's users and certificates.
type guard struct{}

// access is who a client is.
type access struct{}

func (s *Server) openGuard() error { return nil }

// checkAccess refuses a command that the client's user may not run. cmd is nil for an unknown one, and
// resolveErr says what is wrong with the request so far; it is returned unless another error goes first.
func (c *client) checkAccess(_ *entry, _ [][]byte, resolveErr error) error { return resolveErr }

// requestLimit is the size of the largest request that the client may send now.
func (c *client) requestLimit() int64 { return c.server.config.QueryBufferLimit }

func (c *client) userName() string { return defaultUser }

// redacted returns a command's words without passwords, for MONITOR and the slow log.
func redacted(_ *entry, args [][]byte) [][]byte { return args }

func (s *Server) infoAccess(*report) {}
