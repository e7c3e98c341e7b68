package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// profilerPage returns a page of a process's profiler.
func profilerPage(ctx context.Context, of *deploy.Process, page string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+of.PprofAddr+"/debug/pprof/"+page, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// statusMB returns one of the sizes that Linux keeps of a process, such as VmRSS.
func statusMB(of *deploy.Process, label string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", of.PID()))
	if err != nil {
		return 0, err
	}
	kibibytes, err := figure(string(status), label+":")
	return kibibytes * 1024 / 1e6, err
}

func goroutinesOf(ctx context.Context, of *deploy.Process) (float64, error) {
	profile, err := profilerPage(ctx, of, "goroutine?debug=1")
	if err != nil {
		return 0, err
	}
	return figure(profile, "total")
}

// liveHeapMB collects the garbage first.
func liveHeapMB(ctx context.Context, of *deploy.Process) (float64, error) {
	profile, err := profilerPage(ctx, of, "heap?gc=1&debug=1")
	if err != nil {
		return 0, err
	}
	size, err := figure(profile, "# HeapAlloc =")
	return size / 1e6, err
}

func openFilesOf(of *deploy.Process) (float64, error) {
	files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", of.PID()))
	return float64(len(files)), err
}

// total adds up a figure over all of a platform's processes.
func (p *platform) total(figureOf func(*deploy.Process) (float64, error)) (sum float64, err error) {
	for _, process := range p.processes {
		one, err := figureOf(process)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", process.Name, err)
		}
		sum += one
	}
	return sum, nil
}

// heapProfiles records each process's heap, if profiles are wanted.
func (l *lab) heapProfiles(ctx context.Context, p *platform, name string) {
	if l.profiles == "" {
		return
	}
	for _, process := range p.processes {
		if data, err := profilerPage(ctx, process, "heap?gc=1"); err == nil {
			_ = os.WriteFile(filepath.Join(l.profiles, name+"-"+process.Name+".heap"), []byte(data), 0o644)
		}
	}
}
