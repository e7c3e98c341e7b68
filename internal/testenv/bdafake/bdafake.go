// Package bdafake is a strict fake of Bedrock Data Automation and of STS's GetCallerIdentity, at one address with a real S3 server.
//
// It does no recognition. To it, a PDF is "%PDF" followed by the pages' texts with form feeds between them,
// and a PNG is its signature followed by its summary.
package bdafake

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// Account is the id of the only account.
const Account = "123456789012"

var (
	token = regexp.MustCompile(`^[a-zA-Z0-9](-*[a-zA-Z0-9]){0,256}$`)
	s3URI = regexp.MustCompile("^s3://[a-z0-9][.a-z0-9-]{1,61}[a-z0-9](/[^\\x00-\\x1f\\x7f{^}%`\\]\">\\[~<#|]*)?$")
)

// Server is the fake. A job is Created at its first poll, throttled at its second, InProgress at its third, and then ends.
type Server struct {
	// URL and Secret are for a connection of the type aws.
	URL, Secret string
	// Held keeps every job InProgress.
	Held atomic.Bool
	// Polls and Starts count the requests for each operation, and Identities those to STS.
	Polls, Starts, Identities atomic.Int32

	identity providers.AWSIdentity
	s3       *awsconn.Client
	mu       sync.Mutex
	jobs     map[string]*job
	tokens   map[string]string
}

type location struct {
	URI string `json:"s3Uri"`
}

type request struct {
	Token         string   `json:"clientToken"`
	Input         location `json:"inputConfiguration"`
	Output        location `json:"outputConfiguration"`
	Profile       string   `json:"dataAutomationProfileArn"`
	Configuration struct {
		Project string `json:"dataAutomationProjectArn"`
	} `json:"dataAutomationConfiguration"`
}

// New starts the fake for a region of the US, until the test ends.
func New(t testing.TB, s3 *testenv.S3Server, region string) *Server {
	t.Helper()
	s := &Server{
		Secret: s3.AccessKey + ":" + s3.SecretKey, jobs: map[string]*job{}, tokens: map[string]string{},
		identity: providers.AWSIdentity{KeyID: s3.AccessKey, Secret: s3.SecretKey, Region: region},
	}
	via, err := connection.New("s3", &flowv1.Connection{Type: "aws", BaseUrl: s3.Endpoint}, s.Secret)
	if err == nil {
		s.s3, err = awsconn.New(via)
	}
	if err != nil {
		t.Fatal(err)
	}
	storage := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: via.BaseURL.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/":
			storage.ServeHTTP(w, r)
		case r.URL.Query().Has("Action"):
			s.identify(w, r)
		default:
			status, reply := s.answer(r)
			w.Header().Set("Content-Type", "application/x-amz-json-1.1")
			w.WriteHeader(status)
			_ = json.MarshalWrite(w, reply)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *Server) identify(w http.ResponseWriter, r *http.Request) {
	s.Identities.Add(1)
	if s.identity.Verify(r, nil, "sts") != nil || r.URL.Query().Encode() != "Action=GetCallerIdentity&Version=2011-06-15" {
		http.Error(w, "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code></Error></ErrorResponse>", http.StatusForbidden)
		return
	}
	fmt.Fprintf(w, `<GetCallerIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><GetCallerIdentityResult><Account>%s</Account></GetCallerIdentityResult></GetCallerIdentityResponse>`, Account)
}

func refuse(status int, code string, message any) (int, any) {
	return status, map[string]string{"__type": code, "message": fmt.Sprint(message)}
}

func (s *Server) answer(r *http.Request) (int, any) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	if err := s.identity.Verify(r, body, "bedrock"); err != nil {
		return refuse(http.StatusForbidden, "InvalidSignatureException", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	const prefix = "POST application/x-amz-json-1.1 AmazonBedrockKeystoneRuntimeService."
	switch r.Method + " " + r.Header.Get("Content-Type") + " " + r.Header.Get("X-Amz-Target") {
	case prefix + "InvokeDataAutomationAsync":
		return s.start(body)
	case prefix + "GetDataAutomationStatus":
		return s.poll(r.Context(), body)
	default:
		return refuse(http.StatusBadRequest, "UnknownOperationException", "no such operation")
	}
}

func (s *Server) start(body []byte) (int, any) {
	s.Starts.Add(1)
	var req request
	base := "arn:aws:bedrock:" + s.identity.Region + ":"
	switch err := json.Unmarshal(body, &req, json.RejectUnknownMembers(true)); {
	case err != nil:
		return refuse(http.StatusBadRequest, "SerializationException", err)
	case len(req.Token) < 33 || !token.MatchString(req.Token) || !s3URI.MatchString(req.Input.URI) || !s3URI.MatchString(req.Output.URI):
		return refuse(http.StatusBadRequest, "ValidationException", "clientToken or an s3Uri does not fit its pattern")
	case req.Profile != base+Account+":data-automation-profile/us.data-automation-v1":
		return refuse(http.StatusBadRequest, "ValidationException", "the profile is not this account's in this region")
	case req.Configuration.Project != base+"aws:data-automation-project/public-default":
		return refuse(http.StatusNotFound, "ResourceNotFoundException", "no such project")
	}
	if s.tokens[req.Token] == "" {
		id := strings.ToLower(rand.Text())
		arn := base + Account + ":data-automation-invocation/" + id
		s.tokens[req.Token], s.jobs[arn] = arn, &job{input: req.Input.URI, folder: req.Output.URI + "/" + id}
	}
	return http.StatusOK, map[string]string{"invocationArn": s.tokens[req.Token]}
}

func (s *Server) poll(ctx context.Context, body []byte) (int, any) {
	defer s.Polls.Add(1)
	var req struct {
		ARN string `json:"invocationArn"`
	}
	if err := json.Unmarshal(body, &req, json.RejectUnknownMembers(true)); err != nil || s.jobs[req.ARN] == nil {
		return refuse(http.StatusNotFound, "ResourceNotFoundException", "no such invocation")
	}
	j := s.jobs[req.ARN]
	switch j.polls++; {
	case j.polls == 1:
		return http.StatusOK, map[string]string{"status": "Created"}
	case j.polls == 2:
		return refuse(http.StatusTooManyRequests, "ThrottlingException", "slow down")
	case j.polls == 3 || s.Held.Load():
		return http.StatusOK, map[string]string{"status": "InProgress"}
	}
	if err := s.finish(ctx, j); err != nil {
		return http.StatusOK, map[string]string{"status": "ClientError", "errorType": "ClientError", "errorMessage": err.Error()}
	}
	return http.StatusOK, map[string]any{"status": "Success", "outputConfiguration": location{j.folder + "/job_metadata.json"}}
}
