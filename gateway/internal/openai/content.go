package openai

import (
	"cmp"
	"encoding/base64"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// content is a text, or a list of pieces.
type content []piece

type piece struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
}

func (content) forms() string { return "a text or a list of parts" }

func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '"':
		*c = content{{Type: "text"}}
		return json.UnmarshalDecode(dec, &(*c)[0].Text)
	case '[', 'n':
		return json.UnmarshalDecode(dec, (*[]piece)(c))
	default:
		return errOtherForm
	}
}

func (c content) parts(mayAttach bool) ([]*modelv1.Part, error) {
	parts := make([]*modelv1.Part, len(c))
	for i := range c {
		var err error
		if parts[i], err = c[i].part(mayAttach); err != nil {
			return nil, within("content", i, err)
		}
	}
	return parts, nil
}

func (p *piece) part(mayAttach bool) (*modelv1.Part, error) {
	switch {
	case p.Type == "text", p.Type == "refusal":
		return textPart(cmp.Or(p.Text, p.Refusal)), nil
	case !mayAttach:
		return nil, badField("type", `must be "text", not %s; only a user's message can hold an image or a file`, fault.Quote(p.Type))
	case p.Type == "image_url" && !isDataURL(p.ImageURL.URL):
		return nil, badField("image_url.url", "must be a data URL, such as data:image/png;base64,…; the gateway fetches no address")
	case p.Type == "image_url":
		return attachment("image_url.url", "", p.ImageURL.URL)
	case p.Type == "file" && p.File.Data == "":
		return nil, badField("file.file_data", "is required; a file_id cannot be used")
	case p.Type == "file":
		return attachment("file.file_data", p.File.Name, p.File.Data)
	default:
		return nil, badField("type", `must be "text", "image_url" or "file", not %s`, fault.Quote(p.Type))
	}
}

func isDataURL(text string) bool { return len(text) > 5 && strings.EqualFold(text[:5], "data:") }

// attachment reads a data URL, or bare base64. Content without a media type is given the one that it looks like.
func attachment(param, name, text string) (*modelv1.Part, error) {
	mediaType, encoded := "", true
	if isDataURL(text) {
		mediaType, text, _ = strings.Cut(text[len("data:"):], ",")
		mediaType, encoded = strings.CutSuffix(strings.ToLower(mediaType), ";base64")
	}
	text, err := url.PathUnescape(text)
	var data []byte
	switch {
	case err == nil && encoded:
		data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "= \r\n"))
	case err == nil:
		data = []byte(text)
	}
	if err != nil || len(data) == 0 {
		return nil, badField(param, "is empty, or not valid base64")
	}
	if mediaType, _, _ = mime.ParseMediaType(mediaType); mediaType == "" || mediaType == "application/octet-stream" {
		mediaType, _, _ = strings.Cut(http.DetectContentType(data), ";")
	}
	return &modelv1.Part{Content: &modelv1.Part_Attachment{Attachment: &modelv1.Attachment{Name: name, MediaType: mediaType, Data: data}}}, nil
}
