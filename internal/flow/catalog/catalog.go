// Package catalog describes the flow language to editors. Its data comes from
// the protos at generation time, since generated Go drops their comments.
package catalog

import (
	_ "embed"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

var (
	//go:embed catalog.json
	catalog string
	//go:embed flow.schema.json
	schema string
)

// Load returns the node kinds with their fields, ports and keys. Each call decodes a copy of its own.
// Where an object's fields would repeat, it refers to them: by kind for a node kind, as in an agent's tool,
// and by type_ref for a node or a message within itself.
func Load() (*registryv1.Catalog, error) {
	loaded := &registryv1.Catalog{}
	if err := protojson.Unmarshal([]byte(catalog), loaded); err != nil {
		return nil, fmt.Errorf("the node catalogue does not match the protos; run make generate: %w", err)
	}
	return loaded, nil
}

// Schema returns a JSON Schema for one document of a flow file. It accepts every
// valid document, but knows nothing of references, templates or the graph.
func Schema() []byte {
	return []byte(schema)
}
