package bedrock

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	defaultSide      = 1024
	defaultScale     = 8
	stabilityLongest = 10000
)

// GenerateImage implements provider.Painter.
func (m *Model) GenerateImage(ctx context.Context, req *modelv1.GenerateImageRequest) (*modelv1.GenerateImageResponse, error) {
	var bodies []object
	var err error
	switch {
	case m.is("nova-canvas", "titan-image"):
		bodies, err = m.amazonImages(req)
	case m.is("stability."):
		bodies, err = m.stabilityImages(req)
	default:
		err = m.unsupported("images on Bedrock need a Stability, Nova Canvas or Titan Image model, such as stability.stable-image-core-v1:1")
	}
	if err != nil {
		return nil, err
	}
	drawn, why := &modelv1.GenerateImageResponse{Usage: &modelv1.Usage{}}, ""
	for _, body := range bodies {
		var reply struct {
			Images  [][]byte `json:"images"`
			Error   string   `json:"error"`
			Reasons []string `json:"finish_reasons"`
		}
		if _, err := m.invoke(ctx, body, &reply); err != nil {
			return nil, err
		}
		if filtered := cmp.Or(reply.Reasons...); filtered != "" {
			reply.Error, reply.Images = filtered, nil // What comes with a reason is blurred.
		}
		why = cmp.Or(reply.Error, why)
		for _, data := range reply.Images {
			mediaType := http.DetectContentType(data)
			extension, ok := strings.CutPrefix(mediaType, "image/")
			if !ok {
				return nil, m.endpoint.Fault(m.id, provider.Broken, "the server sent something other than an image")
			}
			drawn.Images = append(drawn.Images, &modelv1.Attachment{Name: fmt.Sprintf("image-%d.%s", len(drawn.Images)+1, extension), MediaType: mediaType, Data: data})
		}
	}
	switch {
	case len(drawn.Images) > 0:
		return drawn, nil
	case why == "":
		return nil, m.endpoint.Fault(m.id, provider.Empty, "the reply has no image")
	case why == "Inference error":
		return nil, m.endpoint.Fault(m.id, provider.Broken, "no image was made: %s", why)
	default:
		return nil, m.endpoint.Fault(m.id, provider.Refused, "no image was made: %s", why)
	}
}

func promptLength(req *modelv1.GenerateImageRequest) int {
	return max(utf8.RuneCountInString(req.GetPrompt()), utf8.RuneCountInString(req.GetNegativePrompt()))
}

// amazonImages returns the one request of Nova Canvas or Titan Image. Titan has a list of sizes, which Bedrock checks.
func (m *Model) amazonImages(req *modelv1.GenerateImageRequest) ([]object, error) {
	nova, longest, lastSeed := m.is("nova"), 512, uint32(math.MaxInt32-1)
	if nova {
		longest, lastSeed = 1024, 858993459
	}
	width, height := int(cmp.Or(req.GetWidth(), defaultSide)), int(cmp.Or(req.GetHeight(), defaultSide))
	short, long := min(width, height), max(width, height)
	switch scale := req.GetCfgScale(); {
	case promptLength(req) > longest:
		return nil, m.unsupported("a prompt may have %d characters, not %d", longest, promptLength(req))
	case req.GetCount() > 5:
		return nil, m.unsupported("count must be from 1 to 5")
	case req.GetSeed() > lastSeed:
		return nil, m.unsupported("seed must be from 0 to %d", lastSeed)
	case req.CfgScale != nil && (scale < 1.1 || scale > 10 || math.IsNaN(scale)):
		return nil, m.unsupported("cfg_scale must be from 1.1 to 10")
	case nova && (short < 320 || long > 4096 || width%16 != 0 || height%16 != 0 || long > 4*short || width*height > 2048*2048):
		return nil, m.unsupported("width and height must be multiples of 16 from 320 to 4096, within 4:1 and 4,194,304 pixels, not %dx%d", width, height)
	case req.GetAspectRatio() != "":
		return nil, m.unsupported("this model takes width and height, not aspect_ratio")
	case !slices.Contains([]string{"", "standard", "premium"}, req.GetQuality()):
		return nil, m.unsupported("quality must be standard or premium")
	case cmp.Or(req.GetOutputFormat(), "png") != "png":
		return nil, m.unsupported("output_format must be png")
	}
	text, config := object{"text": req.GetPrompt()}, object{"width": width, "height": height, "numberOfImages": max(req.GetCount(), 1)}
	if req.GetNegativePrompt() != "" {
		text["negativeText"] = req.GetNegativePrompt()
	}
	if req.GetQuality() != "" {
		config["quality"] = req.GetQuality()
	}
	config["cfgScale"] = cmp.Or(req.GetCfgScale(), defaultScale)
	if req.Seed != nil {
		config["seed"] = req.GetSeed()
	}
	return []object{{"taskType": "TEXT_IMAGE", "textToImageParams": text, "imageGenerationConfig": config}}, nil
}

// stabilityImages returns a request for each image. A seed counts up, so that they differ; 0 stays, since it means a random one.
func (m *Model) stabilityImages(req *modelv1.GenerateImageRequest) ([]object, error) {
	const lastSeed = math.MaxUint32 - 1
	ratios := []string{"1:1", "16:9", "21:9", "2:3", "3:2", "4:5", "5:4", "9:16", "9:21"}
	ratio, format := cmp.Or(req.GetAspectRatio(), "1:1"), cmp.Or(req.GetOutputFormat(), "png")
	switch {
	case promptLength(req) > stabilityLongest:
		return nil, m.unsupported("a prompt may have %d characters, not %d", stabilityLongest, promptLength(req))
	case req.Width != nil || req.Height != nil:
		return nil, m.unsupported("this model takes aspect_ratio, not width and height")
	case req.CfgScale != nil || req.GetQuality() != "":
		return nil, m.unsupported("this model takes neither cfg_scale nor quality")
	case !slices.Contains(ratios, ratio):
		return nil, m.unsupported("aspect_ratio must be one of %s", strings.Join(ratios, ", "))
	case format != "png" && format != "jpeg" && (format != "webp" || !m.is("sd3")):
		return nil, m.unsupported("output_format must be png or jpeg")
	case req.GetSeed() > lastSeed:
		return nil, m.unsupported("seed must be from 0 to %d", uint32(lastSeed))
	}
	bodies := make([]object, max(req.GetCount(), 1))
	for i := range bodies {
		bodies[i] = object{"prompt": req.GetPrompt(), "aspect_ratio": ratio, "output_format": format}
		if req.GetNegativePrompt() != "" {
			bodies[i]["negative_prompt"] = req.GetNegativePrompt()
		}
		if seed := uint64(req.GetSeed()); seed != 0 {
			bodies[i]["seed"] = (seed-1+uint64(i))%lastSeed + 1
		}
	}
	return bodies, nil
}
