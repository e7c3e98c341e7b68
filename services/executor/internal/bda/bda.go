// Package bda starts and follows jobs of Amazon Bedrock Data Automation, and reads their results from S3.
package bda

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
)

const longestReply = 1 << 20

var (
	runtime = awsconn.Service{Host: "bedrock-data-automation-runtime", SigningName: "bedrock", ID: "BEDROCK_DATA_AUTOMATION_RUNTIME"}
	sts     = awsconn.Service{Host: "sts", SigningName: "sts", ID: "STS"}

	s3Address = regexp.MustCompile(`^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/|$)`)
	forbidden = regexp.MustCompile("[\\x00-\\x1f\\x7f{}^%`\\[\\]\"<>~#|]")
)

// Client calls the service as one identity, in one region.
type Client struct {
	AWS       *awsconn.Client
	Transport http.RoundTripper
}

// URI turns an s3:// address, percent-encoded or not, into the form that the service takes.
func URI(address string) (string, error) {
	uri := strings.TrimSpace(address)
	if decoded, err := url.PathUnescape(uri); err == nil {
		uri = decoded
	}
	if !s3Address.MatchString(uri) {
		return "", fmt.Errorf("%s is not s3://BUCKET/KEY; Data Automation reads only what is in S3, where s3_upload can put it", fault.Quote(address))
	}
	if found := forbidden.FindString(uri); found != "" {
		return "", fmt.Errorf("%s holds %q, which Data Automation does not take in a key", fault.Quote(uri), found)
	}
	return uri, nil
}

// Split returns the bucket and key of a URI.
func Split(uri string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(uri, "s3://"), "/")
	return bucket, key
}

// Profile returns the ARN of the account's profile for the client's region.
func (c Client) Profile(ctx context.Context) (string, error) {
	body, err := c.AWS.Send(ctx, c.Transport, awsconn.Request{Service: sts, Method: http.MethodGet, Path: "/?Action=GetCallerIdentity&Version=2011-06-15"})
	if err != nil {
		return "", err
	}
	defer body.Close()
	var caller struct {
		Account string `xml:"GetCallerIdentityResult>Account"`
	}
	if err := xml.NewDecoder(egress.Capped(body, longestReply)).Decode(&caller); err != nil || caller.Account == "" {
		return "", errors.New("the reply of STS names no account; set profile_arn")
	}
	_, geography := c.place()
	return c.arn(caller.Account, "data-automation-profile/"+geography+".data-automation-v1"), nil
}

func (c Client) place() (partition, geography string) {
	switch area, rest, _ := strings.Cut(c.AWS.Region(), "-"); {
	case strings.HasPrefix(rest, "gov-"):
		return "aws-us-gov", "us-gov"
	case area == "ap":
		return "aws", "apac"
	default:
		return "aws", area
	}
}

func (c Client) arn(account, resource string) string {
	partition, _ := c.place()
	return strings.Join([]string{"arn", partition, "bedrock", c.AWS.Region(), account, resource}, ":")
}

// Job is one file to read.
type Job struct {
	// Key makes a repeated start give the same job.
	Key           string
	Input, Output string
	// Project is AWS's public default if empty.
	Project, Profile string
}

// Start returns the ARN of the job.
func (c Client) Start(ctx context.Context, job Job) (string, error) {
	var reply struct {
		ARN string `json:"invocationArn"`
	}
	err := c.call(ctx, "InvokeDataAutomationAsync", map[string]any{
		"clientToken":                 fmt.Sprintf("%x", sha256.Sum256([]byte(job.Key))),
		"inputConfiguration":          map[string]string{"s3Uri": job.Input},
		"outputConfiguration":         map[string]string{"s3Uri": job.Output},
		"dataAutomationProfileArn":    job.Profile,
		"dataAutomationConfiguration": map[string]string{"dataAutomationProjectArn": cmp.Or(job.Project, c.arn("aws", "data-automation-project/public-default"))},
	}, &reply)
	if err == nil && reply.ARN == "" {
		err = errors.New("the reply names no job")
	}
	return reply.ARN, err
}

// Poll returns the URI of a finished job's metadata, "" while the job runs, and an error if it has failed.
func (c Client) Poll(ctx context.Context, arn string) (string, error) {
	var reply struct {
		Status  string `json:"status"`
		Message string `json:"errorMessage"`
		Output  struct {
			URI string `json:"s3Uri"`
		} `json:"outputConfiguration"`
	}
	err := c.call(ctx, "GetDataAutomationStatus", map[string]string{"invocationArn": arn}, &reply)
	refusal, refused := errors.AsType[*awsconn.Error](err)
	switch {
	case refused && (refusal.Throttled() || refusal.Status >= http.StatusInternalServerError):
		return "", nil // That says nothing about the job.
	case err != nil || reply.Status == "Created" || reply.Status == "InProgress":
		return "", err
	case reply.Status == "Success" && reply.Output.URI != "":
		return reply.Output.URI, nil
	default:
		return "", fmt.Errorf("the job ended with %s: %s", fault.Quote(reply.Status), cmp.Or(reply.Message, "it gave no result"))
	}
}

func (c Client) call(ctx context.Context, operation string, body, reply any) error {
	return c.AWS.Do(ctx, c.Transport, awsconn.Request{Service: runtime, Target: "AmazonBedrockKeystoneRuntimeService." + operation, Body: body}, longestReply, reply)
}
