package e2e

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// stored returns all that a deployment has written, by place: its logs, its data folder, the NATS store and each table.
func (p *platform) stored(t *testing.T) map[string][]byte {
	t.Helper()
	places := map[string][]byte{}
	check(t, filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path], err = os.ReadFile(path)
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
	if p.databaseURL == "" {
		return places
	}
	ctx := testContext(t)
	conn, err := pgx.Connect(ctx, p.databaseURL)
	check(t, err)
	defer conn.Close(context.WithoutCancel(ctx))
	column := func(query string) []string {
		rows, _ := conn.Query(ctx, query) // CollectRows reports its error.
		texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
		check(t, err)
		return texts
	}
	for _, table := range column(`SELECT relid::regclass::text FROM pg_stat_user_tables`) {
		places["table "+table] = []byte(strings.Join(column("SELECT t::text FROM "+table+" t"), "\n"))
	}
	return places
}

// placesOf also looks for the text in hex, which is how PostgreSQL shows bytes.
func placesOf(stored map[string][]byte, text string) (places []string) {
	for place, content := range stored {
		if bytes.Contains(content, []byte(text)) || bytes.Contains(content, hex.AppendEncode(nil, []byte(text))) {
			places = append(places, place)
		}
	}
	return places
}

func (p *platform) expectNowhere(t *testing.T, text string) {
	t.Helper()
	same(t, "places that hold "+text, placesOf(p.stored(t), text), nil)
}

func TestSecretsAppearNowhere(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, "--log-level=debug")
		w, secret, input := p.workspace(t), "sk-"+rand.Text(), "input-"+rand.Text()
		// Careless services quote the credential that they were sent.
		var authorized atomic.Int32
		careless := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
			credential := r.Header.Get("Authorization")
			if credential == "Bearer "+secret {
				authorized.Add(1)
			}
			out.Header().Set("X-Seen", credential)
			out.Header().Set("Content-Type", "application/json")
			if r.URL.Path != "/ok" {
				out.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprintf(out, `{"error": {"message": %q}}`, "you sent "+credential)
		}))
		defer careless.Close()
		connections := fmt.Sprintf(`{kind: connection, name: shop, type: http, base_url: %[1]q, secret_env: SECRET}
---
{kind: connection, name: careless, type: openai, base_url: %[1]q, secret_env: SECRET}
`, careless.URL)
		w.publishWithSecret(connections, secret)

		var shown []string
		calls := map[string]executorv1.Run_State{
			`{name: Call, http: {connection: shop, url: /ok}}` + "\n  - " + `{name: Show, transform: {value: ["{Call.output}", "{Call.headers}"]}}`: executorv1.Run_SUCCEEDED,
			`{name: Call, http: {connection: shop, url: /denied}}`: executorv1.Run_FAILED,
			`{name: Call, model: {model: careless/any}}`:           executorv1.Run_FAILED,
		}
		for node, state := range calls {
			// Once with the published connections, and once with connections in the file.
			for text, secrets := range map[string]map[string]string{"": nil, "---\n" + connections: {"SECRET": secret}} {
				run := w.submit(&executorv1.StartRunRequest{Source: w.source(chain("call", node) + text), Secrets: secrets, InputJson: toJSON(t, input), Wait: true})
				inState(t, run, state)
				for _, view := range []string{"", "/steps", "/events"} {
					shown = append(shown, w.rest(http.MethodGet, "/v1/runs/"+run.GetId()+view, "").expect(t, http.StatusOK))
				}
			}
		}
		for _, path := range []string{"/v1/definitions/connection", "/v1/definitions/connection/shop", "/v1/keys"} {
			shown = append(shown, w.rest(http.MethodGet, path, "").expect(t, http.StatusOK))
		}
		same(t, "calls that carried the secret", int(authorized.Load()), 2*len(calls))

		stored := p.stored(t)
		if len(placesOf(stored, input)) == 0 {
			t.Fatal("the search misses even the runs' input")
		}
		for i, text := range shown {
			stored[fmt.Sprintf("answer %d: %s", i, text)] = []byte(text)
		}
		for what, text := range map[string]string{"the secret": secret, "the workspace's key": w.key, "the admin key": p.AdminKey} {
			same(t, "places that hold "+what, placesOf(stored, text), nil)
		}
	})
}

func TestASecretGoesToItsOriginAlone(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		elsewhere := scripted.New(t)
		w.publishWithSecret("{kind: connection, name: shop, type: http, base_url: BASE, secret_env: SECRET}\n---\n"+
			chain("call", `{name: Call, http: {connection: shop, url: "{input}"}}`), "shop-secret")
		inState(t, w.run("call", w.server.URL+"/echo"), executorv1.Run_SUCCEEDED)
		same(t, "authorization", w.awaitHit(0).Header.Get("Authorization"), "Bearer shop-secret")
		inState(t, w.run("call", elsewhere.URL+"/echo"), executorv1.Run_FAILED)
		same(t, "hits elsewhere", elsewhere.Hits(), nil)
	})
}

func TestAServerWithoutSettingsNamesWhatToSet(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		w := s.ownWith(t, deploy.Config{}).defaultWorkspace(t)
		attempt := func(node string) *executorv1.Run {
			return w.submit(&executorv1.StartRunRequest{Source: w.source(chain("try", node)), InputJson: `"x"`, Wait: true})
		}
		failed(t, attempt(`{name: Ask, model: {}}`), "MODEL_NOT_CONFIGURED", "HEADRACE_MODEL")
		failed(t, attempt(`{name: Ask, model: {model: openai/gpt-4o-mini}}`), "MODEL_NOT_CONFIGURED", "OPENAI_API_KEY")

		remedy := "--egress-allow " + strings.TrimPrefix(w.server.URL, "http://")
		failed(t, attempt(`{name: Call, http: {url: BASE/echo}}`), "EGRESS_DENIED", remedy)
		w.connectModel(w.server.BaseURL)
		failed(t, attempt(`{name: Ask, model: {model: openai/any}}`), "EGRESS_DENIED", remedy)
		same(t, "requests", len(w.server.Hits())+len(w.server.Requests()), 0)
	})
}
