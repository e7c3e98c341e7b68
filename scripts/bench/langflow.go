package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/scripts/load"
)

const (
	langflowCalculator = "evaluate_expression"
	// langflowMockHost is on loopback too. In a container, Langflow would send what is meant for 127.0.0.1 to the container's host.
	langflowMockHost = "127.0.0.2"
)

// langflow runs agent3 in Langflow's server, with one worker, its default. It is started once, since that takes half a minute.
func (l *lab) langflow(ctx context.Context, model http.Handler) (c *contender, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", langflowMockHost+":0")
	if err != nil {
		return nil, nil, err
	}
	mock := &httptest.Server{Listener: listener, Config: &http.Server{Handler: model}}
	mock.Start()
	addr, peer, err := l.startLangflow(ctx, mock.URL)
	if err != nil {
		mock.Close()
		return nil, nil, err
	}
	stop = func() { peer.Stop(); mock.Close() }
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: busyCallers}}
	post := func(path, body, want string) error {
		return httpCall{path: path, body: body, want: want, headers: map[string]string{"X-Api-Key": peerKey, "Content-Type": "application/json"}}.send(ctx, client, addr, "")
	}
	flow, err := langflowAgent()
	if err == nil {
		err = post("/api/v1/flows/", flow, `"endpoint_name":"agent3"`)
	}
	if err != nil {
		stop()
		return nil, nil, err
	}
	once := func() error {
		return post("/api/v1/run/agent3", fmt.Sprintf(`{"input_value":%q,"session_id":%q}`, agentInput, rand.Text()), `"text":"`+mockAnswer+`"`)
	}
	return &contender{name: "Langflow, REST, PostgreSQL", short: "Langflow", measure: func() (alone, busy load.Result, err error) {
		return l.aloneAndBusy(once, func() {})
	}}, stop, nil
}

// startLangflow turns off what would call out: telemetry, the store and the download of models. `langflow run` would look for updates too.
func (l *lab) startLangflow(ctx context.Context, mockURL string) (addr string, peer *testenv.Peer, err error) {
	if addr, err = testenv.FindFreeAddr(ctx); err != nil {
		return "", nil, err
	}
	database, err := l.postgres.CreateDatabase(ctx)
	if err != nil {
		return "", nil, err
	}
	host, port, _ := net.SplitHostPort(addr)
	dir := l.folder()
	peer, err = testenv.StartPeer(ctx, testenv.PeerConfig{
		Dir: dir, ReadyURL: "http://" + addr + "/health",
		Program: filepath.Join(langflowHome(), "bin/uvicorn"),
		Args:    []string{"--factory", "langflow.main:create_app", "--host", host, "--port", port, "--loop", "asyncio", "--log-level", "error"},
		Env: []string{
			"LANGFLOW_DATABASE_URL=" + strings.Replace(database, "postgres://", "postgresql://", 1), "LANGFLOW_CONFIG_DIR=" + dir, "TMPDIR=" + dir,
			"LANGFLOW_AUTO_LOGIN=true", "LANGFLOW_API_KEY_SOURCE=env", "LANGFLOW_API_KEY=" + peerKey, "LANGFLOW_SSRF_ALLOWED_HOSTS=" + langflowMockHost,
			`LANGFLOW_DB_CONNECTION_SETTINGS={"pool_size":120,"max_overflow":60}`, // With its default, runs fail at 32 callers.
			"OPENAI_BASE_URL=" + mockURL + "/v1", "LANGFLOW_LOG_LEVEL=error",
			"DO_NOT_TRACK=true", "LANGFLOW_DO_NOT_TRACK=true", "LANGFLOW_MODELS_DEV_REFRESH=false", "LANGFLOW_STORE=false", "LANGFLOW_MCP_COMPOSER_ENABLED=false",
			"ANONYMIZED_TELEMETRY=false", "LANGSMITH_TRACING=false", "HF_HUB_OFFLINE=1", "LITELLM_LOCAL_MODEL_COST_MAP=True", "AWS_EC2_METADATA_DISABLED=true",
		},
	})
	return addr, peer, err
}

func langflowHome() string { return filepath.Join(testenv.Root(), ".cache/peers/langflow") }

// langflowAgent returns the installed starter "Simple Agent", with the mock as its model and the calculator as its only tool.
func langflowAgent() (string, error) {
	starter, err := os.ReadFile(filepath.Join(langflowHome(), "lib/python3.12/site-packages/langflow/initial_setup/starter_projects/Simple Agent.json"))
	if err != nil {
		return "", err
	}
	type object = map[string]any
	var flow struct {
		Data map[string]json.RawMessage
	}
	var nodes, edges []object
	if err := json.Unmarshal(starter, &flow); err != nil {
		return "", err
	}
	if err := errors.Join(json.Unmarshal(flow.Data["nodes"], &nodes), json.Unmarshal(flow.Data["edges"], &edges)); err != nil {
		return "", err
	}
	unwanted := func(id any) bool {
		kind, _, _ := strings.Cut(id.(string), "-")
		return !slices.Contains([]string{"ChatInput", "Agent", "ChatOutput"}, kind)
	}
	nodes = slices.DeleteFunc(nodes, func(node object) bool { return unwanted(node["id"]) })
	edges = slices.DeleteFunc(edges, func(edge object) bool { return unwanted(edge["source"]) })
	agent := nodes[slices.IndexFunc(nodes, func(node object) bool { return strings.HasPrefix(node["id"].(string), "Agent") })]
	fields := agent["data"].(object)["node"].(object)["template"].(object)
	for name, value := range (object{"model": []object{{"provider": "OpenAI", "name": "rounds-3"}}, "api_key": "mock", "system_prompt": "", "add_current_date_tool": false}) {
		fields[name].(object)["value"], fields[name].(object)["load_from_db"] = value, false
	}
	text, err := json.Marshal(object{"name": "agent3", "endpoint_name": "agent3", "data": object{"nodes": nodes, "edges": edges}})
	return string(text), err
}
