package gateway

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/telemetry"
)

const (
	consoleRoot  = "web/dist"
	consolePage  = "/index.html"
	assetsFolder = "/assets/"
)

var (
	//go:embed all:web/dist
	consoleFiles embed.FS
	// The browser tests read the policy too.
	//
	//go:embed web/policy.txt
	consolePolicy string
)

// apiRoots are the first steps of the paths that belong to programs. The console's page never answers for one.
var apiRoots = []string{"v1", "hooks", "mcp", ".well-known", "metrics", "debug", openAPIPath[1:], schemaPath[1:]}

// mediaTypes stands in for the system's table, which differs between machines.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
	".svg":  "image/svg+xml",
}

// packed is a file of the console, compressed.
type packed struct {
	gzipped []byte
	digest  string
}

// console serves the built files. Each is compressed when it is first asked for, so a server that nobody looks at pays nothing.
type console struct {
	files map[string]func() packed
}

func newConsole() *console {
	c := &console{files: map[string]func() packed{}}
	// What is embedded can always be read.
	_ = fs.WalkDir(consoleFiles, consoleRoot, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			c.files[strings.TrimPrefix(name, consoleRoot)] = sync.OnceValue(func() packed { return pack(name) })
		}
		return err
	})
	return c
}

func pack(name string) packed {
	data, _ := consoleFiles.ReadFile(name)
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, _ = writer.Write(data) // A buffer takes everything.
	_ = writer.Close()
	return packed{gzipped.Bytes(), fmt.Sprintf("%.12x", sha256.Sum256(data))}
}

// withConsole serves the console's files, and its page to a browser at any address that is not the API's. The rest goes to api.
func withConsole(api http.Handler) http.Handler {
	c := newConsole()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		root, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case slices.Contains(apiRoots, root):
			api.ServeHTTP(w, r)
		case c.files[r.URL.Path] != nil:
			if allowRead(w, r) {
				c.serve(w, r, r.URL.Path)
			}
		default:
			w.Header().Add("Vary", "Accept")
			if wantsPage(r) {
				c.serve(w, r, consolePage)
			} else {
				api.ServeHTTP(w, r)
			}
		}
	})
}

func wantsPage(r *http.Request) bool {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	return reads && accepts(r, "Accept", "text/html") && !strings.HasPrefix(r.URL.Path, assetsFolder)
}

// accepts reports whether a header such as Accept lists a choice by name, and does not give it the weight 0.
func accepts(r *http.Request, header, choice string) bool {
	for entry := range strings.SplitSeq(strings.Join(r.Header.Values(header), ","), ",") {
		if name, parameters, _ := strings.Cut(entry, ";"); strings.EqualFold(strings.TrimSpace(name), choice) {
			weight, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(parameters), "q="), 64)
			return err != nil || weight > 0
		}
	}
	return false
}

func (c *console) serve(w http.ResponseWriter, r *http.Request, name string) {
	telemetry.Route(r.Context(), func() string { return "/console" })
	header, file := w.Header(), c.files[name]()
	header.Set("Content-Security-Policy", strings.TrimSpace(consolePolicy))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Permissions-Policy", "camera=(), geolocation=(), microphone=()")
	header.Set("Cache-Control", "no-cache")
	extension := path.Ext(name)
	if extension == ".js" || extension == ".css" { // The build names these after their content.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if mediaType := mediaTypes[extension]; mediaType != "" {
		header.Set("Content-Type", mediaType)
	}
	header.Add("Vary", "Accept-Encoding")
	body, etag := file.gzipped, file.digest+"-gzip"
	if accepts(r, "Accept-Encoding", "gzip") {
		header.Set("Content-Encoding", "gzip")
	} else {
		body, _ = consoleFiles.ReadFile(consoleRoot + name)
		etag = file.digest
	}
	header.Set("ETag", strconv.Quote(etag))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
}
