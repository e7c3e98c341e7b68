package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// transfers moves 100 MB that do not compress, each way through each interface.
func (l *lab) transfers(ctx context.Context, as layout) error {
	p, err := l.deploy(ctx, as, chain10Workload().flow)
	if err != nil {
		return err
	}
	defer p.stop()
	data, path := make([]byte, 100e6), filepath.Join(l.folder(), "noise.bin")
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
	defer os.Remove(path)
	plain := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if file, err := os.Create(path); err == nil { // The CLI sends this file, so a failure here is seen there.
			_, _ = io.Copy(file, r.Body)
			_, _ = file.Sync(), file.Close()
		}
	}))
	defer plain.Close()
	var file struct{ ID string }
	sum := crc32.ChecksumIEEE(data)
	checked := func(download func(io.Writer) error) func() error {
		return func() error {
			got := crc32.NewIEEE()
			if err := download(got); err != nil || got.Sum32() == sum {
				return err
			}
			return errors.New("other bytes came back")
		}
	}
	steps := []timedStep{
		{"Floor: plain HTTP into a flushed file", func() error {
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, plain.URL, bytes.NewReader(data)) // The address is sound.
			response, err := plain.Client().Do(request)
			if err != nil {
				return err
			}
			return response.Body.Close()
		}},
		{"Upload, gRPC", func() (err error) { file.ID, err = p.uploadStream(ctx, "noise.bin", bytes.NewReader(data)); return err }},
		{"Download, gRPC", checked(func(into io.Writer) error { return p.downloadStream(ctx, file.ID, into) })},
		{"Upload, REST", func() error {
			file.ID = ""
			reply, err := p.uploadForm(ctx, "noise.bin", bytes.NewReader(data))
			return errors.Join(err, json.Unmarshal([]byte(reply), &file))
		}},
		{"Download, REST", checked(func(into io.Writer) error { return p.askREST(ctx, http.MethodGet, "/v1/files/"+file.ID, "", nil, into) })},
		{"Upload, CLI", func() error {
			file.ID = ""
			reply, err := p.againstServer(ctx, l.binary, "files", "upload", "--json", path).Output()
			return errors.Join(err, json.Unmarshal(reply, &file))
		}},
		{"Download, CLI", checked(func(into io.Writer) error {
			cmd := p.againstServer(ctx, l.binary, "files", "download", file.ID, "-")
			cmd.Stdout = into
			return cmd.Run()
		})},
	}
	costs := make([][]expense, len(steps))
	for range l.rounds {
		for i, step := range steps {
			cost, err := p.expenseOf(step.do)
			if err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
			costs[i] = append(costs[i], cost)
		}
	}
	printHeader("100 MB, "+string(as), "MB/s", "Time against the floor", "CPU", "Peak resident")
	floor := middleExpense(costs[0]).seconds
	printRow(steps[0].name, fmt.Sprintf("%.0f", 100/floor), "", "", "")
	for i, step := range steps[1:] {
		cost := middleExpense(costs[i+1])
		printRow(step.name, fmt.Sprintf("%.0f", 100/cost.seconds), fmt.Sprintf("%.1fx", cost.seconds/floor), fmt.Sprintf("%.2f s", cost.cpu), fmt.Sprintf("%.0f MB", cost.peakMB))
	}
	fmt.Println()
	return nil
}

func (p *platform) downloadStream(ctx context.Context, id string, into io.Writer) error {
	stream, err := p.api.Files.DownloadFile(ctx, &executorv1.DownloadFileRequest{Id: id})
	for err == nil {
		var piece *executorv1.DownloadFileResponse
		if piece, err = stream.Recv(); err == nil {
			_, err = into.Write(piece.GetData())
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
