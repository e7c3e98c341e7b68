package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

const (
	// streamingRuns at streamGap make 10,000 tokens a second.
	streamingRuns = 5000
	streamGap     = 500 * time.Millisecond
	streamWindow  = 20 * time.Second
	tokenFormat   = "%d@%d " // Its number in the answer, and when it was sent.
)

// newEndlessMock returns a model that sends a token every streamGap until it is told to end.
func newEndlessMock(end <-chan struct{}, sent *atomic.Int64) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		time.Sleep(rand.N(streamGap))
		for number, pace := 0, time.Tick(streamGap); ; number++ {
			_, _ = io.WriteString(w, mockDelta(fmt.Sprintf(tokenFormat, number, time.Now().UnixMicro())))
			_ = http.NewResponseController(w).Flush()
			sent.Add(1)
			select {
			case <-pace:
			case <-end:
				_, _ = io.WriteString(w, mockEnd)
				return
			case <-r.Context().Done():
				return
			}
		}
	}))
}

// audience checks what the watchers receive, and keeps the delays of tokens that were sent while all runs streamed.
type audience struct {
	mu          sync.Mutex
	from, until time.Time
	delays      []float64
	received    int64
}

// listener returns what one watcher does with each piece of text. It calls began at the first.
func (a *audience) listener(began func()) func(text string) error {
	next := 0
	return func(text string) error {
		now := time.Now()
		a.mu.Lock()
		defer a.mu.Unlock()
		for token := range strings.FieldsSeq(text) {
			var number int
			var micros int64
			if _, err := fmt.Sscanf(token+" ", tokenFormat, &number, &micros); err != nil || number != next {
				return fmt.Errorf("token %d was %q", next, token)
			}
			if next++; next == 1 {
				began()
			}
			if sent := time.UnixMicro(micros); sent.After(a.from) && sent.Before(a.until) {
				a.delays = append(a.delays, now.Sub(sent).Seconds())
			}
			a.received++
		}
		return nil
	}
}

func streams(ctx context.Context, l *lab) error {
	printHeader(fmt.Sprint(streamingRuns, " runs at once"), "All streaming after", "Tokens/s", "Dropped", "Delay, p50", "p99", "Peak resident, all processes")
	for _, as := range []layout{onPostgres, onSQLite, split} {
		for _, through := range []string{"gRPC", "server-sent events"} {
			if name := through + ", " + string(as); l.wants(name) {
				if err := l.streamOn(ctx, name, as, through == "gRPC"); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return nil
}

func (l *lab) streamOn(ctx context.Context, name string, as layout, byGRPC bool) error {
	var sent atomic.Int64
	talking, end := context.WithCancel(ctx)
	mock := newEndlessMock(talking.Done(), &sent)
	defer mock.Close()
	defer end()
	p, err := l.deploy(ctx, as, chainOf("talk", 1, "model: {model: mock/talker}")+fmt.Sprintf("---\n{kind: connection, name: mock, type: openai, base_url: %q}\n", mock.URL+"/v1"))
	if err != nil {
		return err
	}
	defer p.stop()
	watch := p.textBySSE
	if byGRPC {
		watch = p.textByGRPC
	}
	var heard audience
	watchers, ctx := errgroup.WithContext(ctx)
	began, streaming := time.Now(), make(chan struct{}, streamingRuns)
	err = times(streamingRuns, func() error {
		run, err := p.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: "talk", InputJson: `"Go on."`})
		if err == nil {
			watchers.Go(func() error { return watch(ctx, run.GetId(), heard.listener(func() { streaming <- struct{}{} })) })
		}
		return err
	})
	for i := 0; i < streamingRuns && err == nil; i++ {
		select {
		case <-streaming:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		return err
	}
	rampUp := time.Since(began)
	heard.mu.Lock()
	heard.from, heard.until = time.Now(), time.Now().Add(streamWindow)
	heard.mu.Unlock()
	go l.profile(ctx, p, "streams "+name)
	time.Sleep(streamWindow + time.Second)
	end()
	if err := watchers.Wait(); err != nil {
		return err
	}
	peak, err := p.total(func(of *deploy.Process) (float64, error) { return statusMB(of, "VmHWM") })
	slices.Sort(heard.delays)
	dropped, p99 := float64(sent.Load()-heard.received), heard.delays[len(heard.delays)*99/100]
	printRow(name, fmt.Sprintf("%.1f s", rampUp.Seconds()), fmt.Sprintf("%.0f", float64(len(heard.delays))/streamWindow.Seconds()), significant(dropped),
		milliseconds(median(heard.delays)), milliseconds(p99), fmt.Sprintf("%.0f MB", peak))
	if as == onPostgres {
		l.atMost("5,000 streams: tokens dropped, "+name, dropped, 0, "")
		l.atMost("5,000 streams: p99 delay, "+name, p99*1e3, 100, " ms")
		l.atMost("5,000 streams: memory, "+name, peak*1e6/(1<<30), 1, " GiB")
	}
	return err
}

// textByGRPC passes on a run's text, and fails unless the run succeeds.
func (p *platform) textByGRPC(ctx context.Context, id string, hear func(string) error) error {
	events, err := p.api.Runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: id})
	for err == nil {
		var event *executorv1.Event
		if event, err = events.Recv(); event.GetRun().GetState() == executorv1.Run_SUCCEEDED {
			return nil
		} else if err == nil {
			err = hear(event.GetText().GetText())
		}
	}
	return err
}

// textBySSE is textByGRPC over REST.
func (p *platform) textBySSE(ctx context.Context, id string, hear func(string) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.Gateway.HTTPAddr+"/v1/runs/"+id+"/events", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+p.key)
	response, err := chatClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		var event struct{ Text, State string }
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); !ok {
			continue
		} else if err := json.Unmarshal([]byte(data), &event); err != nil {
			return err
		}
		if event.State == "SUCCEEDED" && strings.Contains(lines.Text(), `"outputs"`) {
			return nil
		}
		if err := hear(event.Text); err != nil {
			return err
		}
	}
	return errors.Join(fmt.Errorf("the events ended before the run, with %s", response.Status), lines.Err())
}
