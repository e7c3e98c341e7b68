package flow

import (
	"regexp"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

// cronSyntax is that of crontab, where a day matches if either its date or its weekday does.
const cronSyntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.Descriptor

var natsSubject = regexp.MustCompile(`^((\*|[^\s.*>]+)\.)*([*>]|[^\s.*>]+)$`)

// checkTrigger checks a trigger. Its target is nil if that flow was not found.
func (r *reporter) checkTrigger(trigger, written *flowv1.Trigger, target *Unit) {
	if _, err := TimeZone(trigger.GetTimeZone()); err != nil {
		r.report("time_zone", "%v", err)
	}
	switch source := trigger.GetSource().(type) {
	case nil:
		return
	case *flowv1.Trigger_Cron:
		r.checkCron(source.Cron)
		if target != nil && target.Flow.Input != nil {
			input, _ := value.Parse([]byte(trigger.GetInput())) // Null if it is absent.
			if err := target.Flow.Input.Validate(target.Flow.Input.Fill(input)); err != nil {
				r.report("input", "input does not fit the input_schema of %s: %v", fault.Quote(target.Flow.Name), err)
			}
		}
		return
	case *flowv1.Trigger_Nats:
		if subject := source.Nats.GetSubject(); !natsSubject.MatchString(subject) {
			r.report("nats.subject", "%s is not a NATS subject, such as orders.created or orders.*", fault.Quote(subject))
		}
	}
	if written.GetTimeZone() != "" {
		r.report("time_zone", "time_zone counts only with cron")
	}
}

func (r *reporter) checkCron(text string) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "TZ=") {
		r.report("cron", "write the zone as time_zone, not inside cron")
		return
	}
	schedule, err := cron.MustNewParser(cronSyntax).Parse(strings.ToLower(text))
	calendar, _ := schedule.(*cron.SpecSchedule)
	// The search looks only a few years ahead, so it starts in a leap year.
	leapYear := time.Date(2028, time.January, 1, 0, 0, 0, 0, time.UTC)
	switch {
	case err != nil:
		r.report("cron", "%s is not a cron expression such as \"30 8 * * MON-FRI\": %s", fault.Quote(text), fault.Clip(err.Error(), 200))
	case calendar == nil:
		r.report("cron", "%s names no times of day; write five fields, as in \"*/15 * * * *\"", fault.Quote(text))
	case calendar.Next(leapYear).IsZero():
		r.report("cron", "the cron expression %s matches no date", fault.Quote(text))
	}
}
