package providers

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const geminiSignature = "c2lnbmVkIGJ5IGdlbWluaQ=="

var (
	geminiName          = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.:-]{0,127}$`)
	geminiRefusedSchema = regexp.MustCompile(`"\$schema":"|"exclusiveM(in|ax)imum":[-0-9]`)
)

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

type geminiPart struct {
	Text             *string
	Thought          bool
	ThoughtSignature []byte
	InlineData       *struct {
		MimeType string
		Data     []byte
	}
	FunctionCall *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response map[string]string
	}
}

func (p geminiPart) text() string { return *cmp.Or(p.Text, new(string)) }

type geminiRequest struct {
	Contents          []geminiContent
	SystemInstruction geminiContent
	SafetySettings    []object
	Tools             []struct {
		FunctionDeclarations []struct {
			Name, Description    string
			ParametersJSONSchema json.RawMessage
		}
	}
	ToolConfig struct {
		FunctionCallingConfig struct {
			Mode                 string
			AllowedFunctionNames []string
		}
	}
	GenerationConfig struct {
		MaxOutputTokens, TopK, Seed int
		Temperature, TopP           float64
		StopSequences               []string
		ResponseMimeType            string
		ResponseJSONSchema          json.RawMessage
		ThinkingConfig              struct {
			IncludeThoughts bool
			ThinkingBudget  *int
			ThinkingLevel   string
		}
	}
}

// decodeKnown returns why a body is not JSON with only the fields of v, or "".
func decodeKnown(body []byte, v any) string {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return "Invalid JSON payload received: " + err.Error()
	}
	return ""
}

// readGeminiChat returns why the request is refused, or "".
func readGeminiChat(x *exchange) string {
	var r geminiRequest
	if why := decodeKnown(x.Body, &r); why != "" {
		return why
	}
	var system []string
	for _, part := range r.SystemInstruction.Parts {
		system = append(system, part.text())
	}
	config, early := r.GenerationConfig, strings.HasPrefix(x.Model, "gemini-2")
	x.System, x.Schema = strings.Join(system, "\n\n"), string(config.ResponseJSONSchema)
	for _, tool := range r.Tools {
		for _, f := range tool.FunctionDeclarations {
			if x.Tools = append(x.Tools, f.Name); !geminiName.MatchString(f.Name) || geminiRefusedSchema.Match(f.ParametersJSONSchema) {
				return "invalid function declaration " + f.Name
			}
		}
	}
	switch thinking := config.ThinkingConfig; {
	case geminiRefusedSchema.MatchString(x.Schema), x.Schema != "" && config.ResponseMimeType != "application/json":
		return "invalid response schema"
	case config.ResponseMimeType != "" && len(x.Tools) > 0 && (early || r.ToolConfig.FunctionCallingConfig.Mode == "ANY"):
		return "Function calling with a response mime type: 'application/json' is unsupported"
	case thinking.ThinkingLevel != "" && (early || thinking.ThinkingBudget != nil || !slices.Contains([]string{"MINIMAL", "LOW", "MEDIUM", "HIGH"}, thinking.ThinkingLevel)):
		return "Thinking level is not supported for this model"
	case strings.Contains(x.Model, "-pro") && (thinking.ThinkingLevel == "MINIMAL" || thinking.ThinkingBudget != nil && *thinking.ThinkingBudget == 0):
		return "This model only works in thinking mode"
	case config.Temperature < 0 || config.Temperature > 2 || len(config.StopSequences) > 5:
		return "invalid generation config"
	case len(r.Contents) == 0:
		return "contents is not specified"
	}
	return readGeminiTurns(x, r.Contents, early)
}

func readGeminiTurns(x *exchange, contents []geminiContent, early bool) string {
	var waiting []Call
	unsigned := false // in the current turn, which begins at the last message that a user wrote
	for i, content := range contents {
		m := Message{Role: map[string]string{"user": "user", "model": "assistant"}[content.Role]}
		for _, p := range content.Parts {
			signature := string(p.ThoughtSignature)
			if signature != "" && signature != "skip_thought_signature_validator" && base64.StdEncoding.EncodeToString(p.ThoughtSignature) != geminiSignature {
				return "Corrupted thought signature"
			}
			switch call, response := p.FunctionCall, p.FunctionResponse; {
			case call != nil && bytes.HasPrefix(call.Args, []byte("{")) && geminiName.MatchString(call.Name):
				unsigned = unsigned || len(m.Calls) == 0 && signature == ""
				m.Calls = append(m.Calls, Call{ID: call.ID, Name: call.Name, Arguments: string(call.Args)})
			case response != nil && len(response.Response) > 0 && len(m.Results) < len(waiting) && waiting[len(m.Results)].Name == response.Name:
				m.Role, m.Results = "tool", append(m.Results, Result{CallID: response.ID, Text: response.Response["output"] + response.Response["error"]})
			case p.InlineData != nil && len(p.InlineData.Data) > 0:
				m.Files = append(m.Files, p.InlineData.MimeType)
			case p.Text == nil || p.text() == "" && signature == "":
				return fmt.Sprintf("contents[%d] has a part without valid data", i)
			case p.Thought:
				m.Reasoning += p.text()
			default:
				m.Text += p.text()
			}
		}
		switch {
		case m.Role == "" || len(content.Parts) == 0:
			return fmt.Sprintf("contents[%d] needs parts and the role user or model", i)
		case len(m.Results) != len(waiting) || len(waiting) > 0 && len(content.Parts) != len(waiting):
			return "the number of function response parts must equal the number of function call parts"
		case len(m.Calls) > 0 && (i == 0 || contents[i-1].Role != "user"):
			return "a function call turn must come immediately after a user turn or a function response turn"
		}
		waiting, unsigned, x.Messages = m.Calls, unsigned && m.Role != "user", append(x.Messages, m)
	}
	if unsigned && !early {
		return "Function call is missing a thought_signature"
	}
	return ""
}
