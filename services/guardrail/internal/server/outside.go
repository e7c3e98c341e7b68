package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/guardrail/internal/bedrock"
	"github.com/headrace-dev/headrace/services/guardrail/internal/presidio"
	"github.com/headrace-dev/headrace/services/guardrail/internal/subject"
)

// uploadBytes is the most that one message to the retrieval service carries.
const uploadBytes = 256 << 10

// outside opens connections at the revisions that a bundle pins.
type outside struct {
	*Server
	refs map[string]string
}

func (o outside) open(ctx context.Context, name string, types ...string) (*connection.Connection, error) {
	conn, err := o.Connections.Open(ctx, cmp.Or(o.refs[name], name))
	if err == nil && !slices.Contains(types, conn.Type) {
		return nil, fault.Refused("CONNECTION_INVALID", "connection %s has the type %s, and must have %s", fault.Quote(name), conn.Type, strings.Join(types, " or "))
	}
	return conn, err
}

// Analyzer implements policy.Outside.
func (o outside) Analyzer(ctx context.Context, name string) (presidio.Analyzer, error) {
	conn, err := o.open(ctx, name, "http")
	return presidio.Analyzer{Connection: conn, Transport: o.Guarded, ReplyBytes: o.Limits.ReplyBytes}, err
}

// Bedrock implements policy.Outside. As with models, the server's own credentials serve only the default workspace.
func (o outside) Bedrock(ctx context.Context, check *flowv1.BedrockCheck) (bedrock.Guardrail, error) {
	g := bedrock.Guardrail{ID: check.GetId(), Version: check.GetVersion(), Transport: o.Guarded, ReplyBytes: o.Limits.ReplyBytes}
	conn, err := o.open(ctx, cmp.Or(check.GetConnection(), "bedrock"), "bedrock", "aws")
	switch {
	case err == nil:
		g.Client, err = awsconn.New(conn)
	case fault.Reason(err) == connection.ReasonNotFound && check.GetConnection() == "" && auth.From(ctx).Workspace == auth.DefaultWorkspace:
		g.Transport = o.Trusted
		g.Client, err = o.AWS()
	default:
		return g, err
	}
	if err != nil {
		return g, fault.Refused(awsconn.ReasonCredentials, "%v", err)
	}
	return g, nil
}

// attach adds images as they are and other files as text. An image is known by its bytes, whatever it is called.
func (s *Server) attach(ctx context.Context, to *subject.Subject, attachments []*modelv1.Attachment) error {
	for i, file := range attachments {
		switch seen := http.DetectContentType(file.GetData()); seen {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			to.Images = append(to.Images, subject.Image{Number: i, Attachment: &modelv1.Attachment{MediaType: seen, Data: file.GetData()}})
			continue
		}
		text, err := s.extract(ctx, file)
		if known, ok := errors.AsType[*fault.Error](err); ok {
			return fault.New(known.Code, known.Reason, "attachments[%d] cannot be checked: %s", i, known.Message)
		} else if err != nil {
			return err
		}
		to.AddFile(i, text)
	}
	return nil
}

func (s *Server) extract(ctx context.Context, file *modelv1.Attachment) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.Retrieval.Extract(ctx)
	if err != nil {
		return "", fault.Relay(err)
	}
	err = stream.Send(&retrievalv1.ExtractRequest{Filename: cmp.Or(file.GetName(), "attachment"), MediaType: file.GetMediaType()})
	for data := range slices.Chunk(file.GetData(), uploadBytes) {
		if err == nil {
			err = stream.Send(&retrievalv1.ExtractRequest{Data: data})
		}
	}
	if err != nil && !errors.Is(err, io.EOF) { // After io.EOF, the reply says why.
		return "", fault.Relay(err)
	}
	content, err := stream.CloseAndRecv()
	return content.GetText(), fault.Relay(err)
}
