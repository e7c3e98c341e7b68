package bdafake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
)

// PNG is how an image starts.
const PNG = "\x89PNG\r\n\x1a\n"

// pagesInSegment is small, so that a short document is split.
const pagesInSegment = 2

type job struct {
	input, folder string
	polls         int
}

type object = map[string]any

// Get returns an object of the S3 server, and its media type.
func (s *Server) Get(ctx context.Context, uri string) (content, mediaType string, err error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(uri, "s3://"), "/")
	reply, err := s.s3.GetObject(ctx, http.DefaultTransport, bucket, key)
	if err != nil {
		return "", "", err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	return string(data), reply.Header.Get("Content-Type"), err
}

func (s *Server) put(ctx context.Context, uri string, body object) error {
	path := strings.ReplaceAll(awsconn.Segment(strings.TrimPrefix(uri, "s3:/")), "%2F", "/")
	return s.s3.Do(ctx, http.DefaultTransport, awsconn.Request{Service: awsconn.S3, Method: http.MethodPut, Path: path, Body: body}, 1<<20, nil)
}

// finish reads a job's file from S3, and writes the results there.
func (s *Server) finish(ctx context.Context, j *job) error {
	content, _, err := s.Get(ctx, j.input)
	if err != nil {
		return err
	}
	var results, pages, segments []object
	if summary, isImage := strings.CutPrefix(content, PNG); isImage {
		results = []object{{"metadata": object{"semantic_modality": "IMAGE"}, "image": object{"summary": summary}}}
	} else if texts, isPDF := strings.CutPrefix(content, "%PDF"); isPDF {
		for i, text := range strings.Split(texts, "\f") {
			pages = append(pages, object{"page_index": i, "representation": object{"markdown": text}})
		}
		for some := range slices.Chunk(pages, pagesInSegment) {
			results = append(results, object{"metadata": object{"semantic_modality": "DOCUMENT"}, "pages": some})
		}
	} else {
		return errors.New("the format of the file is not supported")
	}
	for i, result := range results {
		path := fmt.Sprintf("%s/0/standard_output/%d/result.json", j.folder, i)
		if err := s.put(ctx, path, result); err != nil {
			return err
		}
		segments = append(segments, object{"standard_output_path": path})
	}
	return s.put(ctx, j.folder+"/job_metadata.json", object{"job_status": "PROCESSED", "output_metadata": []object{{"asset_id": 0, "segment_metadata": segments}}})
}
