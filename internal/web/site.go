// Package web is the broker's HTTP port, which the dashboard and monitoring share. It keeps other sites
// out, bounds what a request may take, and tells a handler for whom to run commands:
//
//	site.HandleFunc("GET /depth", func(w http.ResponseWriter, r *http.Request) {
//		conn, err := site.Dial(r, inproc.Options{Name: "depth", Quiet: true})
//		if err != nil {
//			web.Refuse(w, err)
//			return
//		}
//		defer conn.Close()
//		...
//	})
package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.org/broker/internal/inproc"
)

// MaxBody is the size of the largest request. A handler reads that much only of a user that it knows.
const MaxBody = 8 << 20

// Site is the handlers of the HTTP port, behind the checks that all of them need.
type Site struct {
	*http.ServeMux
	// Server is for work that outlasts a request. A handler uses Dial.
	Server inproc.Server

	isOurName func(host string) bool
	sessions  sessions
	attempts  *attempts
}

// New returns a site without handlers. It answers to addresses, to localhost, and to the host names
// that isOurName accepts.
func New(server inproc.Server, isOurName func(host string) bool) *Site {
	return &Site{ServeMux: http.NewServeMux(), Server: server, isOurName: isOurName, attempts: newAttempts()}
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	switch {
	case !s.answersTo(r.Host):
		http.Error(w, "The broker does not know this host name. Use its address, or add the name to the setting http-hosts.", http.StatusForbidden)
	case isFromAnotherSite(r):
		http.Error(w, "Requests from other sites are refused. A proxy must pass the Host header on unchanged.", http.StatusForbidden)
	default:
		r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
		s.ServeMux.ServeHTTP(w, r)
	}
}

// answersTo keeps out a site whose owner has pointed its name at us, which makes it our origin in a
// browser's eyes. Nobody can do that with an address or with localhost.
func (s *Site) answersTo(hostAndPort string) bool {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostAndPort}).Hostname()), ".")
	return host == "" || host == "localhost" || net.ParseIP(host) != nil || s.isOurName(host) // no browser leaves it empty
}

// isFromAnotherSite counts another port of this host as another site. All that one may do is link to
// the first page. The scheme is not compared, since a proxy may have taken TLS off.
func isFromAnotherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(u.Host, r.Host) {
			return true
		}
	}
	followsLink := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
	return !followsLink && !slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site"))
}

// Status is the HTTP status for an error of Dial or of a command.
func Status(err error) int {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	switch inproc.Code(err) {
	case "NOAUTH", "WRONGPASS":
		return http.StatusUnauthorized
	case "NOPERM", "DENIED":
		return http.StatusForbidden
	case "THROTTLED":
		return http.StatusTooManyRequests
	case "", "LOADING", "CLOSED", "BUSY":
		return http.StatusServiceUnavailable
	}
	return http.StatusBadRequest
}

// Refuse answers an error in plain text, and asks for a password if that is what was missing.
func Refuse(w http.ResponseWriter, err error) {
	if Status(err) == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="broker", charset="UTF-8"`)
	}
	http.Error(w, err.Error(), Status(err))
}
