package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

func (c *cli) triggersCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the triggers with their address or next time, last run and last error"}
	list.RunE = c.calling(func(ctx context.Context, api *api, _ []string) error {
		triggers, _, err := collect(0, func(size int32, token string) ([]*executorv1.TriggerStatus, string, error) {
			page, err := api.triggers.ListTriggers(ctx, &executorv1.ListTriggersRequest{PageSize: size, PageToken: token})
			return page.GetTriggers(), page.GetNextPageToken(), err
		})
		if err != nil {
			return err
		}
		return c.show(&executorv1.ListTriggersResponse{Triggers: triggers}, func() {
			table(c.stdout, "NAME FLOW SOURCE ON NEXT LAST-RUN LAST-ERROR", triggers, func(t *executorv1.TriggerStatus) []string {
				on, lastRun, lastError := strings.TrimSpace(t.GetUrl()+t.GetSubject()+t.GetCron()+" "+t.GetTimeZone()), t.GetLastRunId(), ""
				if state := t.GetLastRunState(); state != executorv1.Run_STATE_UNSPECIFIED {
					lastRun += " " + stateName(state)
				}
				if t.GetLastError() != nil {
					lastError = localTime(t.GetLastErrorTime()) + " " + oneLine(t.GetLastError().GetMessage())
				}
				return []string{t.GetName(), t.GetFlow(), t.GetSource(), on, localTime(t.GetNextTime()), lastRun, lastError}
			})
		})
	})
	return group("triggers", "Show the triggers, which 'headrace apply' publishes and a server runs", list)
}

func (c *cli) runsCallbacks() *cobra.Command {
	cmd := &cobra.Command{Use: "callbacks ID", Short: "List what has been or will be sent to a run's callback"}
	cmd.RunE = c.calling(func(ctx context.Context, api *api, args []string) error {
		deliveries, _, err := collect(0, func(size int32, token string) ([]*executorv1.CallbackDelivery, string, error) {
			page, err := api.triggers.ListCallbacks(ctx, &executorv1.ListCallbacksRequest{Id: args[0], PageSize: size, PageToken: token})
			return page.GetCallbacks(), page.GetNextPageToken(), err
		})
		if err != nil {
			return err
		}
		return c.show(&executorv1.ListCallbacksResponse{Callbacks: deliveries}, func() {
			table(c.stdout, "ID TYPE STATE ATTEMPTS NEXT ERROR", deliveries, func(d *executorv1.CallbackDelivery) []string {
				return []string{d.GetId(), d.GetType(), stateName(d.GetState()), fmt.Sprint(d.GetAttempts()), localTime(d.GetNextAttemptTime()), oneLine(d.GetLastError())}
			})
		})
	})
	return cmd
}

// callbackOf reads --callback, which is CONNECTION or CONNECTION/PATH.
func callbackOf(flag string) *flowv1.Callback {
	if flag == "" {
		return nil
	}
	end := strings.IndexAny(flag+"/", "/?")
	return &flowv1.Callback{Connection: flag[:end], Path: flag[end:]}
}
