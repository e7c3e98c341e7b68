package bedrock

import (
	"fmt"
	"slices"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// What Converse takes in one message.
const (
	mostImages      = 20
	mostDocuments   = 5
	largestImage    = 3.75 * (1 << 20)
	largestDocument = 4.5 * (1 << 20)
	longestFileName = 100
)

type file struct {
	Format string `json:"format"`
	Name   string `json:"name,omitzero"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

func (c *conversation) attach(attachment *modelv1.Attachment, role string) (block, error) {
	mediaType, text, err := provider.Show(attachment, role)
	if mediaType == "" {
		return block{Text: text}, err
	}
	f, name, size := &file{}, fault.Quote(attachment.GetName()), len(attachment.GetData())
	_, f.Format, _ = strings.Cut(mediaType, "/")
	f.Source.Bytes = attachment.GetData()
	switch {
	case mediaType == provider.PDF && size > largestDocument:
		return block{}, c.unsupported("file %s has %d bytes, and Bedrock takes documents of up to 4.5 MB", name, size)
	case mediaType == provider.PDF:
		c.documents++
		f.Name = documentName(attachment.GetName(), c.documents)
		return block{Document: f}, nil
	case !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, f.Format):
		return block{}, c.unsupported("file %s is %s, and Bedrock takes PNG, JPEG, GIF and WebP images", name, mediaType)
	case size > largestImage:
		return block{}, c.unsupported("file %s has %d bytes, and Bedrock takes images of up to 3.75 MB", name, size)
	default:
		return block{Image: f}, nil
	}
}

// documentName returns a name of letters, digits, hyphens and single spaces that no other document in the request has.
func documentName(name string, number int) string {
	words := strings.FieldsFunc(name[:min(len(name), longestFileName)], func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-'
	})
	return strings.Join(append(words, fmt.Sprintf("(%d)", number)), " ")
}

// checkFiles counts each turn's files, and gives documents the text that must come with them.
func (c *conversation) checkFiles() error {
	for i, t := range c.turns {
		images, documents, text := 0, 0, false
		for _, b := range t.Content {
			if text = text || b.Text != ""; b.Image != nil {
				images++
			} else if b.Document != nil {
				documents++
			}
		}
		if images > mostImages || documents > mostDocuments {
			return c.unsupported("a turn has %d images and %d documents, and Bedrock takes %d and %d", images, documents, mostImages, mostDocuments)
		}
		if documents > 0 && !text {
			c.turns[i].Content = append(c.turns[i].Content, block{Text: "See the attached."})
		}
	}
	return nil
}
