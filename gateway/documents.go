package gateway

import (
	_ "embed"
	"net/http"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	"github.com/headrace-dev/headrace/internal/flow/catalog"
)

const (
	openAPIPath = "/openapi.json"
	schemaPath  = "/flow.schema.json"
	index       = `{"name":"Headrace","openapi":"` + openAPIPath + `","flow_schema":"` + schemaPath + `"}` + "\n"
)

//go:embed openapi.json
var openAPI []byte

// withDocuments serves what describes the API, which needs no key, and passes everything else to api.
func withDocuments(api http.Handler) http.Handler {
	documents := map[string][]byte{"/": []byte(index), openAPIPath: openAPI, schemaPath: catalog.Schema()}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if document, ok := documents[r.URL.Path]; !ok {
			api.ServeHTTP(w, r)
		} else if allowRead(w, r) {
			wire.WriteJSON(w, http.StatusOK, document)
		}
	})
}

// allowRead reports whether r is a GET or a HEAD, and refuses it if not.
func allowRead(w http.ResponseWriter, r *http.Request) bool {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return true
	}
	wrongMethod(w, r, http.MethodGet, http.MethodHead)
	return false
}
