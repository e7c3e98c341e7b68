package chaos

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// call is one request that reached the outside.
type call struct {
	step string
	// body is the order's number, and then what earlier steps gave.
	body string
	key  string
	// reply holds a serial that no other reply has.
	reply   string
	arrived time.Time
}

// outside is the model and the HTTP service that flows call. It never gives the same reply twice, not even for the same key.
type outside struct {
	url string
	// answerTime is how long the model streams each answer.
	answerTime time.Duration

	mu      sync.Mutex
	serials int
	random  *rand.Rand
	calls   map[int][]call // by order
	// asked gets a value when the model is asked, if somebody is waiting for that.
	asked chan struct{}
}

func newOutside(t *testing.T, answerTime time.Duration) *outside {
	o := &outside{answerTime: answerTime, random: rand.New(rand.NewPCG(*seed, 0)), calls: map[int][]call{}, asked: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /effects/{step}", o.effect)
	mux.HandleFunc("POST /v1/chat/completions", o.chat)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *outside) record(step, body, key string) (reply string, delay time.Duration) {
	number, _, _ := strings.Cut(body, "|")
	order, _ := strconv.Atoi(number)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.serials++
	reply = fmt.Sprintf("%s number %d is done", step, o.serials)
	o.calls[order] = append(o.calls[order], call{step: step, body: body, key: key, reply: reply, arrived: time.Now()})
	return reply, time.Duration(o.random.IntN(200)) * time.Millisecond
}

func (o *outside) callsOf(order int) []call {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.calls[order])
}

func (o *outside) effect(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // Its sender was killed.
	}
	reply, delay := o.record(r.PathValue("step"), string(body), r.Header.Get("Idempotency-Key"))
	pause(r.Context(), delay)
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprint(w, reply)
}

func (o *outside) chat(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct{ Content string }
		Stream   bool
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Messages) != 1 || !request.Stream {
		http.Error(w, `{"error": {"message": "this model streams the answer to one message"}}`, http.StatusBadRequest)
		return
	}
	reply, _ := o.record(draft, request.Messages[0].Content, "")
	select {
	case o.asked <- struct{}{}:
	default:
	}
	w.Header().Set("Content-Type", "text/event-stream")
	words := strings.SplitAfter(reply, " ")
	for _, word := range words {
		fmt.Fprintf(w, `data: {"choices": [{"delta": {"content": %q}}]}`+"\n\n", word)
		if http.NewResponseController(w).Flush() != nil || !pause(r.Context(), o.answerTime/time.Duration(len(words))) {
			return
		}
	}
	fmt.Fprint(w, `data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
}
