// Package dashboard is the web page that shows what the queues are doing.
//
// The page is in assets: ES modules that the browser runs as they are. It gets all of its data by POST
// requests to /api, each of which runs commands as the signed-in user.
package dashboard

import (
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.org/broker/internal/census"
	"example.org/broker/internal/inproc"
	"example.org/broker/internal/web"
)

//go:embed assets
var assets embed.FS

const (
	clientName = "dashboard"

	// attention is how long the scanning goes on after the last page has stopped asking.
	attention = 15 * time.Second

	maxSignInSize = 64 << 10
)

type dashboard struct {
	site   *web.Site
	census *census.Census
}

// Mount adds the dashboard to a site.
func Mount(site *web.Site) {
	d := &dashboard{site, census.New(site.Server, attention)}
	site.HandleFunc("GET /{$}", d.serveIndex)
	site.HandleFunc("GET /assets/", serveAsset)
	site.HandleFunc("POST /api/sign-in", d.signIn)
	site.HandleFunc("POST /api/sign-out", func(w http.ResponseWriter, r *http.Request) {
		site.SignOut(r)
		answer(w, nil, nil)
	})
	site.Handle("POST /api/status", endpoint(d, looks, status))
	site.Handle("POST /api/read", endpoint(d, looks, commandAmong(reads)))
	site.Handle("POST /api/act", endpoint(d, acts, commandAmong(actions)))
	site.Handle("POST /api/queues", endpoint(d, looks, d.queues))
	site.Handle("POST /api/biggest", endpoint(d, looks, d.biggest))
	site.Handle("POST /api/messages", endpoint(d, looks, messages))
	site.Handle("POST /api/payload", endpoint(d, looks, wholePayload))
	site.Handle("POST /api/clients", endpoint(d, looks, clients))
	site.Handle("POST /api/channels", endpoint(d, looks, channels))
}

// serveIndex needs no password, since the page holds no data. Protected mode refuses even that.
func (d *dashboard) serveIndex(w http.ResponseWriter, r *http.Request) {
	if conn, err := d.site.Dial(r, inproc.Options{Name: clientName, Quiet: true}); err == nil {
		conn.Close()
	} else if inproc.Code(err) == "DENIED" {
		web.Refuse(w, err)
		return
	}
	http.ServeFileFS(w, r, assets, "assets/index.html")
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path[len("/"):]
	if info, err := fs.Stat(assets, path); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	http.ServeFileFS(w, r, assets, path)
}

func (d *dashboard) signIn(w http.ResponseWriter, r *http.Request) {
	var form struct{ User, Password string }
	var token string
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInSize)
	err := decode(r, &form)
	if err == nil {
		token, err = d.site.SignIn(r, form.User, form.Password)
	}
	answer(w, token, err)
}

// visit is a request whose user is known.
type visit struct {
	*inproc.Conn
	request *http.Request
	asker   census.Asker
}

// intent is whether an endpoint may change anything.
type intent bool

const looks, acts intent = false, true

// endpoint connects as the user, to the database in the query, and only then reads the request.
func endpoint[Request any](d *dashboard, intent intent, serve func(visit, Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		db, err := strconv.Atoi(r.URL.Query().Get("db"))
		if err != nil && r.URL.Query().Has("db") {
			answer(w, nil, inproc.Error("ERR db must be a number"))
			return
		}
		conn, caller, err := d.site.DialCaller(r, inproc.Options{Name: clientName, DB: db, Quiet: intent == looks})
		if err != nil {
			answer(w, nil, err)
			return
		}
		defer conn.Close()
		var request Request
		var result any
		if err = decode(r, &request); err == nil {
			result, err = serve(visit{conn, r, census.Asker{Caller: caller, Grant: conn.Grant, DB: db}}, request)
		}
		answer(w, result, err)
	}
}

// decode insists on JSON's own type, which a browser lets no other site send without our consent.
func decode(r *http.Request, into any) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return inproc.Error("ERR The request's type must be application/json")
	}
	err := json.NewDecoder(r.Body).Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge {
		return err
	}
	return inproc.Error("ERR The request is malformed: " + err.Error())
}

// raw is a result that is sent as it is.
type raw string

func answer(w http.ResponseWriter, result any, err error) {
	if bytes, ok := result.(raw); ok && err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Length", strconv.Itoa(len(bytes)))
		_, _ = io.WriteString(w, string(bytes))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(web.Status(err))
		result = map[string]name{"error": name(strings.TrimSpace(err.Error()))}
	}
	_ = json.NewEncoder(w).Encode(result) // fails only if the browser has gone
}
