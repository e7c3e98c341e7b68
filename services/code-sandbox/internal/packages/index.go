package packages

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/proxy"
)

// Indexes returns an installer's variables and its proxy. The installer knows the operator's indexes by
// stand-in names, and the proxy adds their credentials. Other hosts than the public registries go to elsewhere.
func Indexes(getenv func(string) string, elsewhere proxy.Dial) (map[string]string, http.Handler) {
	env, indexes := map[string]string{}, map[string]http.Handler{}
	for _, name := range []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "NPM_CONFIG_REGISTRY"} {
		for _, address := range strings.Fields(cmp.Or(getenv(name), getenv(strings.ToLower(name)))) {
			if index, err := url.Parse(address); err == nil && index.Host != "" {
				host := fmt.Sprintf("index%d.invalid", len(indexes))
				indexes[host] = standIn(host, index)
				env[name] = strings.TrimSpace(env[name] + " http://" + host + index.EscapedPath())
				env["PIP_TRUSTED_HOST"] += " " + host
			}
		}
	}
	forward := proxy.Forward(func(ctx context.Context, network, address string) (net.Conn, error) {
		if slices.Contains([]string{"pypi.org:443", "files.pythonhosted.org:443", "registry.npmjs.org:443"}, address) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}
		return elsewhere(ctx, network, address)
	})
	return env, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if index := indexes[r.Host]; index != nil && r.Method == http.MethodGet {
			index.ServeHTTP(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	})
}

func standIn(host string, index *url.URL) http.Handler {
	origin, transport := index.Scheme+"://"+index.Host, egress.Trusted()
	transport.DisableKeepAlives = true
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Host = index.Scheme, index.Host, ""
			r.Out.Header.Del("Accept-Encoding")
			if password, _ := index.User.Password(); index.User != nil {
				r.Out.SetBasicAuth(index.User.Username(), password)
			}
		},
		ModifyResponse: func(r *http.Response) error {
			r.Header.Del("Set-Cookie")
			if location := r.Header.Get("Location"); location != "" {
				r.Header.Set("Location", strings.Replace(location, origin, "http://"+host, 1))
			}
			if kind := r.Header.Get("Content-Type"); !strings.Contains(kind, "html") && !strings.Contains(kind, "json") {
				return nil
			}
			defer r.Body.Close()
			page, err := io.ReadAll(egress.Capped(r.Body, 64<<20))
			r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(page, []byte(origin), []byte("http://"+host))))
			r.Header.Del("Content-Length")
			return err
		},
	}
}
