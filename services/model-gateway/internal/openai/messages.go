package openai

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

const reasonAttachment = "UNSUPPORTED_FILE"

type message struct {
	Role string `json:"role"`
	// Content is a string if it can be, since every server takes that, and otherwise a list of parts.
	Content any `json:"content"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitzero"`
	Image image  `json:"image_url,omitzero"`
	File  file   `json:"file,omitzero"`
}

type image struct {
	URL string `json:"url"`
}

type file struct {
	Name string `json:"filename"`
	Data string `json:"file_data"`
}

func encodeMessages(turns []*modelv1.Message) ([]message, error) {
	messages := make([]message, len(turns))
	for i, turn := range turns {
		var parts []part
		var texts []string
		for _, piece := range turn.GetParts() {
			p, err := encodePart(piece)
			switch {
			case err != nil:
				return nil, err
			case p.Type != "text" && turn.GetRole() != "user":
				return nil, fault.Invalid(reasonAttachment, "file %s: only a user's message may hold an image or a PDF", fault.Quote(piece.GetAttachment().GetName()))
			case p.Type != "text":
				parts = append(parts, p)
			case p.Text != "":
				parts, texts = append(parts, p), append(texts, p.Text)
			}
		}
		messages[i] = message{Role: turn.GetRole(), Content: parts}
		if len(texts) == len(parts) {
			messages[i].Content = strings.Join(texts, "\n\n")
		}
	}
	return messages, nil
}

func encodePart(piece *modelv1.Part) (part, error) {
	attached := piece.GetAttachment()
	if attached == nil {
		return part{Type: "text", Text: piece.GetText()}, nil
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(attached.GetMediaType()), ";")
	mediaType = strings.TrimSpace(mediaType)
	data := attached.GetData()
	switch {
	case strings.HasPrefix(mediaType, "image/") && mediaType != "image/svg+xml":
		return part{Type: "image_url", Image: image{dataURL(mediaType, data)}}, nil
	case mediaType == "application/pdf":
		return part{Type: "file", File: file{cmp.Or(attached.GetName(), "file.pdf"), dataURL(mediaType, data)}}, nil
	// The bytes decide what is text: source code and data come under countless media types.
	case utf8.Valid(data) && bytes.IndexByte(data, 0) < 0:
		data = bytes.TrimPrefix(data, []byte(byteOrderMark))
		return part{Type: "text", Text: fmt.Sprintf("<file name=%q>\n%s\n</file>", attached.GetName(), data)}, nil
	default:
		return part{}, fault.Invalid(reasonAttachment, "file %s (%s) cannot be shown to a model; send an image, a PDF or UTF-8 text",
			fault.Quote(attached.GetName()), fault.Clip(cmp.Or(mediaType, "no media type"), 100))
	}
}

func dataURL(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}
