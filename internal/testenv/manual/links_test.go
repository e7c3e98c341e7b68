package manual

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv"
)

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
)

// anchors returns the ids that GitHub gives a page's headings.
func anchors(page Page) map[string]bool {
	ids := map[string]bool{"": true}
	for _, match := range heading.FindAllStringSubmatch(page.Prose, -1) {
		plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		id := plain
		for n := 1; ids[id]; n++ {
			id = fmt.Sprintf("%s-%d", plain, n)
		}
		ids[id] = true
	}
	return ids
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages, ids, inReadme := Pages(t), map[string]map[string]bool{}, map[string]bool{}
	for _, page := range pages {
		ids[page.Path] = anchors(page)
	}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(page.Prose, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page.Path
			if file != "" {
				target = path.Join(path.Dir(page.Path), file)
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil || anchor != "" && !ids[target][anchor] {
				t.Errorf("%s: the link to %s leads nowhere", page.Path, match[1])
			}
			inReadme[target] = inReadme[target] || page.Path == "README.md"
		}
	}
	for _, page := range pages {
		if path.Dir(page.Path) == "docs" && !inReadme[page.Path] {
			t.Errorf("the README does not list %s", page.Path)
		}
	}
}
