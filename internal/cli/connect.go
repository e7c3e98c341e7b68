package cli

import (
	"context"
	"log/slog"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/app"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// api is the public services, wherever they run.
type api struct {
	// patience is for the calls that stream their requests. The clients apply it to all others.
	patience rpc.Patience

	runs        executorv1.RunServiceClient
	approvals   executorv1.ApprovalServiceClient
	triggers    executorv1.TriggerServiceClient
	files       executorv1.FileServiceClient
	definitions registryv1.DefinitionServiceClient
	flows       registryv1.FlowServiceClient
	keys        registryv1.KeyServiceClient
	workspaces  registryv1.WorkspaceServiceClient
	encryption  registryv1.EncryptionServiceClient
	audit       registryv1.AuditServiceClient
	models      modelv1.ModelServiceClient
	spending    modelv1.SpendingServiceClient
	retrieval   retrievalv1.RetrievalServiceClient
	guardrails  guardrailv1.GuardrailServiceClient
}

// calling turns the body of a command that calls the API into its RunE.
func (c *cli) calling(do func(ctx context.Context, api *api, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		conn, err := c.connect(cmd.Context())
		if err != nil {
			return err
		}
		patience := rpc.Patience(c.patience)
		conn = patience.On(conn)
		return do(cmd.Context(), &api{
			patience:    patience,
			runs:        executorv1.NewRunServiceClient(conn),
			approvals:   executorv1.NewApprovalServiceClient(conn),
			triggers:    executorv1.NewTriggerServiceClient(conn),
			files:       executorv1.NewFileServiceClient(conn),
			definitions: registryv1.NewDefinitionServiceClient(conn),
			flows:       registryv1.NewFlowServiceClient(conn),
			keys:        registryv1.NewKeyServiceClient(conn),
			workspaces:  registryv1.NewWorkspaceServiceClient(conn),
			encryption:  registryv1.NewEncryptionServiceClient(conn),
			audit:       registryv1.NewAuditServiceClient(conn),
			models:      modelv1.NewModelServiceClient(conn),
			spending:    modelv1.NewSpendingServiceClient(conn),
			retrieval:   retrievalv1.NewRetrievalServiceClient(conn),
			guardrails:  guardrailv1.NewGuardrailServiceClient(conn),
		}, args)
	}
}

func (c *cli) embedded() bool { return c.server == "" }

func (c *cli) connect(ctx context.Context) (grpc.ClientConnInterface, error) {
	if c.embedded() {
		platform, err := app.Embed(ctx, c.platform, c.logger(slog.LevelWarn))
		if err != nil {
			return nil, err
		}
		c.disconnect = platform.Close
		return platform.Conn, nil
	}
	if _, _, err := net.SplitHostPort(c.server); err != nil || strings.ContainsAny(c.server, "/@") {
		return nil, misuse("--server takes a gRPC address such as 127.0.0.1:9090, with a port and no scheme")
	}
	key := strings.TrimSpace(c.apiKey)
	if key == "" {
		return nil, misuse("--server needs an API key: set HEADRACE_API_KEY")
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, misuse("the API key has a space or a character outside ASCII, which no key has")
	}
	conn, err := c.dialServer()
	if err != nil {
		return nil, err
	}
	c.disconnect = conn.Close
	return rpc.WithKeyForJSON(conn, key), nil
}

// collect reads a list page by page, up to limit items if that is not 0. The token continues the list.
func collect[T any](limit int, page func(size int32, token string) ([]T, string, error)) (all []T, token string, err error) {
	for {
		size := rpc.LargestPage
		if limit > 0 {
			size = min(size, limit-len(all))
		}
		var items []T
		if items, token, err = page(int32(size), token); err != nil {
			return nil, "", err
		}
		if all = append(all, items...); token == "" || limit > 0 && len(all) >= limit {
			return all, token, nil
		}
	}
}
