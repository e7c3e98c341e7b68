package e2e

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
	"github.com/headrace-dev/headrace/internal/testenv/searchfake"
)

// example runs one file of examples/ through the command line. run is `headrace run` on that file.
type example struct {
	script []scripted.Entry
	play   func(t *testing.T, w *workspace, run func(args ...string) outcome)
}

var examples = map[string]example{
	"hello.yaml": {play: func(t *testing.T, _ *workspace, run func(...string) outcome) {
		same(t, "answer", run("Ada").expect(t, 0), "Hello, Ada!\n")
		same(t, "answer", run().expect(t, 0), "Hello, world!\n")
	}},
	"triggers.yaml": {play: func(t *testing.T, w *workspace, _ func(...string) outcome) {
		sh := w.shell()
		sh.env = append(sh.env, "SHOP_SECRET="+signingSecret)
		sh.headrace("apply", "examples/triggers.yaml").expect(t, 0)
		const body = `{"order": "A-17"}`
		succeeded(t, w.settled(w.deliver(w.trigger("order-paid").GetUrl(), body, signed(t, "a", 0, body)...).RunID), "Order A-17: paid")
	}},
	"invoice.yaml": {play: func(t *testing.T, _ *workspace, run func(...string) outcome) {
		const order = `{"customer": "Ada", "lines": [{"name": "Tea", "price": 4, "quantity": 3}, {"name": "Pot", "price": 28, "quantity": 1}]}`
		sameJSON(t, "answer", run("--input-json", order).expect(t, 0), `{"customer": "Ada", "net": 40, "total": 50}`)
		run("--input-json", `{"customer": "Ada"}`).expect(t, 2, "lines")
	}},
	"refund.yaml": {play: func(t *testing.T, w *workspace, run func(...string) outcome) {
		same(t, "answer", run("--input-json", `{"order": "A-16", "amount": 30}`).expect(t, 0), "Refunded 30 for order A-16.\n")
		for want, decision := range map[string][]string{
			"Refunded 200 for order A-17.\n":       {"approve", "--data", `{"amount": 200}`},
			"No refund for order A-17: too late\n": {"reject", "--note", "too late"},
		} {
			id := fromJSON[restRun](t, run("--input-json", `{"order": "A-17", "amount": 250}`, "--json").expect(t, 4)).ID
			args := slices.Concat([]string{"approvals"}, decision, []string{pending(t, w.settled(id), 1)[0].GetId(), "--wait"})
			same(t, "answer", w.shell().headrace(args...).expect(t, 0), want)
		}
	}},
	"check-links.yaml": {play: func(t *testing.T, w *workspace, run func(...string) outcome) {
		down, up := w.server.URL+"/gone", w.server.URL+"/echo"
		first, second, _ := strings.Cut(run("--input-json", toJSON(t, []string{down, up})).expect(t, 0), "\n")
		mentions(t, first, "down  "+down, "404")
		same(t, "the second line", second, "up    "+up+"\n")
		same(t, "hits", slices.Sorted(slices.Values(w.server.Hits())), []string{"GET /echo", "GET /gone", "GET /gone"})
	}},
	"draw-tasks.yaml": {play: func(t *testing.T, _ *workspace, run func(...string) outcome) {
		const plan = `{"tasks": [{"id": "a", "title": "Boil"}, {"id": "b", "title": "Pour", "depends_on": ["a"]}]}`
		mentions(t, run("--input-json", plan).expect(t, 0), "| b | Pour |  |  | a | pending |", "```mermaid\nflowchart TD", "t0 --> t1")
	}},
	"archive.yaml": {play: func(t *testing.T, w *workspace, run func(...string) outcome) {
		aws, _ := w.connectAWS("us-east-1")
		original, text, _ := strings.Cut(run("headrace", "--file", writeFile(t, "tea.html", "<p>At four.</p>")).expect(t, 0), "\n")
		same(t, "the second address", text, original+".txt\n")
		holdsObject(t, aws, strings.TrimPrefix(original, "s3://headrace/")+".txt", "At four.", "text/plain")
	}},
	"scan.yaml": {play: func(t *testing.T, w *workspace, run func(...string) outcome) {
		w.connectAWS("us-east-1")
		same(t, "answer", run("headrace", "--file", writeFile(t, "receipt.pdf", "%PDFTea: 4\fTotal: 4")).expect(t, 0), "Tea: 4\n\nTotal: 4\n")
	}},
	"triage.yaml": {
		script: answers("billing", "We are looking into it.", "other"),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			same(t, "answer", run("I was charged twice").expect(t, 0), "We are looking into it.\n")
			mentions(t, string(w.awaitModel(1).Body), "You work in billing", "I was charged twice")
			same(t, "answer", run("Are you hiring?").expect(t, 0), `A colleague will get back to you about "Are you hiring?".`+"\n")
		},
	},
	"second-opinions.yaml": {
		script: answers("one view", "another view", `{"go_ahead": true, "reason": "It is cheaper."}`),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			sameJSON(t, "answer", run("Use spot instances").expect(t, 0), `{"go_ahead": true, "reason": "It is cheaper."}`)
			mentions(t, string(w.awaitModel(2).Body), "Use spot instances", "one view", "another view")
		},
	},
	"revise.yaml": {
		script: answers("Hot water, rather soon", "Make it shorter", "Tea. Now.", "APPROVED"),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			same(t, "answer", run("a fast kettle").expect(t, 0), "Tea. Now.\n")
			mentions(t, w.prompts()[2], "Hot water, rather soon", "Make it shorter")
		},
	},
	"orders.yaml": {
		script: []scripted.Entry{calling("get_order", `{"id": "A-17"}`), calling("refund", `{"id": "A-17", "amount": 28}`), {Text: "It is on its way."}},
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			asked := pending(t, w.settled(fromJSON[restRun](t, run("Refund A-17", "--json").expect(t, 4)).ID), 1)[0]
			mentions(t, asked.GetMessage(), `refund with {"id":"A-17","amount":28}`)
			same(t, "answer", w.shell().headrace("approvals", "approve", asked.GetId(), "--wait").expect(t, 0), "It is on its way.\n")
			same(t, "results", w.toolResults(2), []string{`{"id":"A-17","item":"Teapot","paid":28}`, "Refunded 28 for order A-17."})
		},
	},
	"mcp.yaml": {
		script: append([]scripted.Entry{calling("remote_echo", `{"n": 7}`)}, answers("It said 7.")...),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			input := toJSON(t, map[string]string{"server": newSessionServer(t, "").url, "task": "Echo 7"})
			id := fromJSON[restRun](t, run("--input-json", input, "--json").expect(t, 4)).ID
			same(t, "answer", w.shell().headrace("approvals", "approve", pending(t, w.settled(id), 1)[0].GetId(), "--wait").expect(t, 0), "It said 7.\n")
			same(t, "the model got the result", holdsText(w.awaitModel(1).JSON, `got {"n":7}`), true)
		},
	},
	"research.yaml": {
		script: append([]scripted.Entry{calling("web_search", `{"query": "headrace"}`)}, answers("A channel to a mill.")...),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			w.connectSearch("search", "tavily", searchfake.Key)
			same(t, "answer", run("What is a headrace?").expect(t, 0), "A channel to a mill.\n")
			mentions(t, string(w.awaitModel(1).Body), "https://example.com/3", "About headrace")
		},
	},
	"remember.yaml": {
		script: answers("Nice to meet you.", "Ada."),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			run("My name is Ada", "--session", "demo").expect(t, 0)
			same(t, "answer", run("What is my name?", "--session", "demo").expect(t, 0), "Ada.\n")
			same(t, "the conversation", w.conversation(1)[1:], []string{"My name is Ada", "Nice to meet you.", "What is my name?"})
		},
	},
	"handbook.yaml": {
		script: answers("Ten days [1].", "Still ten [1]."),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			first := run("How long do refunds take?", "--file", writeFile(t, "refunds.md", "Refunds take ten days."))
			same(t, "answer", first.expect(t, 0, "Sources:\n[1] refunds.md"), "Ten days [1].\n")
			run("And refunds today?").expect(t, 0, "[1] refunds.md")
			mentions(t, w.prompts()[1], "> Refunds take ten days.")
		},
	},
	"supervisor.yaml": {
		script: append([]scripted.Entry{delegating("researcher", "Find prices")}, answers("Tea costs less.", "Buy tea.")...),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			same(t, "answer", run("Tea or coffee?").expect(t, 0), "Buy tea.\n")
			same(t, "results", w.toolResults(2), []string{"Tea costs less."})
		},
	},
	"tasks.yaml": {
		script: answers(`{"tasks": `+twoTasks+`}`, "Tea costs less.", "Buy tea."),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			mentions(t, run("Tea or coffee?").expect(t, 0), "2 of 2 tasks succeeded", "(researcher, succeeded)\nTea costs less.", "(writer, succeeded)\nBuy tea.")
			mentions(t, w.prompts()[2], "Advise", "Tea or coffee?", "Tea costs less.")
		},
	},
	"goals.yaml": {
		script: answers(`{"tasks": [{"id": "g", "title": "Decide", "children": `+twoTasks+`}]}`, "Tea costs less.", `{"guidance": "Be brief."}`, "Buy tea."),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			mentions(t, run("Tea or coffee?").expect(t, 0), "2 of 2 tasks succeeded", "Buy tea.")
			mentions(t, w.prompts()[3], "Tea or coffee?", "Tea costs less.", "Be brief.")
		},
	},
	"guarded.yaml": {
		script: answers("It ships today.", "Wait for Project Falcon."),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			same(t, "answer", run("I am ana@example.org. Where is my order?").expect(t, 0), "It ships today.\n")
			same(t, "the prompt", w.prompts()[0], "I am <EMAIL_ADDRESS>. Where is my order?")
			same(t, "a blocked answer", run("What comes next?").expect(t, 3, "BLOCKED"), blockedByDefault+"\n")
		},
	},
	"spreadsheet.yaml": {
		script: []scripted.Entry{querying("SELECT sum(sold) AS n FROM sales"), {Text: "1235 in all."}},
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			answer := run("How much?", "--file", writeFile(t, "sales.csv", "region;sold\nNorth;1.234,50\nSouth;0,5\n")).expect(t, 0)
			mentions(t, answer, "1235 in all.", "SQL: SELECT sum(sold)")
			same(t, "results", w.toolResults(1), []string{`[{"n":1235}]`})
		},
	},
	"statistics.yaml": {play: func(t *testing.T, _ *workspace, run func(...string) outcome) {
		testenv.Sandbox(t)
		sameJSON(t, "answer", run("--input-json", "[2, 4, 9]").expect(t, 0), `{"mean": 5, "median": 4}`)
		run("--input-json", "[]").expect(t, 1, "StatisticsError")
	}},
	"chat.yaml": {
		script: answers("Nice to meet you.", "Ada."),
		play: func(t *testing.T, w *workspace, run func(...string) outcome) {
			same(t, "answer", run("My name is Ada", "--session", "demo").expect(t, 0), "Nice to meet you.\n")
			same(t, "answer", run("What is my name?", "--session", "demo").expect(t, 0), "Ada.\n")
			same(t, "the model got the first turn", holdsText(w.awaitModel(1).JSON, "User: My name is Ada\nYou: Nice to meet you."), true)
		},
	},
}

