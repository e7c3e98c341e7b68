// Package guardfake holds fakes of the outside services that guardrails call.
package guardfake

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// Secret is the connection secret that the Bedrock fake accepts, in the region us-east-1.
const Secret = "AKIAIOSFODNN7EXAMPLE:fake-secret"

// Canned is what the Bedrock fake outputs when it blocks.
const Canned = "Sorry, the model cannot answer this question."

type object = map[string]any

var email = regexp.MustCompile(`[a-z]+@[a-z.]+[a-z]`)

type applyRequest struct {
	Source      string `json:"source"`
	OutputScope string `json:"outputScope"`
	Content     []struct {
		Text *struct {
			Text       string   `json:"text"`
			Qualifiers []string `json:"qualifiers"`
		} `json:"text"`
		Image *struct {
			Format string `json:"format"`
			Source struct {
				Bytes []byte `json:"bytes"`
			} `json:"source"`
		} `json:"image"`
	} `json:"content"`
}

// Bedrock starts a fake of ApplyGuardrail, and returns its address. It has two guardrails, at versions 1 and DRAFT.
// Both mask e-mail addresses and block the word "falcon". "full" also blocks an image whose bytes hold "gore", and
// scores grounding, 0.9 if the source holds the answer and else 0.2, and relevance, 0.8, against thresholds of 0.5. "plain" does neither.
func Bedrock(t testing.TB) string {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /guardrail/{id}/version/{version}/apply", func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status int, kind, message string) {
			w.Header().Set("X-Amzn-Errortype", kind)
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(object{"message": message})
		}
		body, _ := io.ReadAll(r.Body)
		keyID, secret, _ := strings.Cut(Secret, ":")
		if err := (providers.AWSIdentity{KeyID: keyID, Secret: secret, Region: "us-east-1"}).Verify(r, body, "bedrock"); err != nil {
			refuse(http.StatusForbidden, "InvalidSignatureException", err.Error())
			return
		}
		id, version := r.PathValue("id"), r.PathValue("version")
		if id = id[strings.LastIndex(id, "/")+1:]; id != "full" && id != "plain" || version != "1" && version != "DRAFT" {
			refuse(http.StatusBadRequest, "ValidationException", "The guardrail identifier or version does not exist.")
			return
		}
		var req applyRequest
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&req) != nil || req.Source != "INPUT" && req.Source != "OUTPUT" || len(req.Content) == 0 {
			refuse(http.StatusBadRequest, "ValidationException", "Malformed input request.")
			return
		}
		switch reply, err := assess(&req, id == "full"); {
		case errors.Is(err, errQuota):
			refuse(http.StatusTooManyRequests, "ThrottlingException", err.Error())
		case err != nil:
			refuse(http.StatusBadRequest, "ValidationException", err.Error())
		default:
			_ = json.NewEncoder(w).Encode(reply)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

var errQuota = errors.New("too many text units")

func assess(req *applyRequest, full bool) (object, error) {
	texts, found := map[string]string{}, object{}
	blocked, images, guarded := false, 0, 0
	for _, block := range req.Content {
		switch {
		case block.Text != nil && block.Image == nil && block.Text.Text != "":
			texts[strings.Join(block.Text.Qualifiers, "")] += block.Text.Text
		case block.Image != nil && block.Text == nil:
			data := block.Image.Source.Bytes
			if format := block.Image.Format; format != "png" && format != "jpeg" || http.DetectContentType(data) != "image/"+format || len(data) > 4<<20 {
				return nil, errors.New("the image is not valid")
			}
			if images++; full {
				guarded++
			}
			if full && bytes.Contains(data, []byte("gore")) {
				blocked, found["contentPolicy"] = true, object{"filters": []object{{"type": "VIOLENCE", "confidence": "HIGH", "action": "BLOCKED", "detected": true}}}
			}
		default:
			return nil, errors.New("a content block must hold one text or one image")
		}
	}
	text, source, query := texts[""]+texts["guard_content"], texts["grounding_source"], texts["query"]
	length := utf8.RuneCountInString
	if length(text) > 25000 {
		return nil, errQuota
	}
	if full && source+query != "" {
		if source == "" || query == "" || text == "" || req.Source != "OUTPUT" || length(source) > 100000 || length(query) > 1000 || length(text) > 5000 {
			return nil, errors.New("grounding needs a source, a query and an output, each within its limit")
		}
		grounding := object{"type": "GROUNDING", "score": 0.9, "threshold": 0.5, "action": "NONE", "detected": false}
		if !strings.Contains(source, text) {
			blocked, grounding["score"], grounding["action"], grounding["detected"] = true, 0.2, "BLOCKED", true
		}
		found["contextualGroundingPolicy"] = object{"filters": []object{grounding, {"type": "RELEVANCE", "score": 0.8, "threshold": 0.5, "action": "NONE", "detected": false}}}
	}
	if strings.Contains(text, "falcon") {
		blocked, found["wordPolicy"] = true, object{"customWords": []object{{"match": "falcon", "action": "BLOCKED", "detected": true}}}
	} else if found["contentPolicy"] == nil && req.OutputScope == "FULL" {
		found["contentPolicy"] = object{"filters": []object{{"type": "HATE", "confidence": "NONE", "action": "NONE", "detected": false}}}
	}
	reply := object{"action": "NONE", "outputs": []object{}, "assessments": []object{found}, "guardrailCoverage": object{"images": object{"guarded": guarded, "total": images}}}
	var entities []object
	for _, match := range email.FindAllString(text, -1) {
		entities = append(entities, object{"type": "EMAIL", "match": match, "action": "ANONYMIZED", "detected": true})
	}
	if entities != nil {
		found["sensitiveInformationPolicy"] = object{"piiEntities": entities}
		reply["action"], reply["outputs"] = "GUARDRAIL_INTERVENED", []object{{"text": email.ReplaceAllString(text, "{EMAIL}")}}
	}
	if blocked {
		reply["action"], reply["outputs"] = "GUARDRAIL_INTERVENED", []object{{"text": Canned}}
	}
	return reply, nil
}
