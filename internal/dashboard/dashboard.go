// Package dashboard is the web page that shows what the queues are doing.
package dashboard

import (
	"embed"
	"io/fs"
	"net/http"

	"example.org/broker/internal/web"
)

//go:embed assets
var assets embed.FS

// Mount adds the dashboard to a site.
func Mount(site *web.Site) {
	files, _ := fs.Sub(assets, "assets")
	site.Handle("GET /", http.FileServerFS(files))
}
