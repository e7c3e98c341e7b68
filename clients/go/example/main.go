// Command example streams a flow's answer, and approves whatever the flow asks.
//
//	export HEADRACE_SERVER=127.0.0.1:9090 HEADRACE_API_KEY=...
//	go run ./clients/go/example hello Ada
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	headrace "github.com/headrace-dev/headrace/clients/go"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: example FLOW INPUT")
	}
	if err := ask(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func ask(ctx context.Context, flow, input string) error {
	client, err := headrace.Connect(headrace.Config{})
	if err != nil {
		return err
	}
	defer client.Close()
	for event, err := range client.Stream(ctx, headrace.Request{Flow: flow, Input: input}) {
		switch {
		case err != nil:
			return err
		case event.GetText() != nil:
			fmt.Print(event.GetText().GetText())
		case event.GetRestart() != nil:
			fmt.Println("\n[the answer starts again]")
		case event.GetApproval().GetState() == executorv1.Approval_PENDING:
			if _, err := client.Approve(ctx, event.GetApproval().GetId(), headrace.Decision{Note: "Fine by me"}); err != nil {
				return err
			}
		case event.GetRun().GetError() != nil:
			return fmt.Errorf("%s: %s", event.GetRun().GetError().GetReason(), event.GetRun().GetError().GetMessage())
		}
	}
	fmt.Println()
	return nil
}
