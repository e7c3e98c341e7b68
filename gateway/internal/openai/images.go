package openai

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

type imageRequest struct {
	Model          string `json:"model"`
	Prompt         string `json:"prompt"`
	N              *int32 `json:"n"`
	Size           string `json:"size"`
	Quality        string `json:"quality"`
	ResponseFormat string `json:"response_format"`
	OutputFormat   string `json:"output_format"`
	Stream         bool   `json:"stream"`
	User           string `json:"user"`

	NegativePrompt string   `json:"negative_prompt"`
	AspectRatio    string   `json:"aspect_ratio"`
	CfgScale       *float64 `json:"cfg_scale"`
	Seed           *uint32  `json:"seed"`
}

type image struct {
	Data      []byte `json:"b64_json"`
	MediaType string `json:"media_type"`
}

func (f *Face) draw(ctx context.Context, w http.ResponseWriter, _ *http.Request, body []byte) error {
	var asked imageRequest
	if err := decodeStrictly(body, &asked); err != nil {
		return err
	}
	req, err := asked.neutral()
	if err != nil {
		return err
	}
	got, err := f.Models.GenerateImage(ctx, req)
	if err != nil {
		return err
	}
	images := make([]image, len(got.GetImages()))
	for i, drawn := range got.GetImages() {
		images[i] = image{drawn.GetData(), drawn.GetMediaType()}
	}
	return reply(w, struct {
		Created int64   `json:"created"`
		Model   string  `json:"model"`
		Data    []image `json:"data"`
	}{time.Now().Unix(), got.GetModel(), images})
}

func (r *imageRequest) neutral() (*modelv1.GenerateImageRequest, error) {
	switch {
	case r.Stream:
		return nil, badField("stream", "images are returned whole")
	case r.ResponseFormat != "" && r.ResponseFormat != "b64_json":
		return nil, badField("response_format", `must be "b64_json"; the gateway keeps no image to link to`)
	}
	req := &modelv1.GenerateImageRequest{
		Model: r.Model, Prompt: r.Prompt, NegativePrompt: r.NegativePrompt, Count: r.N, AspectRatio: r.AspectRatio,
		CfgScale: r.CfgScale, Seed: r.Seed, OutputFormat: r.OutputFormat,
	}
	if r.Quality != "auto" {
		req.Quality = r.Quality
	}
	if r.Size != "" && r.Size != "auto" {
		width, height, _ := strings.Cut(r.Size, "x")
		if req.Width, req.Height = side(width), side(height); req.Width == nil || req.Height == nil {
			return nil, badField("size", "must be WIDTHxHEIGHT, such as 1024x1024, not %s", fault.Quote(r.Size))
		}
	}
	return req, nil
}

func side(text string) *int32 {
	pixels, err := strconv.ParseInt(text, 10, 32)
	if err != nil || pixels < 1 {
		return nil
	}
	return new(int32(pixels))
}
