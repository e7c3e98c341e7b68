package resolve

import (
	"context"
	"fmt"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Secret is what is known of a document's secret. All is empty for a document without secret_env.
type Secret struct {
	// Origin is the only one that the secret may go to.
	Origin string
	// Sent came with the request, and Held is what the published connection of this name has for that origin.
	Sent, Held string
}

// SecretOf looks for the secret of a valid document. The request's secrets are by the name of their variable.
func SecretOf(ctx context.Context, view *store.View, doc *flow.Document, sent map[string]string) (Secret, error) {
	conn := doc.Proto.GetConnection()
	if conn.GetSecretEnv() == "" {
		return Secret{}, nil
	}
	base, err := connection.BaseURL(conn)
	if err != nil {
		return Secret{}, flow.Faults{doc.Fault(err.Error())}.Err()
	}
	s := Secret{Origin: connection.Origin(base), Sent: SentSecret(doc, sent)}
	s.Held, err = view.Secret(ctx, doc.Name, s.Origin)
	return s, err
}

// SentSecret returns a document's secret from those of a request, without the line break that files add; "" if it has none.
func SentSecret(doc *flow.Document, sent map[string]string) string {
	variable := doc.Proto.GetConnection().GetSecretEnv()
	if variable == "" {
		return ""
	}
	return strings.TrimSpace(sent[variable])
}

// Changed reports whether the request brings a new secret.
func (s Secret) Changed() bool { return s.Sent != "" && s.Sent != s.Held }

// Missing returns a fault if doc needs a secret and has none, and otherwise nil.
func (s Secret) Missing(doc *flow.Document) *flowv1.Fault {
	if s.Origin == "" || s.Sent != "" || s.Held != "" {
		return nil
	}
	return doc.Fault(fmt.Sprintf("connection %s has no secret for %s; set the variable %s (through the API, send it in secrets)",
		fault.Quote(doc.Name), s.Origin, doc.Proto.GetConnection().GetSecretEnv()))
}
