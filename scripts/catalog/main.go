// Command catalog writes the files that describe the flow language and the API. It reads the protos, with
// their comments, as a FileDescriptorSet on standard input. scripts/generate.sh runs it in the repository's root.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/headrace-dev/headrace/internal/apijson"
)

// object is a JSON object. Its keys are written in sorted order.
type object = map[string]any

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	files, err := readProtos(os.Stdin)
	if err != nil {
		return fmt.Errorf("read the protos: %w", err)
	}
	lang, err := readLanguage(files, "headrace.flow.v1")
	if err != nil {
		return err
	}
	catalog, err := apijson.Marshal(lang.catalog())
	if err != nil {
		return err
	}
	return errors.Join(
		writeJSON("internal/flow/catalog/catalog.json", json.RawMessage(catalog)),
		writeJSON("internal/flow/catalog/flow.schema.json", lang.schema()),
		writeJSON("gateway/openapi.json", openAPI(files)),
		os.WriteFile("docs/api-reference.md", []byte(apiReference(files)), 0o644),
		os.WriteFile("docs/nodes.md", []byte(lang.reference()), 0o644),
	)
}

func readProtos(r io.Reader) (*protoregistry.Files, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	set := &descriptorpb.FileDescriptorSet{}
	if err := proto.Unmarshal(data, set); err != nil {
		return nil, err
	}
	return protodesc.NewFiles(set)
}

func writeJSON(path string, v any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}
