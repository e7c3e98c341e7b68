// Command client starts a published flow through the generated gRPC stubs, and prints its answer as it arrives.
//
//	export HEADRACE_SERVER=127.0.0.1:9090 HEADRACE_API_KEY=...
//	headrace apply examples/hello.yaml
//	go run ./examples/client hello Ada
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/structpb"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: client FLOW INPUT")
	}
	if err := ask(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func ask(ctx context.Context, flow, input string) error {
	server := cmp.Or(os.Getenv("HEADRACE_SERVER"), "127.0.0.1:9090")
	conn, err := grpc.NewClient(server, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	runs := executorv1.NewRunServiceClient(conn)
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("HEADRACE_API_KEY"))

	// Once StartRun has answered, the run goes on whatever happens to this program.
	run, err := runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: flow, Input: structpb.NewStringValue(input)})
	if err != nil {
		return err
	}
	// To resume after a disconnect, watch again with After set to the last event's id.
	events, err := runs.WatchRun(ctx, &executorv1.WatchRunRequest{Id: run.GetId()})
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		if err != nil {
			return err
		}
		fmt.Print(event.GetText().GetText())
		if event.GetRestart() != nil {
			fmt.Println("\n[the answer starts again]")
		}
		switch run := event.GetRun(); run.GetState() {
		case executorv1.Run_SUCCEEDED:
			fmt.Println()
			return nil
		case executorv1.Run_FAILED, executorv1.Run_STOPPED, executorv1.Run_CANCELLED:
			return fmt.Errorf("run %s: %s: %s", run.GetId(), run.GetState(), run.GetError().GetMessage())
		}
	}
}
