package openai

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// GenerateImage implements provider.Painter.
func (m *Model) GenerateImage(ctx context.Context, req *modelv1.GenerateImageRequest) (*modelv1.GenerateImageResponse, error) {
	body, err := m.imageRequest(req)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Data []struct {
			Image []byte `json:"b64_json"`
		} `json:"data"`
		Usage usage `json:"usage"`
	}
	if err := m.fetch(ctx, "images/generations", body, &reply, func() bool { return len(reply.Data) > 0 }); err != nil {
		return nil, err
	}
	drawn := &modelv1.GenerateImageResponse{Usage: reply.Usage.neutral()}
	for i, entry := range reply.Data {
		mediaType := http.DetectContentType(entry.Image)
		format, ok := strings.CutPrefix(mediaType, "image/")
		if !ok {
			return nil, m.endpoint.Fault(m.id, provider.Rejected, "the server sent no image in b64_json; links to images are not followed")
		}
		drawn.Images = append(drawn.Images, &modelv1.Attachment{Name: fmt.Sprintf("image-%d.%s", i+1, format), MediaType: mediaType, Data: entry.Image})
	}
	return drawn, nil
}

func (m *Model) imageRequest(req *modelv1.GenerateImageRequest) (object, error) {
	body := object{"model": m.id, "prompt": req.GetPrompt()}
	diffusion, dallE := m.quirks.diffusion, strings.HasPrefix(m.id, "dall-e")
	hosted := dallE || strings.Contains(m.id, "gpt-image")
	switch {
	case diffusion:
		body["response_format"] = "base64"
	case dallE || !hosted: // The gpt-image models always answer in base64, and refuse the field.
		body["response_format"] = "b64_json"
	}
	width, height := cmp.Or(req.GetWidth(), req.GetHeight()), cmp.Or(req.GetHeight(), req.GetWidth())
	if width > 0 && diffusion {
		body["width"], body["height"] = width, height
	} else if width > 0 {
		body["size"] = fmt.Sprintf("%dx%d", width, height)
	}
	for _, s := range []struct {
		setting, field string
		value          any
		set, known     bool
	}{
		{"count", "n", req.GetCount(), req.Count != nil, true},
		{"quality", "quality", req.GetQuality(), req.GetQuality() != "", !diffusion},
		{"output_format", "output_format", req.GetOutputFormat(), req.GetOutputFormat() != "" && (!dallE || req.GetOutputFormat() != "png"), !dallE},
		{"negative_prompt", "negative_prompt", req.GetNegativePrompt(), req.GetNegativePrompt() != "", !hosted},
		{"cfg_scale", "guidance_scale", req.GetCfgScale(), req.CfgScale != nil, !hosted},
		{"seed", "seed", req.GetSeed(), req.Seed != nil, !hosted},
		{"aspect_ratio", "aspect_ratio", req.GetAspectRatio(), req.GetAspectRatio() != "", diffusion},
	} {
		if s.set && !s.known {
			return nil, m.endpoint.Fault(m.id, provider.Unsupported, "it has no setting %s; leave that out", s.setting)
		} else if s.set {
			body[s.field] = s.value
		}
	}
	return body, nil
}
