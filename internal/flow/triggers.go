package flow

import (
	"context"
	"regexp"
	"time"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/value"
)

// KindTrigger is the kind of a trigger's document.
const KindTrigger = "trigger"

var (
	natsSubject = regexp.MustCompile(`^((\*|[^\s\pC.*>]+)\.)*([*>]|[^\s\pC.*>]+)$`)
	// reservedSubject matches what could reach Headrace's own subjects, a workspace's, the server's API or inboxes.
	reservedSubject = regexp.MustCompile(`^([*>$_]|headrace(\.|$))`)
)

// checkTrigger checks a trigger. Its links lack the documents that were not found.
func (r *reporter) checkTrigger(trigger, written *flowv1.Trigger, links map[string]*Unit) {
	if _, err := TimeZone(trigger.GetTimeZone()); err != nil {
		r.report("time_zone", "%v", err)
	}
	if trigger.GetSource() == nil {
		return
	}
	input, problems := CompileTriggerInput(trigger)
	for _, problem := range problems {
		r.reportProblem("input", problem)
	}
	r.checkTriggerConnections(links)
	if _, err := connection.CallbackPath(trigger.GetCallback().GetPath()); err != nil {
		r.report("callback.path", "%v", err)
	}
	switch source := trigger.GetSource().(type) {
	case *flowv1.Trigger_Cron:
		if _, err := ParseSchedule(source.Cron, time.UTC); err != nil {
			r.report("cron", "%v", err)
		}
		if target := links["flow"]; target != nil && target.Flow.Input != nil && len(problems) == 0 {
			r.checkTickInput(input, target.Flow)
		}
		return
	case *flowv1.Trigger_Nats:
		if err := CheckSubject(source.Nats); err != nil {
			r.report("nats.subject", "%v", err)
		}
	}
	if written.GetTimeZone() != "" {
		r.report("time_zone", "time_zone counts only with cron")
	}
}

func (r *reporter) checkTickInput(input TriggerInput, target *Flow) {
	lim := limits.Default()
	sample, err := input.Of(context.Background(), value.NewObject(1).Set("time", "2028-01-01T00:00:00Z"), &lim)
	if err == nil {
		err = target.Input.Validate(target.Input.Fill(sample))
	}
	if err != nil {
		r.report("input", "input does not fit the input_schema of %s: %v", fault.Quote(target.Name), err)
	}
}

func (r *reporter) checkTriggerConnections(links map[string]*Unit) {
	for _, field := range []struct{ path, kind string }{
		{"webhook.connection", connection.Webhook}, {"nats.connection", connection.NATS}, {"callback.connection", connection.Webhook},
	} {
		linked := links[field.path]
		if linked == nil {
			continue
		}
		switch conn, name := linked.Document.GetConnection(), fault.Quote(linked.Document.GetName()); {
		case conn.GetType() != field.kind:
			r.report(field.path, "the connection %s has the type %s, and this needs one of type %s", name, conn.GetType(), field.kind)
		case field.kind == connection.Webhook && conn.GetSecretEnv() == "":
			r.report(field.path, "the connection %s needs a secret_env, for the secret that requests are signed with", name)
		case field.path == "callback.connection" && conn.GetBaseUrl() == "":
			r.report(field.path, "the connection %s needs a base_url, to which callbacks go", name)
		}
	}
}

// CheckSubject refuses a subject that is malformed, or that no trigger may read on the server's own NATS.
func CheckSubject(source *flowv1.NatsSource) error {
	switch subject := source.GetSubject(); {
	case len(subject) > 1024 || !natsSubject.MatchString(subject):
		return fault.Invalid("BAD_SUBJECT", "%s is not a NATS subject, such as orders.created or orders.*", fault.Quote(subject))
	case source.GetConnection() == "" && reservedSubject.MatchString(subject):
		return fault.Invalid("BAD_SUBJECT", "without a connection, a subject cannot start with a wildcard, $, _ or headrace")
	}
	return nil
}
