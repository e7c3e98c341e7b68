package memory

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/redis/go-redis/v9"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/userdb"
)

// The reasons with which a store outside the platform fails. Only the second is worth another try.
const (
	ReasonFailed      = "MEMORY_FAILED"
	ReasonUnreachable = "MEMORY_UNREACHABLE"
)

// patience bounds one exchange with a store outside the platform.
const patience = 30 * time.Second

// Stores is all that a flow can choose from.
type Stores struct {
	Platform, Buffer Store
	Databases        *userdb.Pools
	// Transport must dial through the guard.
	Transport  http.RoundTripper
	ReplyBytes int
}

// Open returns the store that valid settings name, without connecting. The connection is nil if they need none.
func (s *Stores) Open(settings *flowv1.AgentMemory, conn *connection.Connection) (Store, error) {
	switch settings.GetStore() {
	case "buffer":
		return s.Buffer, nil
	case "postgres":
		return userTable(s.Databases, conn, settings.GetTableName()), nil
	case "redis":
		return lists{s.Databases, conn}, nil
	case "agentcore":
		return s.agentCore(settings, conn)
	default:
		return s.Platform, nil
	}
}

// exchange runs work against a user's store, and makes its failure a fault without the connection's secret.
// It is never an outage of the platform, which a run would wait out.
func exchange(ctx context.Context, conn *connection.Connection, work func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := work(bounded)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	switch {
	case err == nil || errors.Is(err, errEnough):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	reason := ReasonFailed
	if passing(err) {
		reason = ReasonUnreachable
	}
	return fault.Refused(reason, "the memory at connection %s failed: %s", fault.Quote(conn.Name), fault.Clip(conn.Redact(err.Error()), 500))
}

func passing(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		class := refusal.Code[:min(len(refusal.Code), 2)]
		return class == "08" || class == "40" || class == "53" || class == "57"
	}
	if refusal, ok := errors.AsType[*awsconn.Error](err); ok {
		return refusal.Throttled() || refusal.Code == "RetryableConflictException" || refusal.Status >= http.StatusInternalServerError
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, redis.ErrPoolTimeout) || redis.HasErrorPrefix(err, "LOADING")
}
