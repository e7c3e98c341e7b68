package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/limits"
)

// try runs an unpublished chain of nodes to its end.
func (w *workspace) try(input any, nodes ...string) *executorv1.Run {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Source: w.source(chain("try", nodes...)), InputJson: toJSON(w.t, input), Wait: true})
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnHTTPRequestKeepsTextAsText(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const text = `a/b?c&d=é "#`
		run := w.try(text, `{name: Call, http: {url: "BASE/echo/{input}?typed=é b", query: {q: "{input}", n: [1, true]},
      headers: {X-Note: "see {input}"}, json: {said: "{input}"}}}`)
		inState(t, run, executorv1.Run_SUCCEEDED)
		hit, escaped := w.awaitHit(0), "a%2Fb%3Fc%26d%3D%C3%A9%20%22%23"
		same(t, "request", hit.Method+" "+hit.Target, "POST /echo/"+escaped+"?typed=%C3%A9%20b&n=1&n=true&q="+strings.ReplaceAll(escaped, "%20", "+"))
		same(t, "header", hit.Header.Get("X-Note"), "see "+text)
		same(t, "body", hit.JSON, map[string]any{"said": text})
		mentions(t, hit.Header.Get("Idempotency-Key"), run.GetId())

		failed(t, w.try("two\r\nlines", `{name: Call, http: {url: BASE/echo, headers: {X-Note: "{input}"}}}`), "BAD_HEADER", "X-Note")
		failed(t, w.try(map[string]any{}, `{name: Call, http: {url: BASE/echo, query: {user: "{input.user}"}}}`), "BAD_URL", "user")
		same(t, "hits", len(w.server.Hits()), 1)
	})
}

func TestAnHTTPReply(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		answer := func(status int, contentType, body, settings string) *executorv1.Run {
			url := listen(t, func(out http.ResponseWriter, _ *http.Request) {
				out.Header().Set("Content-Type", contentType)
				out.WriteHeader(status)
				_, _ = io.WriteString(out, body) // The client may hang up.
			})
			return w.try(url, `{name: Call, http: {url: "{input}", `+settings+`}}`, `{name: Show, transform: {value: ["{Call.status}", "{Call.output}"]}}`)
		}
		for _, c := range [][2]string{
			{"text/plain", "é"},
			{"text/plain; charset=ISO-8859-1", "\xe9"},
			{"text/plain; charset=unheard-of", "é"},
			{"text/plain; charset=utf-16", "\xfe\xff\x00\xe9"},
			{"application/json", "\xef\xbb\xbf\"é\""},
			{"application/json", "\xff\xfe\"\x00\xe9\x00\"\x00"},
		} {
			succeeded(t, answer(200, c[0], c[1], ""), []any{200, "é"})
		}
		succeeded(t, answer(200, "text/plain", `{"n": 9007199254740993}`, ""), []any{200, map[string]any{"n": 9007199254740993}})
		succeeded(t, answer(404, "application/json", "gone", "accept_status: [404]"), []any{404, "gone"})
		failed(t, answer(500, "text/plain", "broken", "accept_status: [404]"), "HTTP_ERROR", "500", "broken")
		failed(t, answer(200, "application/json", "{", ""), "BAD_REPLY", "JSON")
		failed(t, answer(200, "image/png", "\x89PNG", ""), "BAD_REPLY", "image/png")
		failed(t, answer(200, "text/plain", strings.Repeat("x", limits.Default().ReplyBytes+1), ""), "REPLY_TOO_LARGE", "--max-reply-bytes")
	})
}

func TestARedirectToAnotherOriginDropsSecrets(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		redirecting := func(out http.ResponseWriter, r *http.Request) {
			if to := r.URL.Query().Get("to"); to != "" {
				http.Redirect(out, r, to, http.StatusFound)
				return
			}
			fmt.Fprintf(out, "key=%t note=%s", r.Header.Get("X-Key") == "shop-secret", r.Header.Get("X-Note"))
		}
		shop, elsewhere := listen(t, redirecting), listen(t, redirecting)
		w.publishWithSecret(fmt.Sprintf(`{kind: connection, name: shop, type: http, base_url: %q, headers: {X-Key: "{secret}"}, secret_env: SECRET}`, shop), "shop-secret")
		for to, want := range map[string]string{"/moved": "key=true note=mine", elsewhere: "key=false note=", elsewhere + "/?to=" + shop: "key=false note="} {
			succeeded(t, w.try(to, `{name: Call, http: {connection: shop, url: /, query: {to: "{input}"}, headers: {X-Note: mine}}}`), want)
		}
	})
}

func TestAPathStaysUnderItsConnection(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.publishWithSecret("{kind: connection, name: shop, type: http, base_url: BASE/echo/v2, secret_env: SECRET}", "shop-secret")
		const whole = `{name: Call, http: {connection: shop, url: "{input}"}}`
		for _, path := range []string{"../admin", "/orders/../../admin", "%2e%2E/admin", "..", strings.TrimPrefix(w.server.URL, "http:") + "/echo"} {
			failed(t, w.try(path, whole), "BAD_URL")
		}
		inState(t, w.try("/orders/a..b?page=2", whole), executorv1.Run_SUCCEEDED)
		inState(t, w.try("../admin", `{name: Call, http: {connection: shop, url: "orders/{input}"}}`), executorv1.Run_SUCCEEDED)
		same(t, "hits", w.server.Hits(), []string{"GET /echo/v2/orders/a..b?page=2", "GET /echo/v2/orders/..%2Fadmin"})
	})
}

func TestAtMostOnceIsNotSentAgainWhenAConnectionBreaks(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		for _, settings := range []string{"method: GET", "method: POST", "json: {a: 1}", "method: DELETE, headers: {X-Idempotency-Key: k}"} {
			var received atomic.Int32
			url := listen(t, func(_ http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/pay" && r.Header.Get("Idempotency-Key") != "" && r.TransferEncoding == nil {
					received.Add(1)
					panic(http.ErrAbortHandler)
				}
			})
			// Only a request on a connection that has been used before would be sent again.
			run := w.try("x", `{name: Warm, http: {url: "`+url+`"}}`, `{name: Pay, http: {url: "`+url+`/pay", `+settings+`}, at_most_once: true}`)
			failed(t, run, "HTTP_UNREACHABLE")
			same(t, "requests with "+settings, received.Load(), 1)
		}
	})
}

func TestAnHTTPFormAndARawReply(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		url := listen(t, func(out http.ResponseWriter, in *http.Request) {
			kind, _, _ := strings.Cut(in.Header.Get("Content-Type"), ";")
			said := in.PostFormValue("said")
			_, _ = fmt.Fprintf(out, `[ %q, %q, %q ]`, kind, said, strings.Join(in.PostForm["n"], "+"))
		})
		for kind, setting := range map[string]string{"application/x-www-form-urlencoded": "", "multipart/form-data": ", multipart: true"} {
			run := w.try("a&b=é", `{name: Call, http: {url: "`+url+`", raw: true, form: {said: "{input}", n: [1, 2]}`+setting+`}}`)
			succeeded(t, run, `[ "`+kind+`", "a&b=é", "1+2" ]`)
		}
	})
}
