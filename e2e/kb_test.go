package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestTheReadmesFirstCommand(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../README.md")
	check(t, err)
	first := regexp.MustCompile("```sh run\n" + `go run ./cmd/headrace kb ask (\S+) "(.+)" --from (\S+)`).FindStringSubmatch(string(readme))
	if first == nil {
		t.Fatal("the README does not start with kb ask")
	}
	from, err := filepath.Abs(filepath.Join("..", first[3]))
	check(t, err)
	args := []string{"kb", "ask", first[1], first[2], "--from", from}
	if passages := localShell(t).headrace(args...).expect(t, 0, "[1] docs/", "--model"); !strings.Contains(passages, "never lost") {
		t.Errorf("no passage answers the question:\n%s", passages)
	}

	model := scripted.New(t, scripted.Entry{Text: "Another takes over [2]. See [99]."}, scripted.Entry{Text: "Yes [1, 3]."})
	sh := localShell(t, model.Env()...)
	if answer := sh.headrace(args...).expect(t, 0); !regexp.MustCompile(`^Another takes over \[2\]. See \[99\].\n\n\[2\] docs/\S+\n$`).MatchString(answer) {
		t.Errorf("got %q", answer)
	}
	sh.headrace(append(args, "--json")...).expect(t, 0, `"answer":"Yes [1, 3]."`, `"citations":[1,3]`, `"results":[{`)
}

func TestAFolderIsIngestedAndKeptUpToDate(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		sh, folder := w.shell(), filepath.Join(t.TempDir(), "docs")
		write := func(name, text string) {
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
			check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		}
		write("hr/leave.md", "# Leave\n\nParental leave is twelve weeks.")
		write("prices.json", `{"anvil": 40}`)
		write("long.txt", strings.Repeat("Filler for more than one message. ", 9000)+"Zeppelin.")
		write("faq.jsonl", `{"_id": 7, "text": "Refunds take ten days.", "metadata": {"year": 2024}}`+"\nbroken\n")
		write(".env", "hidden")
		write("logo.png", "\x89PNG\r\n\x1a\n\x00")
		write("cut.docx", "PK\x03\x04")
		check(t, os.Symlink(writeFile(t, "outside.txt", "outside"), filepath.Join(folder, "link.txt")))
		ingest := []string{"kb", "ingest", "handbook", folder, "--metadata", "team=people", "--prune"}

		sh.headrace(ingest...).expect(t, 1, "4 stored, 2 skipped, 2 failed", "docs/cut.docx: the file is corrupt", "docs/faq.jsonl:2: the line is not valid JSON")
		sh.headrace("kb", "search", "handbook", "parental", "--filter", "team=people").expect(t, 0, "[1] docs/hr/leave.md", "twelve weeks")
		sh.headrace("kb", "search", "handbook", "zeppelin", "--json").expect(t, 0, "docs/long.txt")
		sh.headrace("kb", "search", "handbook", "refund", "--filter", `{"year": 2024}`).expect(t, 0, "[1] 7 ")
		sh.headrace("kb", "search", "handbook", "refund", "--filter", `{"year": 2023}`).expect(t, 0, "No passage")

		sh.headrace("kb", "ingest", "handbook", writeFile(t, "other.txt", "From elsewhere.")).expect(t, 0, "1 stored")
		write("prices.json", `{"anvil": `)
		check(t, os.Remove(filepath.Join(folder, "hr/leave.md")))
		sh.headrace(ingest...).expect(t, 1, "0 stored, 2 unchanged, 1 pruned", "3 failed")
		sh.headrace("kb", "documents", "handbook").expect(t, 0, "other.txt")
		sh.headrace("kb", "documents", "handbook", "docs/prices.json").expect(t, 0, "anvil: 40")
		sh.headrace("kb", "documents", "handbook", "docs/hr/leave.md").expect(t, 1)

		sh.headrace("kb", "ingest", "handbook", t.TempDir(), "--prune").expect(t, 2, "no document")
		sh.headrace("kb", "ingest", "handbook", folder, "--chunk-size", "10", "--overlap", "10").expect(t, 2, "overlap")
		sh.headrace("kb", "ingest", "list", writeFile(t, "list.jsonl", "[{\"text\":\n\"a\"}, {\"text\": \"b\"}]")).expect(t, 0, "2 stored")
		sh.headrace("kb", "delete", "handbook", "7").expect(t, 0, "deleted")
		sh.headrace("kb", "list").expect(t, 0, "handbook  3 ")
		sh.headrace("kb", "delete", "handbook").expect(t, 0, "deleted")
		sh.headrace("kb", "documents", "handbook").expect(t, 1, "handbook")
	})
}
