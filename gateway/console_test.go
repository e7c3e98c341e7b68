package gateway_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const browser = "text/html,application/xhtml+xml,*/*;q=0.8"

func TestBrowsersGetTheConsoleAndProgramsGetJSON(t *testing.T) {
	c := serve(t, handler(t, (&executor{}).inProcess()))
	for _, path := range []string{"/", "/runs/abc", "/flows/v1.2?tab=yaml", "/sign-in"} {
		r := c.do("GET "+path, nil, "Accept", browser, "Authorization", "")
		r.wantHeader("Content-Type", "text/html; charset=utf-8")
		r.wantHeader("Cache-Control", "no-cache")
		r.wantHeader("X-Content-Type-Options", "nosniff")
		if policy := r.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	for _, line := range []string{"GET /v1/nothing", "GET /v1", "GET /assets/gone.js", "GET /assets/", "GET /.well-known/x", "POST /flows"} {
		c.do(line, nil, "Accept", browser).wantError(http.StatusNotFound, "ROUTE_NOT_FOUND", "")
	}
	c.do("GET /flows", nil).wantError(http.StatusNotFound, "ROUTE_NOT_FOUND", "")
	c.do("GET /", nil).wantHeader("Content-Type", "application/json")
}

func TestTheConsolesFilesAreCompressedAndCached(t *testing.T) {
	c := serve(t, handler(t, (&executor{}).inProcess()))
	names := regexp.MustCompile(`/assets/[^"]+\.(js|css)`).FindAllString(c.do("GET /", nil, "Accept", browser).text(), -1)
	if len(names) == 0 {
		t.Fatal("the page names no script")
	}
	for _, name := range names {
		plain, packed := c.do("GET "+name, nil, "Accept-Encoding", "gzip;q=0"), c.do("GET "+name, nil, "Accept-Encoding", "br, gzip")
		plain.wantHeader("Content-Encoding", "")
		packed.wantHeader("Cache-Control", "public, max-age=31536000, immutable")
		plain.wantBody(string(must(io.ReadAll(must(gzip.NewReader(packed.body))))))
		if again := c.do("GET "+name, nil, "Accept-Encoding", "gzip", "If-None-Match", packed.header.Get("ETag")); again.status != http.StatusNotModified {
			t.Errorf("%s, unchanged, has the status %d", name, again.status)
		}
	}
}
