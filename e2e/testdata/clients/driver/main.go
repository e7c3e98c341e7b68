// Command driver plays a scene of e2e/sdk_test.go with the Go client, and prints what happens.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	headrace "github.com/headrace-dev/headrace/clients/go"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	client := must(headrace.Connect(headrace.Config{}))
	defer client.Close()
	map[string]func(*headrace.Client){"calls": calls, "story": story, "flaky": flaky}[os.Args[1]](client)
}

func calls(client *headrace.Client) {
	_, err := client.Run(ctx, headrace.Request{Flow: "missing"})
	fmt.Println(headrace.Reason(err))

	var value struct {
		Z any    `json:"z"`
		A string `json:"a"`
	}
	request := headrace.Request{Flow: "echo", Input: json.RawMessage(`{"z":12345678901234567890123,"a":"世界"}`), RequestID: "once"}
	run := must(client.Run(ctx, request))
	must(0, headrace.Decode(run.GetOutputJson(), &value))
	fmt.Println(run.GetOutputJson(), value.Z, must(client.Start(ctx, request)).GetId() == run.GetId())

	for _, content := range [][]byte{nil, bytes.Repeat([]byte("0123456789"), 500_000)} {
		file := must(client.Upload(ctx, "digits.txt", bytes.NewReader(content)))
		fmt.Println(file.GetSize(), must(client.Run(ctx, headrace.Request{Flow: "attached", Files: []string{file.GetId()}})).GetOutputJson())
	}

	run = must(client.Run(ctx, headrace.Request{Flow: "verdict"}))
	must(client.Reject(ctx, run.GetApprovals()[0].GetId(), headrace.Decision{Note: "no"}))
	_, err = client.Reject(ctx, run.GetApprovals()[0].GetId(), headrace.Decision{Note: "no"})
	fmt.Println(headrace.Reason(err), must(client.Wait(ctx, run.GetId())).GetOutputJson())
}

func story(client *headrace.Client) {
	var transcript headrace.Transcript
	for event, err := range client.Stream(ctx, headrace.Request{Flow: "story", Input: "x"}) {
		switch transcript.Add(must(event, err)); {
		case event.GetReply() != nil:
			fmt.Println("reply", event.GetReply().GetText())
		case event.GetApproval().GetState() == executorv1.Approval_PENDING:
			must(client.Approve(ctx, event.GetApproval().GetId(), headrace.Decision{Data: map[string]int{"amount": 7}}))
			fmt.Println("approved")
		case event.GetText() != nil:
			fmt.Println("text", transcript.Text(""))
		case event.GetRestart() != nil:
			fmt.Println("restart")
		case event.GetRun().GetState() == executorv1.Run_SUCCEEDED:
			fmt.Println("output", event.GetRun().GetOutputJson())
		}
	}
}

func flaky(client *headrace.Client) {
	fmt.Println(must(client.Run(ctx, headrace.Request{Flow: "busy"})).GetId())
	fmt.Println(must(client.Approve(ctx, "ours", headrace.Decision{Note: "yes"})).GetNote())
	_, err := client.Approve(ctx, "theirs", headrace.Decision{Note: "yes"})
	fmt.Println(headrace.Reason(err))
	fmt.Println(must(client.Upload(ctx, "a", bytes.NewReader(make([]byte, 600_000)))).GetSize())
}
