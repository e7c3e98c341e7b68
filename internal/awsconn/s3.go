package awsconn

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
)

// S3 is reached by path-style addresses, which other servers that speak it understand too.
var S3 = Service{Host: "s3", SigningName: "s3", ID: "S3"}

// longestListing is far above what a page of 1,000 keys takes.
const longestListing = 16 << 20

const longestKey = 1024

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{1,254}$`)

// Object is one entry of a bucket's listing.
type Object struct {
	Key          string
	Size         int64
	LastModified string
}

// Objects lists the objects whose keys start with prefix, asking for one page after another. An error ends the list.
func (c *Client) Objects(ctx context.Context, transport http.RoundTripper, bucket, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for query := (url.Values{"list-type": {"2"}, "prefix": {prefix}}); ; {
			page, err := c.listPage(ctx, transport, bucket, query)
			if err != nil {
				yield(Object{}, err)
				return
			}
			for _, object := range page.Contents {
				if !yield(object, nil) {
					return
				}
			}
			if !page.IsTruncated {
				return
			}
			query.Set("continuation-token", page.NextContinuationToken)
		}
	}
}

type listing struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	Contents              []Object
	IsTruncated           bool
	NextContinuationToken string
}

func (c *Client) listPage(ctx context.Context, transport http.RoundTripper, bucket string, query url.Values) (page listing, err error) {
	reply, err := c.callS3(ctx, transport, bucket, "?"+query.Encode(), nil)
	if err != nil {
		return page, err
	}
	defer reply.Body.Close()
	if err := xml.NewDecoder(egress.Capped(reply.Body, longestListing)).Decode(&page); err != nil {
		return page, fmt.Errorf("the reply is not a bucket's listing: %w", err)
	}
	if next := page.NextContinuationToken; page.IsTruncated && (next == "" || next == query.Get("continuation-token")) {
		return page, errors.New("the listing is cut short and names no next page")
	}
	return page, nil
}

// GetObject returns the reply that holds an object. The caller closes its body.
func (c *Client) GetObject(ctx context.Context, transport http.RoundTripper, bucket, key string) (*http.Response, error) {
	if key == "" {
		return nil, errors.New("the address names a bucket but no key")
	}
	return c.callS3(ctx, transport, bucket, keyPath(key), nil)
}

// Content is what an object is to hold.
type Content struct {
	MediaType string
	Size      int64
	// Open is called once for the signature, and again for the sending.
	Open func() (io.ReadCloser, error)
}

// CheckKey refuses a key that S3 would, or that a server or proxy could resolve to another.
func CheckKey(key string) error {
	for segment := range strings.SplitSeq(key, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return fmt.Errorf("the key %s has \".\", \"..\" or nothing as one of its parts", fault.Quote(key))
		}
	}
	if len(key) > longestKey || strings.ContainsFunc(key, unicode.IsControl) {
		return fmt.Errorf("the key %s has a control character, or more than %d bytes", fault.Quote(key), longestKey)
	}
	return nil
}

// PutObject writes an object in one request. Its key must have passed CheckKey.
func (c *Client) PutObject(ctx context.Context, transport http.RoundTripper, bucket, key string, content Content) error {
	reply, err := c.callS3(ctx, transport, bucket, keyPath(key), &content)
	if err != nil {
		return err
	}
	return reply.Body.Close()
}

func keyPath(key string) string { return "/" + strings.ReplaceAll(Segment(key), "%2F", "/") }

// callS3 makes a PUT if there is content, and a GET otherwise.
func (c *Client) callS3(ctx context.Context, transport http.RoundTripper, bucket, rest string, content *Content) (*http.Response, error) {
	if !bucketName.MatchString(bucket) {
		return nil, fmt.Errorf("%s is not the name of a bucket", fault.Quote(bucket))
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Address(S3)+"/"+bucket+rest, nil)
	if err != nil {
		return nil, errors.New("the address of s3 is not usable")
	}
	if content != nil {
		req.Method = http.MethodPut
		req.Header.Set("Content-Type", content.MediaType)
	}
	if content != nil && content.Size > 0 { // An empty body would be sent in chunks, which S3 refuses.
		req.ContentLength, req.GetBody = content.Size, content.Open
		if req.Body, err = content.Open(); err != nil {
			return nil, err
		}
	}
	reply, err := c.Transport(S3, transport).RoundTrip(req)
	if err != nil || reply.StatusCode == http.StatusOK {
		return reply, err
	}
	defer reply.Body.Close()
	var said struct{ Code, Message string }
	_ = xml.NewDecoder(io.LimitReader(reply.Body, longestError)).Decode(&said) // The status says enough without it.
	return nil, c.DecodeError(reply.StatusCode, said.Code, []byte(said.Message))
}
