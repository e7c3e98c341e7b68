package flow

import (
	"regexp"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/split"
)

// usualChunk is the size for which the default overlaps are meant.
const usualChunk = 1000

// mostPolls bounds the steps that one job adds to a run's record.
const mostPolls = 3000

var s3URL = regexp.MustCompile(`(?i)^\s*s3://`)

func (c *compiler) checkLoad(n *Node, load *flowv1.LoadDocument) {
	connected := load.GetConnection() != "" || c.doc.unread(n.kindPath("connection"))
	switch url := load.GetUrl(); {
	case url != "" && load.GetFile() != "":
		c.report(n.kindPath("url"), "file and url cannot stand together; keep one")
	case url == "" && load.GetFile() == "" && connected && len(n.around.arguments) > 0:
		c.report(n.kindPath("connection"), "a url that the model writes must be public, so it takes no connection; declare parameters and use them in url")
	case url == "" || connected:
	case s3URL.MatchString(url):
		c.report(n.kindPath("url"), "an s3:// url needs a connection of the type aws")
	case !absoluteURL.MatchString(url):
		c.report(n.kindPath("url"), "the url %s must start with http:// or https://, be exactly one reference, or be a path under a connection", fault.Quote(url))
	}
}

func (c *compiler) checkListing(n *Node, list *flowv1.ListFiles) {
	if list.GetBucket() == "" && list.GetPrefix() == "" && !c.doc.unread(n.kindPath("bucket")) && !c.doc.unread(n.kindPath("prefix")) {
		c.report(n.kindPath("prefix"), "list_files needs a bucket, or a prefix such as s3://BUCKET/docs/")
	}
}

func (c *compiler) checkParsing(n *Node, parse *flowv1.ParseDocument) {
	if err := connection.CheckRegion(parse.GetRegion()); err != nil && parse.GetRegion() != "" {
		c.report(n.kindPath("region"), "%v", err)
	}
	if url, literal := n.literal("output_url"); literal && !s3URL.MatchString(url) {
		c.report(n.kindPath("output_url"), "output_url is %s, and must be s3://BUCKET/PREFIX", fault.Quote(url))
	}
	switch pause, most := parse.GetPollingInterval().AsDuration(), parse.GetMaxWaitTime().AsDuration(); {
	case c.doc.unread(n.kindPath("polling_interval")) || c.doc.unread(n.kindPath("max_wait_time")):
	case most <= 0:
		c.report(n.kindPath("max_wait_time"), "max_wait_time must be above 0; to go on at once, set wait_for_completion: false")
	case pause <= 0 || most/pause > mostPolls:
		c.report(n.kindPath("polling_interval"), "a polling_interval of %s makes more than %d polls in the max_wait_time of %s; lengthen it", pause, mostPolls, most)
	}
}

func (c *compiler) checkIngest(n *Node, ingest *flowv1.Ingest) {
	if ingest.Text != nil && ingest.GetDocuments() != "" {
		c.report(n.kindPath("documents"), "text and documents cannot stand together; keep one")
	}
	ingest.Overlap = c.overlapOf(n, ingest.GetChunkSize(), ingest.GetOverlap(), n.written.GetIngest().Overlap != nil)
}

// overlapOf checks an overlap that the author wrote, and fits the default one to a small chunk.
func (c *compiler) overlapOf(n *Node, size, overlap int32, written bool) *int32 {
	if !written {
		return new(overlap * min(size, usualChunk) / usualChunk)
	}
	if err := (split.Options{Size: int(size), Overlap: int(overlap)}).Check(); err != nil && size > 0 && overlap >= 0 && !c.doc.unread(n.kindPath("chunk_size")) {
		c.report(n.kindPath("overlap"), "%v", err)
	}
	return &overlap
}

var unfitForName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// RetrieverName returns the name of a retriever as a tool, before a number tells it from another tool of that name.
func RetrieverName(retriever *flowv1.Retriever) string {
	base, _ := SplitRef(retriever.GetKnowledgeBase())
	name := "search_" + unfitForName.ReplaceAllString(base, "_")
	return strings.TrimRight(name[:min(len(name), 56)], "_")
}
