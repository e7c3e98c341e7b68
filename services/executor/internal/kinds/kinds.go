// Package kinds holds one function for each kind of node.
package kinds

import (
	"context"
	"io"
	"net/http"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/mcpclient"
	"github.com/headrace-dev/headrace/services/executor/internal/memory"
)

// Files holds the files of the workspace that ctx acts in.
type Files interface {
	// Attachment returns a file with its content, or a fault if there is none or it has more than limit bytes.
	Attachment(ctx context.Context, id string, limit int) (*modelv1.Attachment, error)
	// OpenFile returns a file and its content, which the caller closes.
	OpenFile(ctx context.Context, id string) (*executorv1.File, io.ReadCloser, error)
	// SaveFile stores a new file. An empty media type is guessed.
	SaveFile(ctx context.Context, name, mediaType string, content io.Reader) (*executorv1.File, error)
}

// Deps is what the kinds reach outside the run.
type Deps struct {
	Lookup      registryv1.LookupServiceClient
	Models      modelv1.ModelServiceClient
	Retrieval   retrievalv1.RetrievalServiceClient
	Guardrails  guardrailv1.GuardrailServiceClient
	Sandbox     sandboxv1.SandboxServiceClient
	Connections *connection.Client
	// Transport must dial through the guard.
	Transport    http.RoundTripper
	Files        Files
	Memory       *memory.Stores
	Interpreters Interpreters
	Databases    *userdb.Pools

	sessions mcpclient.Sessions
}

// Table returns the kinds by their field's name in Node.
func Table(d *Deps) map[string]engine.Kind {
	return map[string]engine.Kind{
		"supervisor":                 d.supervisor,
		"task_decomposer":            d.taskDecomposer,
		"hierarchical_decomposer":    d.hierarchicalDecomposer,
		"task_orchestrator":          d.taskOrchestrator,
		"collaboration_orchestrator": d.collaborationOrchestrator,

		"start":              start,
		"output":             d.output,
		"transform":          transform,
		"condition":          condition,
		"router":             d.router,
		"merge":              merge,
		"unsupported":        unsupported,
		"model":              d.model,
		"if_else":            ifElse,
		"filter":             filter,
		"iteration":          d.iteration,
		"loop":               engine.Resuming(beginLoop),
		"subflow":            subflow,
		"approval":           approval,
		"set":                set,
		"reply":              reply,
		"wait":               wait,
		"http":               d.http,
		"calculator":         calculator,
		"current_time":       currentTime,
		"agent":              d.agent,
		"memory":             d.memory,
		"mcp":                d.mcp,
		"web_search":         d.webSearch,
		"embed":              d.embed,
		"generate_image":     d.generateImage,
		"load_document":      d.loadDocument,
		"list_files":         d.listFiles,
		"parse_document":     d.parseDocument,
		"s3_upload":          d.s3Upload,
		"task_visualization": taskVisualization,
		"split_text":         splitText,
		"ingest":             d.ingest,
		kindRetrieve:         d.retrieve,
		"guardrail":          d.guardrail,
		"confidence_score":   d.confidenceScore,
		kindSQL:              d.sql,
		"sql_agent":          d.sqlAgent,
		"csv_agent":          d.csvAgent,
		"glossary":           glossary,
		"code":               d.code,
		"code_interpreter":   d.codeInterpreter,
	}
}
