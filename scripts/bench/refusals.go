package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// memoryCap is what prlimit gives the server and the CLI.
const memoryCap = "--data=1073741824"

// excess is a run that goes far past one limit.
type excess struct {
	name string
	// limit is what the refusal must say.
	limit       string
	flow, input string
	// file is the name of what content gives, which is uploaded and attached.
	file    string
	content func() []byte
}

func refusals(ctx context.Context, l *lab) error {
	prlimit, err := exec.LookPath("prlimit")
	if err != nil {
		return err
	}
	capped := &lab{dir: l.dir, binary: filepath.Join(l.folder(), "headrace")}
	if err := os.WriteFile(capped.binary, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' %s '%s' \"$@\"\n", prlimit, memoryCap, l.binary), 0o700); err != nil { //nolint:gosec // It is a program.
		return err
	}
	endless := newGigabyteMock()
	defer endless.Close()
	var p *platform
	defer func() {
		if p != nil {
			p.stop()
		}
	}()
	printHeader("With 1 GiB of memory", "gRPC", "REST", "CLI", "CPU", "Peak resident", "The refusal")
	slowest, wrong := 0.0, 0.0
	for _, e := range excesses(endless.URL) {
		if !l.wants(e.name) {
			continue
		}
		// Each has a server of its own, whose peak owes nothing to the one before.
		if p, err = capped.deploy(ctx, onSQLite, chain10Workload().flow+fmt.Sprintf("---\n{kind: connection, name: mock, type: openai, base_url: %q}", endless.URL)); err != nil {
			return err
		}
		faces, err := capped.facesFor(ctx, p, e)
		if err != nil {
			return err
		}
		row, most, verdict := []string{e.name}, expense{}, ""
		for _, face := range faces {
			var said string
			cost, err := p.expenseOf(func() error { said = face(); return nil })
			if err == nil {
				err = p.run(ctx, chain10Workload())
			}
			row, slowest = append(row, fmt.Sprintf("%.2f s", cost.seconds)), max(slowest, cost.seconds)
			most = expense{cpu: max(most.cpu, cost.cpu), peakMB: max(most.peakMB, cost.peakMB)}
			if verdict = cmp.Or(verdict, said); err != nil {
				verdict, wrong = "**The server stopped serving:** "+err.Error(), wrong+1
				break
			} else if !strings.Contains(said, e.limit) {
				verdict, wrong = "**The limit is not named:** "+said, wrong+1
			}
		}
		p.stop()
		printRow(append(append(row, "", "")[:4], fmt.Sprintf("%.2f s", most.cpu), fmt.Sprintf("%.0f MB", most.peakMB), fmt.Sprintf("%.170s", strings.Join(strings.Fields(verdict), " ")))...)
	}
	l.atMost("Refusals that name no limit or stop the server", wrong, 0, "")
	l.atMost("The slowest refusal", slowest, 5, " s")
	return nil
}

// facesFor returns ways to try an excess through gRPC, REST and the CLI. Each returns what it was told.
func (l *lab) facesFor(ctx context.Context, p *platform, e excess) ([]func() string, error) {
	input, folder := cmp.Or(e.input, `"x"`), l.folder()
	args, content := []string{"run", filepath.Join(folder, "flow.yaml"), "--input-json", "-"}, []byte(nil)
	if e.file != "" {
		args, content = append(args, "--file", filepath.Join(folder, e.file)), e.content()
	}
	source, err := json.Marshal(e.flow)
	err = cmp.Or(err, os.WriteFile(args[1], []byte(e.flow), 0o600), os.WriteFile(filepath.Join(folder, cmp.Or(e.file, "none")), content, 0o600))
	return []func() string{
		func() string {
			request := &executorv1.StartRunRequest{Source: &flowv1.Source{Text: e.flow}, InputJson: input, Wait: true}
			if e.file != "" {
				id, err := p.uploadStream(ctx, e.file, bytes.NewReader(content))
				if request.Files = []string{id}; err != nil {
					return err.Error()
				}
			}
			run, err := p.api.Runs.StartRun(ctx, request)
			if err != nil {
				return strings.TrimPrefix(err.Error(), "rpc error: ")
			}
			return cmp.Or(run.GetError().GetReason(), run.GetState().String()) + ": " + run.GetError().GetMessage()
		},
		func() string {
			files := "[]"
			if e.file != "" {
				var file struct{ ID string }
				reply, err := p.uploadForm(ctx, e.file, bytes.NewReader(content))
				if err != nil || json.Unmarshal([]byte(reply), &file) != nil || file.ID == "" {
					return fmt.Sprint(reply, err)
				}
				files = `["` + file.ID + `"]`
			}
			var reply strings.Builder
			body := fmt.Appendf(nil, `{"source":{"text":%s},"input":%s,"files":%s,"wait":true}`, source, input, files)
			err := p.askREST(ctx, http.MethodPost, "/v1/runs", "application/json", bytes.NewReader(body), &reply)
			return fmt.Sprint(reply.String(), err)
		},
		func() string {
			defer os.RemoveAll(folder)
			cmd := p.againstServer(ctx, l.binary, args...)
			cmd.Stdin = strings.NewReader(input)
			var said strings.Builder
			cmd.Stderr = &said
			err := cmd.Run()
			return fmt.Sprint(said.String(), err)
		},
	}, err
}
