package agentcore

import (
	"crypto/rand"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

type object map[string]any

type toolArguments struct {
	Code, Language, Command, TaskID, DirectoryPath string
	ClearContext                                   bool
	Paths                                          []string
	Content                                        []struct {
		Path string
		Text *string
		Blob []byte
	}
}

func (a toolArguments) fit(tool string) bool {
	switch tool {
	case "executeCode":
		return a.Code != "" && slices.Contains([]string{"python", "javascript", "typescript"}, a.Language)
	case "executeCommand", "startCommandExecution":
		return a.Command != ""
	case "getTask", "stopTask":
		return a.TaskID != ""
	case "readFiles", "removeFiles":
		return len(a.Paths) > 0 && !slices.ContainsFunc(a.Paths, path.IsAbs)
	case "writeFiles":
		fits := len(a.Content) > 0
		for _, file := range a.Content {
			fits = fits && file.Path != "" && !path.IsAbs(file.Path) && (file.Text == nil) != (file.Blob == nil)
		}
		return fits
	default:
		return tool == "listFiles"
	}
}

func said(text string, isError bool, structured object) object {
	return object{"content": []object{{"type": "text", "text": text}}, "isError": isError, "structuredContent": structured}
}

// use returns a tool's result.
func (s *session) use(tool string, a toolArguments) object {
	switch tool {
	case "executeCode", "executeCommand":
		if text := a.Code + a.Command; !strings.Contains(text, "fail") {
			return said(text, false, object{"stdout": text, "stderr": "", "exitCode": 0, "executionTime": 0.1})
		}
		return said("it failed", true, object{"stdout": "", "stderr": "it failed", "exitCode": 1})
	case "startCommandExecution":
		id := rand.Text()
		s.tasks[id] = &task{a.Command, "working"}
		return said("started", false, object{"taskId": id, "taskStatus": "submitted"})
	case "getTask", "stopTask":
		found := s.tasks[a.TaskID]
		if found == nil {
			return said("Task not found", true, nil)
		}
		if tool == "stopTask" {
			found.status = "canceled"
			return said("stopped", false, nil)
		}
		// A command that ends with the name of a file prints that file.
		words := strings.Split(found.command, " ")
		return said("", false, object{"taskStatus": found.status, "stdout": string(s.files[words[len(words)-1]])})
	case "writeFiles":
		for _, file := range a.Content {
			if s.files[file.Path] = file.Blob; file.Text != nil {
				s.files[file.Path] = []byte(*file.Text)
			}
		}
		return said("written", false, nil)
	case "listFiles":
		return object{"content": s.list(a.DirectoryPath)}
	default:
		return s.take(a.Paths, tool == "removeFiles")
	}
}

func (s *session) list(directory string) []object {
	entries := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		rest, inside := strings.CutPrefix(path.Join("/", name), strings.TrimSuffix(path.Join("/", directory), "/")+"/")
		first, _, deeper := strings.Cut(rest, "/")
		if inside && (len(entries) == 0 || entries[len(entries)-1]["name"] != first) {
			description := map[bool]string{false: "File", true: "Directory"}[deeper]
			entries = append(entries, object{"type": "resource_link", "name": first, "uri": "file://" + path.Join("/", directory, first), "description": description})
		}
	}
	return entries
}

func (s *session) take(paths []string, remove bool) object {
	blocks := []object{}
	for _, name := range paths {
		content, found := s.files[name]
		switch {
		case !found:
			return said("File "+name+" not found", true, nil)
		case remove:
			delete(s.files, name)
		case utf8.Valid(content):
			blocks = append(blocks, object{"type": "resource", "resource": object{"uri": "file:///" + name, "text": string(content)}})
		default:
			blocks = append(blocks, object{"type": "resource", "resource": object{"uri": "file:///" + name, "blob": content}})
		}
	}
	return object{"content": blocks}
}
