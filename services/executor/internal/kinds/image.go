package kinds

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/outage"
)

func (d *Deps) generateImage(s *engine.Step) (engine.Result, error) {
	spec := s.Node.Spec.GetGenerateImage()
	prompt, err := s.Text("prompt")
	negative, failed := s.Text("negative_prompt")
	if err := cmp.Or(err, failed); err != nil {
		return engine.Result{}, err
	}
	request := &modelv1.GenerateImageRequest{
		Model: spec.GetModel(), Prompt: prompt, NegativePrompt: negative, Count: spec.NumberOfImages, Width: spec.Width, Height: spec.Height,
		AspectRatio: spec.GetAspectRatio(), Quality: spec.GetQuality(), CfgScale: spec.CfgScale, OutputFormat: spec.GetOutputFormat(), Origin: originOf(s),
	}
	if spec.Seed != nil {
		request.Seed = new(uint32(spec.GetSeed()))
	}
	files, err := s.Do("call", func(ctx context.Context, call *engine.Call) (value.Value, error) {
		call.Sent = true
		reply, err := d.Models.GenerateImage(ctx, request)
		if err != nil {
			return nil, fault.Relay(err)
		}
		call.Usage = reply.GetUsage()
		return d.saveImages(ctx, reply.GetImages())
	})
	return engine.Result{Value: files, Keys: value.NewObject(1).Set("files", files)}, err
}

// saveImages outlasts an outage of the store by itself, so that the images are not paid for twice.
func (d *Deps) saveImages(ctx context.Context, images []*modelv1.Attachment) (value.Value, error) {
	files := make([]value.Value, len(images))
	for i, image := range images {
		name := fmt.Sprintf("image-%d.%s", i+1, path.Base(image.GetMediaType()))
		err := outage.Outlast(ctx, func() error {
			file, err := d.Files.SaveFile(ctx, name, image.GetMediaType(), bytes.NewReader(image.GetData()))
			files[i] = FileValue(file)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// FileValue is a file as flows see it.
func FileValue(file *executorv1.File) value.Value {
	return value.NewObject(4).Set("file_id", file.GetId()).Set("name", file.GetName()).Set("media_type", file.GetMediaType()).Set("size", value.Int(int64(file.GetSize())))
}
