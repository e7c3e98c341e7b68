// Package awsconn reaches AWS services for a connection or for the operator's environment:
// it finds their addresses, signs requests, and reads their errors and event streams.
//
// It uses the SDK's signer and framing but none of its service clients, which are large and retry by themselves.
package awsconn

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/headrace-dev/headrace/internal/connection"
)

// ReasonCredentials is the reason of a request that was not sent for want of usable credentials.
const ReasonCredentials = "AWS_CREDENTIALS"

// Service is one AWS API.
type Service struct {
	// Host is the first label of its host name.
	Host string
	// SigningName is its name in a signature's scope.
	SigningName string
	// ID ends the name of its AWS_ENDPOINT_URL_ variable.
	ID string
}

// Bedrock's model calls, and its catalogue.
var (
	BedrockRuntime = Service{Host: "bedrock-runtime", SigningName: "bedrock", ID: "BEDROCK_RUNTIME"}
	Bedrock        = Service{Host: "bedrock", SigningName: "bedrock", ID: "BEDROCK"}
)

// Client is one identity in one region. Goroutines may share it.
type Client struct {
	region string
	// override returns the address set for a service, or "" for AWS's own.
	override func(Service) string
	// apiKey serves Bedrock alone. It, credentials or both are set.
	apiKey      string
	credentials aws.CredentialsProvider
	signer      *v4.Signer
	// used holds the credentials that signed last.
	used atomic.Pointer[aws.Credentials]
}

// New returns the client of an `aws` or `bedrock` connection, whose base_url, if it has one, serves
// every service. It never looks at the environment: a connection without a secret is an error.
func New(conn *connection.Connection) (*Client, error) {
	var address string
	if !conn.DefaultAddress {
		address = conn.BaseURL.String()
	}
	// Only a connection with a base_url may lack a region.
	c := &Client{region: cmp.Or(conn.Region, "us-east-1"), override: func(Service) string { return address }, signer: v4.NewSigner()}
	parts := strings.SplitN(conn.Secret(), ":", 3)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	switch {
	case len(parts) == 1 && parts[0] != "" && !isKeyID(parts[0]):
		c.apiKey = parts[0]
	case len(parts) == 1 || parts[0] == "" || parts[1] == "":
		return nil, errors.New("the secret must be ACCESS_KEY_ID:SECRET_ACCESS_KEY, with :SESSION_TOKEN if there is one, or a Bedrock API key")
	default:
		c.useKeys(parts[0], parts[1], strings.Join(parts[2:], ""))
	}
	return c, nil
}

func isKeyID(text string) bool {
	return len(text) == 20 && (strings.HasPrefix(text, "AKIA") || strings.HasPrefix(text, "ASIA"))
}

func (c *Client) useKeys(id, secret, token string) {
	static := credentials.NewStaticCredentialsProvider(id, secret, token)
	c.credentials = static
	c.used.Store(&static.Value)
}

// Region returns the client's region.
func (c *Client) Region() string { return c.region }

// Address returns where a service is reached, without a slash at the end.
func (c *Client) Address(service Service) string {
	if address := c.override(service); address != "" {
		return strings.TrimRight(address, "/")
	}
	return connection.AWSAddress(service.Host, c.region)
}

// Redact removes the client's secrets from text that will be stored or shown.
func (c *Client) Redact(text string) string {
	if used := c.used.Load(); used != nil {
		text = redact(text, used)
	}
	return connection.Redact(text, c.apiKey)
}

func redact(text string, keys *aws.Credentials) string {
	for _, secret := range []string{keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID} {
		text = connection.Redact(text, secret)
	}
	return text
}

// String names the region, so that printing a client never shows its secrets.
func (c *Client) String() string { return "AWS " + c.region }

// GoString does the same for %#v.
func (c *Client) GoString() string { return c.String() }

// Segment escapes text, such as an ARN, as one segment of a path, the way AWS's SDKs do.
func Segment(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
