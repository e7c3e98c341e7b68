package awsconn_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

var identity = providers.AWSIdentity{KeyID: "AKIAEXAMPLEEXAMPLE00", Secret: "very/secret+key", Token: "session/token==", Region: "eu-west-1"}

// serve returns the address of a service that echoes what is signed by id.
func serve(t *testing.T, id providers.AWSIdentity) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := id.Verify(r, body, "bedrock"); err != nil {
			w.Header().Set("X-Amzn-ErrorType", "InvalidSignatureException:http://example.com/")
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"Message":%q}`, err)
			return
		}
		fmt.Fprintf(w, `{"uri":%q,"body":%q,"type":%q}`, r.RequestURI, body, r.Header.Get("Content-Type"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func open(address, region, secret string) (*awsconn.Client, error) {
	conn, err := connection.New("aws", &flowv1.Connection{Type: "aws", BaseUrl: address, Region: region}, secret)
	if err != nil {
		return nil, err
	}
	return awsconn.New(conn)
}

func mustOpen(t *testing.T, address, secret string) *awsconn.Client {
	t.Helper()
	client, err := open(address, identity.Region, secret)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func ping(t *testing.T, client *awsconn.Client) error {
	return client.Do(t.Context(), http.DefaultTransport, awsconn.Request{Service: awsconn.BedrockRuntime}, 1<<20, nil)
}

func TestRequestsAreSigned(t *testing.T) {
	client := mustOpen(t, serve(t, identity)+"/", identity.KeyID+": "+identity.Secret+":"+identity.Token+"\n")
	var got map[string]string
	err := client.Do(t.Context(), http.DefaultTransport, awsconn.Request{
		Service: awsconn.BedrockRuntime, Path: "/model/" + awsconn.Segment("arn:aws:x/y z") + "/invoke?a=b%20c", Target: "Service.Call", Body: []int{1},
	}, 1<<20, &got)
	if err != nil || got["uri"] != "/model/arn%3Aaws%3Ax%2Fy%20z/invoke?a=b%20c" || got["body"] != "[1]" || got["type"] != "application/x-amz-json-1.1" {
		t.Fatal(got, err)
	}
}

func TestAnErrorLosesTheCredentials(t *testing.T) {
	err := ping(t, mustOpen(t, serve(t, identity), identity.KeyID+":mistyped:"+identity.Token))
	failed, ok := errors.AsType[*awsconn.Error](err)
	if !ok || failed.Status != http.StatusForbidden || failed.Code != "InvalidSignatureException" || !strings.Contains(failed.Message, "x-amz-security-token:[redacted]") {
		t.Fatal(err)
	}
}

func TestAConnectionNeverBorrowsTheEnvironment(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", identity.KeyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", identity.Secret)
	t.Setenv("AWS_ENDPOINT_URL", serve(t, identity))
	for _, secret := range []string{"", identity.KeyID, identity.KeyID + ":", ":secret"} {
		if _, err := open("", "us-east-1", secret); err == nil {
			t.Errorf("the secret %q was accepted", secret)
		}
	}
	if got := mustOpen(t, "", "id:secret").Address(awsconn.Bedrock); got != "https://bedrock.eu-west-1.amazonaws.com" {
		t.Error(got)
	}
}

func TestARegionIsNotAHost(t *testing.T) {
	for _, region := range []string{"", "example.com/", "us-east-1.example.com#", "US East"} {
		if _, err := open("", region, "id:secret"); err == nil || !strings.Contains(err.Error(), "region") {
			t.Errorf("%q: %v", region, err)
		}
	}
}

func TestCredentialsStayWithTheirService(t *testing.T) {
	client := mustOpen(t, serve(t, identity), "api-key")
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, serve(t, identity), nil)
	_, elsewhere := client.Transport(awsconn.Bedrock, http.DefaultTransport).RoundTrip(req) //nolint:bodyclose // It must fail.
	other := client.Do(t.Context(), http.DefaultTransport, awsconn.Request{Service: awsconn.Service{Host: "s3", SigningName: "s3"}}, 1, nil)
	if fault.Reason(elsewhere) != awsconn.ReasonCredentials || fault.Reason(other) != awsconn.ReasonCredentials {
		t.Fatal(elsewhere, other)
	}
}

func TestEvents(t *testing.T) {
	client := mustOpen(t, "", "api-key")
	read := func(stream []byte, limit int) (string, error) {
		kind, payload, err := client.Events(bufio.NewReader(bytes.NewReader(stream)), limit).Next()
		return kind + string(payload), err
	}
	frame := providers.AWSFrame("event", "hello", []byte("{}"))
	if got, err := read(frame, len(frame)); got != "hello{}" || err != nil {
		t.Error(got, err)
	}
	if _, err := read(frame, len(frame)-1); !errors.Is(err, awsconn.ErrEventTooLarge) {
		t.Error(err)
	}
	for i := range frame {
		if _, err := read(frame[:i], 1000); !errors.Is(err, map[bool]error{true: io.EOF, false: io.ErrUnexpectedEOF}[i == 0]) {
			t.Errorf("cut at %d: %v", i, err)
		}
		damaged := bytes.Clone(frame)
		damaged[i] ^= 1
		if _, err := read(damaged, 1000); err == nil {
			t.Errorf("damage at %d went unseen", i)
		}
	}
	_, err := read(providers.AWSFrame("exception", "throttlingException", []byte(`{"message":"slow, api-key"}`)), 1000)
	if failed, ok := errors.AsType[*awsconn.Error](err); !ok || !failed.Throttled() || failed.Message != "slow, [redacted]" {
		t.Error(err)
	}
}
