package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/scripts/load"
)

const guardrailPolicy = "{kind: guardrail, name: both, rules: [{secrets: {}}, {pii: {}, action: mask}]}"

// supportNotes returns texts of 1,000 bytes, each with an e-mail address, a phone number and a card among other sentences.
func supportNotes(count int) []string {
	sentences := []string{
		"The parcel left our warehouse on Tuesday and should have arrived by now. ", "Could you tell me why the invoice shows a different amount? ",
		"We’re sorry for the delay, and have asked the courier to look into it. ", "The refund of $42.50 was approved on 2025-03-14. ",
		"Please keep the original packaging until the replacement arrives.\n", "I restarted the router twice, but the light stays orange. ",
		"Note: the café on the ground floor takes deliveries until 17:30. ", "Thank you for your patience while we sort this out.\n",
	}
	random := rand.New(rand.NewPCG(1, 1))
	notes := make([]string, count)
	for i := range notes {
		note := fmt.Sprintf("Write to customer%d@example.org or call (202) 555-01%02d about order %d, paid with 4111 1111 1111 1111. ", i, i%100, 100000+i)
		for len(note) < 920 {
			note += sentences[random.IntN(len(sentences))]
		}
		notes[i] = note + strings.Repeat(" ", 1000-len(note))
	}
	return notes
}

func guardrail(ctx context.Context, l *lab) error {
	p, err := l.deploy(ctx, onSQLite, guardrailPolicy)
	if err != nil {
		return err
	}
	defer p.stop()
	client := guardrailv1.NewGuardrailServiceClient(rpc.WithKey(p.Conn(), p.key))
	notes := supportNotes(10_000)
	rows := []struct {
		name  string
		texts []string
		rates []float64
	}{
		{name: "2 bytes, the cost of a call", texts: []string{"Hi"}},
		{name: "1 KB", texts: notes},
		{name: "1 MB", texts: []string{strings.Join(notes[:1000], "")}},
		{name: "10 MB", texts: []string{strings.Join(notes, "")}},
	}
	each := l.duration / 2
	var peer, together []float64
	for range l.rounds {
		// Presidio is always given 1 KB at a time: one pass over 10 MB would take it most of a minute.
		var rate float64
		if err := testenv.Presidio(ctx, notes, &rate, fmt.Sprint(each.Seconds())); err != nil {
			return err
		}
		peer = append(peer, rate)
		go l.profile(ctx, p, "guardrail")
		for i, row := range rows {
			if rate, err = checkRate(ctx, client, row.texts, 1, each); err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
			rows[i].rates = append(rows[i].rates, rate)
		}
		if rate, err = checkRate(ctx, client, notes, busyCallers, each); err != nil {
			return err
		}
		together = append(together, rate)
	}
	printHeader("`pii` and `secrets`, one caller", "Each text", "MB/s", "Times Presidio")
	printRow("Presidio's pattern recognisers, no API, 1 KB", perText(notes[0], peer), fmt.Sprintf("%.2f", median(peer)), "1")
	for _, row := range rows {
		printRow("Headrace, gRPC, "+row.name, perText(row.texts[0], row.rates), fmt.Sprintf("%.1f", median(row.rates)), fmt.Sprintf("%.0f", median(row.rates)/median(peer)))
	}
	printRow(fmt.Sprintf("Headrace, gRPC, 1 KB, %d callers", busyCallers), "", fmt.Sprintf("%.1f", median(together)), fmt.Sprintf("%.0f", median(together)/median(peer)))
	l.atLeast(fmt.Sprintf("Guardrail: MB/s against Presidio, 1 KB, %d callers", busyCallers), median(together)/median(peer), 50, "x")
	for _, row := range rows[1:] {
		l.atLeast("Guardrail: MB/s against Presidio, "+row.name+", one caller", median(row.rates)/median(peer), 50, "x")
	}
	l.atMost("Growth: guardrail, 10 MB against 1 MB", median(rows[2].rates)/median(rows[3].rates), 1.5, "x")
	return nil
}

func perText(text string, rates []float64) string {
	return fmt.Sprintf("%.2f ms", float64(len(text))/1e3/median(rates))
}

// checkRate checks the texts in turn for a while, and returns MB/s. They are all of one size.
func checkRate(ctx context.Context, client guardrailv1.GuardrailServiceClient, texts []string, callers int, duration time.Duration) (float64, error) {
	var turn atomic.Int64
	result, err := load.Drive(callers, duration, func() error {
		text := texts[turn.Add(1)%int64(len(texts))]
		verdict, err := client.Check(ctx, &guardrailv1.CheckRequest{Name: "both", Text: text})
		if err != nil {
			return err
		}
		for _, mask := range []string{"<EMAIL_ADDRESS>", "<PHONE_NUMBER>", "<CREDIT_CARD>"} {
			if strings.Count(verdict.GetText(), mask) != len(text)/1000 {
				return errors.New("the answer has the wrong number of " + mask)
			}
		}
		return nil
	})
	return float64(result.Runs*len(texts[0])) / 1e6 / result.Seconds, err
}
