package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// conversations need the connection mock.
func (s site) conversations() []sized {
	return []sized{
		{"Turns of an agent with memory, the last five", 20, s.talking(chainOf("remembers", 1, "agent: {model: mock/chat, memory: {}}"), s.turnInSession)},
		{"Turns with the whole history sent each time, the last five", 20, s.talking(chainOf("forgets", 1, "model: {model: mock/chat}"), s.turnWithHistory)},
	}
}

// talking has a conversation, and returns how long it would have taken if every turn cost what the last ones do.
func (s site) talking(flow string, turn func(session string, number int) error) func(int) (float64, error) {
	const last = 5
	return func(turns int) (float64, error) {
		session, err := rand.Text(), s.publish(flow)
		var seconds []float64
		for number := 0; number < turns && err == nil; number++ {
			seconds = append(seconds, 0)
			seconds[number], err = stopwatch(func() error { return turn(session, number) })
		}
		if err != nil {
			return 0, err
		}
		return median(seconds[turns-last:]) * float64(turns), nil
	}
}

func question(number int) string {
	return strconv.Quote(fmt.Sprint("Question ", number, ": ", strings.Repeat("and what of the next order? ", 7)))
}

func (s site) turnInSession(session string, number int) error {
	run, err := s.api.Runs.StartRun(s.ctx, &executorv1.StartRunRequest{Flow: "remembers", InputJson: question(number), SessionId: session, Wait: true})
	if err != nil {
		return err
	}
	return gave(run, strconv.Quote(mockAnswer))
}

func (s site) turnWithHistory(_ string, number int) error {
	messages := joinEach(number+1, `,{"role":"assistant","content":"`+mockAnswer+`"},`, func(i int) string { return `{"role":"user","content":` + question(i) + `}` })
	return s.runByHTTP(s.ctx, http.DefaultClient, httpCall{
		path: "/v1/chat/completions", body: `{"model":"flow/forgets","metadata":{"history":"transcript"},"messages":[` + messages + `]}`, want: `"content":"` + mockAnswer,
	})
}
