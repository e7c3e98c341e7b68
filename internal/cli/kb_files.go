package cli

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/docfile"
)

// pathKey is the metadata that says which file a document came from.
const pathKey = "path"

const reasonUnreadable = "UNREADABLE"

// documentExtensions are those of files that people expect to be read, so that passing over one is a failure.
var documentExtensions = strings.Fields(".pdf .docx .xlsx .xlsm .doc .xls .ppt .pptx .odt .ods .odp .epub .pages .txt .md .html .htm .csv .tsv .json .jsonl .ndjson")

// documentReader turns paths into documents.
type documentReader struct {
	*cli
	metadata fields
	// roots are the ids of the paths given, and unread those of the files and folders whose content is not known.
	roots, unread []string
	// seen holds the place that each id was read from.
	seen       map[string]string
	passedOver []*retrievalv1.IngestResult
}

type localFile struct{ path, id string }

func (r *documentReader) fail(id, reason, message string) {
	r.passedOver = append(r.passedOver, &retrievalv1.IngestResult{Id: id, Status: statusFailed, Reason: reason, Message: message})
}

func (r *documentReader) failFile(id, reason string, err error) {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	r.unread = append(r.unread, id)
	r.fail(id, reason, err.Error())
}

func (r *documentReader) skip(id, message string) {
	r.passedOver = append(r.passedOver, &retrievalv1.IngestResult{Id: id, Status: statusSkipped, Reason: docfile.Unsupported, Message: message})
}

// rootID is the path from the current folder or, for a path outside it, the last element.
func rootID(path string) string {
	path, _ = filepath.Abs(path)
	here, _ := os.Getwd()
	if inside, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return filepath.Base(path)
}

// pathID is the same on every system; macOS decomposes the accents in names.
func pathID(elements ...string) string {
	return norm.NFC.String(strings.ToValidUTF8(filepath.ToSlash(filepath.Join(elements...)), "\uFFFD"))
}

// find lists the files at paths. One that is named is always taken; in a folder, only documents are.
func (r *documentReader) find(paths []string) (files []localFile) {
	for _, path := range paths {
		id := pathID(rootID(path))
		info, err := os.Stat(path)
		switch {
		case err != nil:
			r.failFile(id, reasonUnreadable, err)
		case info.IsDir():
			files = append(files, r.walk(path, id)...)
		case info.Mode().IsRegular():
			files = append(files, localFile{path, id})
		default:
			r.failFile(id, reasonUnreadable, errors.New("it is not a file or a folder"))
		}
		r.roots = append(r.roots, id)
	}
	return files
}

func (r *documentReader) walk(folder, folderID string) (files []localFile) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		r.failFile(folderID, reasonUnreadable, err)
		return nil
	}
	defer root.Close()
	// The separator makes the walk follow a folder that is itself a link. Errors are recorded, and never end it.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(folder, path)
		id := pathID(folderID, name)
		switch {
		case err != nil:
			r.failFile(id, reasonUnreadable, err)
		case name != "." && hiddenFile(entry.Name()):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case entry.IsDir():
		default:
			if info, err := root.Stat(name); entry.Type() != 0 && (err != nil || !info.Mode().IsRegular()) {
				r.skip(id, "it is neither a file nor a relative link to a file in this folder")
			} else if binaryFile(path) {
				r.skip(id, "it is binary, and not a document")
			} else {
				files = append(files, localFile{path, id})
			}
		}
		return nil
	})
	return files
}

// hiddenFile also covers what Office, editors and package managers leave beside documents.
func hiddenFile(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"node_modules", "__MACOSX", "Thumbs.db", "desktop.ini"}, name)
}

func binaryFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if slices.Contains(documentExtensions, extension) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false // Reading it will say why.
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	kind := http.DetectContentType(start)
	return extension == ".svg" || !strings.HasPrefix(kind, "text/") && kind != "application/pdf"
}

// gone reports whether a stored document came from these paths and is known to be there no longer.
func (r *documentReader) gone(document *retrievalv1.Document) bool {
	var metadata fields
	var path string
	if json.Unmarshal([]byte(document.GetMetadataJson()), &metadata) != nil || json.Unmarshal(metadata[pathKey], &path) != nil {
		return false
	}
	holds := func(root string) bool { return root == "." || path == root || strings.HasPrefix(path, root+"/") }
	return r.seen[document.GetId()] == "" && slices.ContainsFunc(r.roots, holds) && !slices.ContainsFunc(r.unread, holds)
}
