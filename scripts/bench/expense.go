package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// expense is what one piece of work cost a platform.
type expense struct {
	// cpu is in seconds, over all of its processes and their children. peakMB is that of its largest process, without children.
	seconds, cpu, peakMB float64
	// addedMB is the most that a process grew by, since a peak includes what earlier work has left.
	addedMB float64
}

// expenseOf needs Linux.
func (p *platform) expenseOf(work func() error) (e expense, err error) {
	before := make([]float64, len(p.processes))
	for i, process := range p.processes {
		// This sets the peak back to what is resident now.
		if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", process.PID()), []byte("5"), 0o200); err != nil {
			return e, err
		}
		e.cpu -= cpuSecondsOf(process.PID())
		if before[i], err = statusMB(process, "VmRSS"); err != nil {
			return e, err
		}
	}
	began := time.Now()
	err = work()
	e.seconds = time.Since(began).Seconds()
	for i, process := range p.processes {
		peak, gone := statusMB(process, "VmHWM")
		if gone != nil {
			return e, fmt.Errorf("%s has ended: %s", process.Name, process.LogTail())
		}
		e.cpu, e.peakMB, e.addedMB = e.cpu+cpuSecondsOf(process.PID()), max(e.peakMB, peak), max(e.addedMB, peak-before[i])
	}
	return e, err
}

// cpuSecondsOf includes the children, ended or not. It is 0 for a process that has ended.
func cpuSecondsOf(pid int) (seconds float64) {
	all, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range all {
		stat, _ := os.ReadFile(path)
		fields, own := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])), strconv.Itoa(pid)
		if len(fields) < 15 || fields[1] != own && filepath.Base(filepath.Dir(path)) != own {
			continue
		}
		for _, field := range fields[11:15] {
			ticks, _ := strconv.ParseFloat(field, 64)
			seconds += ticks / 100
		}
	}
	return seconds
}

// againstServer returns a command of the CLI that calls this platform.
func (p *platform) againstServer(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"HEADRACE_SERVER=" + p.Gateway.GRPCAddr, "HEADRACE_API_KEY=" + p.key}
	return cmd
}

// askREST copies the reply's body to into, whatever its status.
func (p *platform) askREST(ctx context.Context, method, path, mediaType string, body io.Reader, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+p.Gateway.HTTPAddr+path, body)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + p.key}, "Content-Type": {mediaType}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(into, response.Body)
	return err
}

// uploadForm returns the reply's body.
func (p *platform) uploadForm(ctx context.Context, name string, content io.Reader) (string, error) {
	var head, reply bytes.Buffer
	form := multipart.NewWriter(&head)
	_, _ = form.CreateFormFile("file", name) // It writes to memory.
	body := io.MultiReader(&head, content, strings.NewReader("\r\n--"+form.Boundary()+"--\r\n"))
	err := p.askREST(ctx, http.MethodPost, "/v1/files", form.FormDataContentType(), body, &reply)
	return reply.String(), err
}

// uploadStream returns the file's id.
func (p *platform) uploadStream(ctx context.Context, name string, content io.Reader) (string, error) {
	stream, err := p.api.Files.UploadFile(ctx)
	if err != nil {
		return "", err
	}
	for piece := make([]byte, 256<<10); err == nil; {
		n, ended := io.ReadFull(content, piece)
		if err = stream.Send(&executorv1.UploadFileRequest{Name: name, Data: piece[:n]}); err == nil {
			err = ended
		}
	}
	file, err := stream.CloseAndRecv()
	return file.GetId(), err
}
