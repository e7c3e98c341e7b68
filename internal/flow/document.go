// Package flow reads flow files, checks them, gathers them into bundles and compiles those. It does no I/O.
//
// Parse reads a file's documents, Link checks one with all that it names, and Compile turns the resulting
// bundle into graphs for the executor. What a field means comes from its options in the protos.
package flow

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/reflect/protoreflect"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// The kinds of document that code refers to.
const (
	KindFlow       = "flow"
	KindConnection = "connection"
	KindModel      = "model"

	KindGuardrail     = "guardrail"
	KindKnowledgeBase = "knowledge_base"
)

// edgesPerNode bounds a flow's edges as a multiple of the limit on its nodes.
const edgesPerNode = 10

var documentName = regexp.MustCompile(`^[\pL\pN_]([\pL\pM\pN _.-]*[\pL\pM\pN_.-])?$`)

// Document is one document of a file. Once its maker has set Revision and ConnectionRef, goroutines may share it.
type Document struct {
	// Proto is the document as it was written, without defaults.
	Proto      *flowv1.Document
	Kind, Name string
	// Text is its source, which parses alone.
	Text string
	// Revision and ConnectionRef are the registry's to set, and go into bundles.
	Revision      int32
	ConnectionRef string

	root     *tree.Node
	siblings []*Document
	// broken holds the paths of the fields that could not be read, about which nothing more is said.
	broken map[string]bool
}

// Parse reads the documents of a file. It returns all that could be read, even those with faults.
func Parse(src *flowv1.Source, lim limits.Limits) ([]*Document, Faults) {
	start := tree.Place{File: &tree.File{Name: src.GetFilename()}, Line: 1, Column: 1}
	if len(src.GetText()) > lim.FlowBytes {
		return nil, Faults{faultAt(start, "the file is larger than the limit of %d bytes (--max-flow-bytes)", lim.FlowBytes)}
	}
	read, problems := tree.Read(src.GetFilename(), src.GetText(), tree.Limits{Nesting: lim.Nesting, Bytes: lim.FlowBytes, Documents: mostDocuments})
	var faults Faults
	for _, problem := range problems {
		faults = append(faults, faultAt(problem.Place, "%s", problem.Message))
	}
	if len(read) == 0 && len(faults) == 0 {
		faults = append(faults, faultAt(start, "the file is empty; a flow needs a name and nodes"))
	}
	var documents []*Document
	first := map[[2]string]*Document{}
	for _, one := range read {
		if len(faults) >= mostFaults {
			break
		}
		d, found := decodeDocument(one.Root, lim)
		if faults = append(faults, found...); d == nil {
			continue
		}
		if earlier, repeated := first[[2]string{d.Kind, d.Name}]; repeated && d.Name != "" {
			faults = append(faults, faultAt(d.place("name"), "the %s %q is already defined on line %d", d.Kind, d.Name, earlier.root.Line))
		} else {
			first[[2]string{d.Kind, d.Name}] = d
		}
		d.Text = one.Text
		documents = append(documents, d)
	}
	for _, d := range documents {
		d.siblings = documents
	}
	return documents, faults.Sorted()
}

func decodeDocument(root *tree.Node, lim limits.Limits) (*Document, Faults) {
	if root.Kind != tree.Map {
		return nil, Faults{faultAt(root.Place, "a document is a mapping with a name and nodes, not %s", root.Describe())}
	}
	d := &Document{Proto: &flowv1.Document{}, Kind: KindFlow, root: root, broken: map[string]bool{}}
	if kind := root.Child("kind"); kind != nil && kind.Kind != tree.Null {
		if d.Kind = choose(kind.Text, Kinds()); d.Kind == "" {
			return nil, Faults{faultAt(kind.Place, "unknown kind of document %s%s", kind.Describe(), suggest.HintOrList(kind.Text, Kinds()))}
		}
	}
	for i, field := range []string{"nodes", "edges"} {
		most := []int{lim.Nodes, edgesPerNode * lim.Nodes}[i]
		if list := root.Child(field); list != nil && len(list.Items) > most {
			return nil, Faults{faultAt(list.Place, "%d %s are more than the limit of %d (--max-nodes)", len(list.Items), field, most)}
		}
	}
	r := &reporter{doc: d}
	r.decodeMessage(root, d.Proto.ProtoReflect(), "")
	d.Name = norm.NFC.String(d.Proto.GetName())
	d.Proto.Name = d.Name
	if d.Name != "" && !documentName.MatchString(d.Name) {
		r.reject("name", "the name %s may hold only letters, digits, spaces, -, _ and .", fault.Quote(d.Name))
	}
	r.checkRules()
	return d, r.faults
}

// Description is what the document says about itself.
func (d *Document) Description() string {
	return d.root.Child("description").Scalar()
}

// Fault returns a fault at the document's name.
func (d *Document) Fault(message string) *flowv1.Fault {
	found := faultAt(d.place("name"), "%s", message)
	found.Document = d.id()
	return found
}

func documentKinds() protoreflect.OneofDescriptor {
	return (&flowv1.Document{}).ProtoReflect().Descriptor().Oneofs().ByName("kind")
}

// Kinds lists the kinds of document.
func Kinds() []string {
	return fieldNames(documentKinds().Fields())
}

// SplitRef splits name@3 or name@prod. The selector is empty for a bare name.
func SplitRef(ref string) (name, selector string) {
	name, selector, _ = strings.Cut(norm.NFC.String(ref), "@")
	return name, selector
}

// SecretVariables lists the variables that hold the secrets of a file's connections.
func SecretVariables(src *flowv1.Source) []string {
	if !strings.Contains(src.GetText(), "secret_env") {
		return nil
	}
	// The server applies its own limits, which may be wider than the defaults.
	lim := limits.Default()
	lim.FlowBytes = max(lim.FlowBytes, len(src.GetText()))
	documents, _ := Parse(src, lim)
	var names []string
	for _, d := range documents {
		if name := d.Proto.GetConnection().GetSecretEnv(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// IsName reports whether a document could have this name, given that it is not too long.
func IsName(name string) bool { return documentName.MatchString(name) }
