package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
)

// A part that is missing is one that flows can do without. Only a failed one makes the command fail.
const (
	partOK      = "ok"
	partMissing = "missing"
	partFailed  = "failed"

	doctorPatience = 20 * time.Second
)

type finding struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

func (c *cli) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine or the server can run, and how to mend what it cannot",
		Long: `Checks the database, the sandbox, its interpreters and the model connections,
here or at --server. Providers are asked only for their lists of models. A part
is ok, missing (flows can do without it) or failed, and the exit code is 1 if
any has failed.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn, err := c.connect(cmd.Context())
			switch {
			case err == nil:
				return c.diagnose(cmd.Context(), c.examine(cmd.Context(), conn))
			case status.Code(err) == codes.InvalidArgument:
				return err
			default:
				return c.diagnose(cmd.Context(), []finding{c.failure("database", err, "check --data-dir, and --database-url if it is set")})
			}
		},
	}
}

func (c *cli) examine(ctx context.Context, conn grpc.ClientConnInterface) []finding {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	checks := []func(context.Context, grpc.ClientConnInterface) []finding{c.examineDatabase, c.examineSandbox, c.examineModels}
	found := make([][]finding, len(checks))
	var group sync.WaitGroup
	for i, check := range checks {
		group.Go(func() { found[i] = check(ctx, conn) })
	}
	group.Wait()
	return slices.Concat(found...)
}

func (c *cli) failure(name string, err error, remedy string) finding {
	refusal := status.Convert(err)
	switch code := refusal.Code(); {
	case code == codes.Unauthenticated || code == codes.PermissionDenied:
		remedy = "set HEADRACE_API_KEY to an editor's or an admin's key"
	case code == codes.Unavailable && len(refusal.Details()) == 0 && !c.embedded():
		remedy = "start the server, or correct --server"
	}
	return finding{name, partFailed, c.explain(refusal), remedy}
}

func (c *cli) examineDatabase(ctx context.Context, conn grpc.ClientConnInterface) []finding {
	if _, err := executorv1.NewRunServiceClient(conn).ListRuns(ctx, &executorv1.ListRunsRequest{PageSize: 1}); err != nil {
		return []finding{c.failure("database", err, "check that the executor runs and that its --database-url answers")}
	}
	detail := "the server's answers"
	if c.embedded() && c.platform.DatabaseURL == "" {
		detail = "SQLite, in the data folder"
	} else if c.embedded() {
		detail = "the one at --database-url answers"
	}
	return []finding{{Name: "database", State: partOK, Detail: detail}}
}

func (c *cli) examineSandbox(ctx context.Context, conn grpc.ClientConnInterface) (found []finding) {
	report, err := sandboxv1.NewSandboxServiceClient(conn).GetStatus(ctx, &sandboxv1.GetStatusRequest{})
	if err != nil {
		return []finding{c.failure("sandbox", err, "check that a process has the target code-sandbox, and that the others have its address")}
	}
	for _, capability := range report.GetCapabilities() {
		f := finding{capability.GetName(), partOK, strings.TrimSuffix(capability.GetDetail(), "; "+capability.GetRemedy()), capability.GetRemedy()}
		switch isolation := f.Name == "isolation"; {
		case isolation && !capability.GetAvailable():
			return []finding{{"sandbox", partFailed, f.Detail, f.Remedy}} // Interpreters can be tried only inside one.
		case isolation:
			f.Name = "sandbox"
		case !capability.GetAvailable():
			f.State = partMissing
		}
		found = append(found, f)
	}
	return found
}

func (c *cli) examineModels(ctx context.Context, conn grpc.ClientConnInterface) (found []finding) {
	list, err := modelv1.NewModelServiceClient(conn).ListModels(ctx, &modelv1.ListModelsRequest{})
	switch {
	case err != nil:
		return []finding{c.failure("models", err, "check that the model gateway runs")}
	case len(list.GetModels()) > 0:
		found = []finding{{Name: "models", State: partOK, Detail: fmt.Sprintf("%d, which `headrace models list` shows", len(list.GetModels()))}}
	case len(list.GetErrors()) == 0:
		found = []finding{{"models", partMissing, "no connection serves any", "set a provider's key, such as OPENAI_API_KEY, or publish a connection"}}
	}
	for _, name := range slices.Sorted(maps.Keys(list.GetErrors())) {
		found = append(found, finding{"models/" + name, partFailed, list.GetErrors()[name], "check the connection's key and address, then run: headrace connections test " + name})
	}
	return found
}

func (c *cli) diagnose(ctx context.Context, found []finding) error {
	healthy := !slices.ContainsFunc(found, func(f finding) bool { return f.State == partFailed })
	encoded, err := json.Marshal(struct {
		OK     bool      `json:"ok"`
		Checks []finding `json:"checks"`
	}{healthy, found})
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	if c.json {
		c.printJSON(encoded)
	} else {
		for _, f := range found {
			if c.stdout.printf("%-8s %-11s %s\n", f.State, f.Name, f.Detail); f.Remedy != "" {
				c.stdout.printf("%21sTo mend: %s\n", "", f.Remedy)
			}
		}
	}
	if !healthy {
		return exit(exitFailed)
	}
	return nil
}
