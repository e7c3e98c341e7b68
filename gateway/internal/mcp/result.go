package mcp

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	// A result holds this many files, and this many of their bytes. Larger ones are links.
	mostFiles     = 32
	mostFileBytes = 8 << 20
)

func metaOf(id string, run *executorv1.Run) sdk.Meta {
	meta := sdk.Meta{metaPrefix + "run_id": id}
	if run != nil {
		meta[metaPrefix+"state"] = run.GetState().String()
	}
	if sources := run.GetSourcesJson(); sources != "" {
		meta[metaPrefix+"sources"] = json.RawMessage(sources)
	}
	return meta
}

// failure is a tool error, which a model gets to read.
func (e *exchange) failure(err error, meta sdk.Meta) *sdk.CallToolResult {
	s := wire.Public(e.ctx, e.Log, err)
	reason, text := wire.Reason(s), s.Message()
	if meta == nil {
		meta = sdk.Meta{}
	}
	if meta[metaPrefix+"reason"] = reason; reason == flows.ReasonWaiting {
		text += ". Do not call this tool again, which would start another run: call " + getRun + " with this run_id later."
	}
	return &sdk.CallToolResult{Meta: meta, IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: reason + ": " + text}}}
}

// result takes what Follow returned.
func (e *exchange) result(id string, run *executorv1.Run, err error) *sdk.CallToolResult {
	var output value.Value
	if err == nil {
		output, err = flows.Outcome(run)
	}
	if err != nil {
		return e.failure(err, metaOf(id, run))
	}
	result := &sdk.CallToolResult{Meta: metaOf(id, run), Content: []sdk.Content{&sdk.TextContent{Text: value.Text(output)}}}
	switch output.(type) {
	case nil, string:
	case *value.Object:
		result.StructuredContent = json.RawMessage(value.JSON(output))
	default: // Before 2026, structured content had to be an object.
		result.StructuredContent = json.RawMessage(value.JSON(value.NewObject(1).Set("output", output)))
	}
	room := mostFileBytes
	for _, id := range fileIDs(output, nil) {
		// The output still names a file that is gone or cannot be read now.
		if content, err := e.file(id, &room); err == nil {
			result.Content = append(result.Content, content)
		}
	}
	return result
}

// fileIDs adds the files that a value refers to, in their order.
func fileIDs(v value.Value, ids []string) []string {
	switch v := v.(type) {
	case []value.Value:
		for _, item := range v {
			ids = fileIDs(item, ids)
		}
	case *value.Object:
		if id, ok := value.Field(v, "file_id").(string); ok && len(ids) < mostFiles && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		for _, field := range v.All() {
			ids = fileIDs(field, ids)
		}
	}
	return ids
}

// file takes its bytes from room. A download that is left unread ends with the request.
func (e *exchange) file(id string, room *int) (sdk.Content, error) {
	stream, err := e.Flows.Files.DownloadFile(e.ctx, &executorv1.DownloadFileRequest{Id: id})
	if err != nil {
		return nil, err
	}
	next, err := stream.Recv()
	if err != nil {
		return nil, err
	}
	file := next.GetFile()
	uri, size := "headrace://files/"+file.GetId(), int(file.GetSize())
	mediaType, _, _ := mime.ParseMediaType(file.GetMediaType())
	if size > *room || size == 0 {
		return &sdk.ResourceLink{URI: uri, Name: file.GetName(), MIMEType: mediaType, Size: new(int64(size))}, nil
	}
	*room -= size
	data := make([]byte, 0, size)
	for ; err == nil; next, err = stream.Recv() {
		data = append(data, next.GetData()...)
	}
	switch kind, _, _ := strings.Cut(mediaType, "/"); {
	case !errors.Is(err, io.EOF):
		return nil, err
	case kind == "image":
		return &sdk.ImageContent{MIMEType: mediaType, Data: data}, nil
	case kind == "audio":
		return &sdk.AudioContent{MIMEType: mediaType, Data: data}, nil
	case (kind == "text" || mediaType == wire.JSONType) && utf8.Valid(data):
		return &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: uri, MIMEType: mediaType, Text: string(data)}}, nil
	default:
		return &sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: uri, MIMEType: mediaType, Blob: data}}, nil
	}
}
