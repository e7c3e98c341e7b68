package bda

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/internal/egress"
)

// Part is a page, or with the number 0 a text that belongs to none.
type Part struct {
	Page int
	Text string
}

type jobMetadata struct {
	Assets []struct {
		Segments []struct {
			Path string `json:"standard_output_path"`
		} `json:"segment_metadata"`
	} `json:"output_metadata"`
}

type representation struct {
	Markdown string `json:"markdown"`
	Text     string `json:"text"`
}

func (r representation) best() string { return cmp.Or(r.Markdown, r.Text) }

type standardOutput struct {
	Pages []struct {
		Index          int            `json:"page_index"`
		Representation representation `json:"representation"`
	} `json:"pages"`
	Document struct {
		Representation representation `json:"representation"`
	} `json:"document"`
	Image struct {
		Summary string `json:"summary"`
	} `json:"image"`
}

// Read gives keep each part that has text, of every segment that a job's metadata lists. No file may have more than limit bytes.
func (c Client) Read(ctx context.Context, metadataURI string, limit int, keep func(Part) error) error {
	var metadata jobMetadata
	if err := c.readJSON(ctx, metadataURI, limit, &metadata); err != nil {
		return err
	}
	page := 0
	for _, asset := range metadata.Assets {
		for _, segment := range asset.Segments {
			var output standardOutput
			if err := c.readJSON(ctx, segment.Path, limit, &output); err != nil {
				return err
			}
			var parts []Part
			for _, p := range output.Pages {
				page = max(page, p.Index) + 1 // This holds whether or not each segment counts from 0.
				parts = append(parts, Part{page, p.Representation.best()})
			}
			if parts == nil {
				parts = []Part{{Text: cmp.Or(output.Document.Representation.best(), output.Image.Summary)}}
			}
			for _, part := range parts {
				if strings.TrimSpace(part.Text) == "" {
					continue
				}
				if err := keep(part); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c Client) readJSON(ctx context.Context, uri string, limit int, out any) error {
	bucket, key := Split(uri)
	reply, err := c.AWS.GetObject(ctx, c.Transport, bucket, key)
	if err == nil {
		defer reply.Body.Close()
		err = json.UnmarshalRead(egress.Capped(reply.Body, limit), out)
	}
	if err != nil {
		return fmt.Errorf("read the result %q: %w", uri, err)
	}
	return nil
}
