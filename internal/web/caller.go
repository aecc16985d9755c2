package web

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"example.org/broker/internal/inproc"
)

const errSessionEnded inproc.Error = "NOAUTH The session has ended."

// Dial connects as the request's user, until the request ends. That is the user of its session or of
// its Basic authorization, or else of its certificate, or else the default user if that needs no password.
func (s *Site) Dial(r *http.Request, options inproc.Options) (*inproc.Conn, error) {
	conn, _, err := s.DialCaller(r, options)
	return conn, err
}

// DialCaller is Dial for a handler that connects again later. It also returns the caller, now proven.
func (s *Site) DialCaller(r *http.Request, options inproc.Options) (*inproc.Conn, inproc.Caller, error) {
	caller := callerOf(r)
	if user, password, ok := r.BasicAuth(); ok {
		caller.Login = inproc.NewLogin(user, password)
		conn, err := s.tryPassword(r, caller, options)
		return conn, caller, err
	}
	token, hasSession := tokenOf(r)
	if hasSession {
		if caller.Login = s.sessions.find(token, time.Now()); caller.Login == nil {
			return nil, caller, errSessionEnded
		}
	}
	conn, err := inproc.Dial(r.Context(), s.Server, caller, options)
	if inproc.Code(err) == "WRONGPASS" { // the password has changed, or the user is off or gone
		s.sessions.end(token)
		err = errSessionEnded
	}
	return conn, caller, err
}

// SignIn checks a password, and returns the token of a new session. Requests carry it as a Bearer
// authorization: a cookie would also go to every other port of this host.
func (s *Site) SignIn(r *http.Request, user, password string) (token string, _ error) {
	caller := callerOf(r)
	caller.Login = inproc.NewLogin(user, password)
	conn, err := s.tryPassword(r, caller, inproc.Options{Name: "sign-in"})
	if err != nil {
		return "", err
	}
	conn.Close()
	return s.sessions.begin(caller.Login, time.Now()), nil
}

// SignOut ends the request's session.
func (s *Site) SignOut(r *http.Request) {
	token, _ := tokenOf(r)
	s.sessions.end(token)
}

func (s *Site) tryPassword(r *http.Request, caller inproc.Caller, options inproc.Options) (conn *inproc.Conn, err error) {
	allowed := s.attempts.try(remoteOf(r).Addr(), time.Now(), func() (wrong bool) {
		conn, err = inproc.Dial(r.Context(), s.Server, caller, options)
		return inproc.Code(err) == "WRONGPASS"
	})
	if !allowed {
		return nil, errThrottled
	}
	return conn, err
}

func tokenOf(r *http.Request) (string, bool) {
	return strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func callerOf(r *http.Request) inproc.Caller {
	caller := inproc.Caller{Remote: net.TCPAddrFromAddrPort(remoteOf(r)), Local: r.Context().Value(http.LocalAddrContextKey).(net.Addr)}
	if r.TLS != nil {
		caller.Chains = r.TLS.VerifiedChains
	}
	return caller
}

// remoteOf believes no header that a proxy may have added, since anybody else may have too.
func remoteOf(r *http.Request) netip.AddrPort {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero value is not loopback
	return remote
}