func TestExamples(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.shared(t)
		for name, example := range examples {
			t.Run(name, func(t *testing.T) {
				w := p.workspace(t, example.script...)
				example.play(t, w, func(args ...string) outcome {
					return w.shell().headrace(append([]string{"run", "examples/" + name}, args...)...)
				})
			})
		}
	})
}

func TestEveryExampleIsRun(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*"))
	check(t, err)
	var names []string
	for _, path := range paths {
		if name := filepath.Base(path); name != "README.md" && name != "client" {
			names = append(names, name)
		}
	}
	same(t, "the files in examples", names, slices.Sorted(maps.Keys(examples)))
}

func TestTheFirstExampleNeedsNoSettings(t *testing.T) {
	t.Parallel()
	same(t, "answer", localShell(t).headrace("run", "examples/hello.yaml", "Ada").expect(t, 0), "Hello, Ada!\n")
}

func TestTheExampleClient(t *testing.T) {
	client, err := deploy.BuildPackage(t.Context(), t.TempDir(), "./examples/client")
	check(t, err)
	inBoth(t, func(t *testing.T, w *workspace) {
		sh := w.shell()
		sh.headrace("apply", "examples/hello.yaml", "examples/triage.yaml").expect(t, 0)
		same(t, "answer", sh.exec(client, "hello", "Ada").expect(t, 0), "Hello, Ada!\n")
		same(t, "streamed answer", sh.exec(client, "triage", "It is down").expect(t, 0), "Turn it off and on again.\n")
		sh.exec(client, "triage", "The script has ended").expect(t, 1, "FAILED")
	}, answers("technical", "Turn it off and on again.")...)
}
