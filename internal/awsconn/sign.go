package awsconn

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	longestError = 64 << 10
	payloadHash  = "X-Amz-Content-Sha256"
)

// Transport returns a transport that signs requests for a service and passes them to next. It refuses
// any that is not for the service's address, and removes the credentials from the body of an error,
// where AWS may quote them. A request needs GetBody, or its body's hash in X-Amz-Content-Sha256.
func (c *Client) Transport(service Service, next http.RoundTripper) http.RoundTripper {
	return &signing{client: c, service: service, next: next}
}

type signing struct {
	client  *Client
	service Service
	next    http.RoundTripper
}

// RoundTrip implements http.RoundTripper.
func (s *signing) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	keys, err := s.sign(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	reply, err := s.next.RoundTrip(req)
	if err != nil || reply.StatusCode < http.StatusBadRequest {
		return reply, err
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, longestError)) // The status says enough if the body is lost.
	_ = reply.Body.Close()
	clean := s.client.Redact(redact(string(body), &keys))
	reply.Body, reply.ContentLength = io.NopCloser(strings.NewReader(clean)), int64(len(clean))
	reply.Header.Del("Content-Length")
	return reply, nil
}

// sign returns the credentials that it used, which are empty for an API key.
func (s *signing) sign(req *http.Request) (keys aws.Credentials, err error) {
	c := s.client
	if base, err := url.Parse(c.Address(s.service)); err != nil || connection.Origin(base) != connection.Origin(req.URL) {
		return keys, fault.Refused(ReasonCredentials, "the AWS credentials are not for %s", connection.Origin(req.URL))
	}
	if c.apiKey != "" && s.service.SigningName == BedrockRuntime.SigningName {
		req.Header.Set("Authorization", "Bearer "+c.apiKey)
		return keys, nil
	}
	if c.credentials == nil {
		return keys, fault.Refused(ReasonCredentials, "a Bedrock API key does not serve %s; use an access key", s.service.Host)
	}
	if keys, err = c.credentials.Retrieve(req.Context()); err != nil {
		return keys, cmp.Or[error](req.Context().Err(), fault.Refused(ReasonCredentials, "no AWS credentials: %s", c.Redact(err.Error())))
	}
	c.used.Store(&keys)
	hash, err := hashBody(req)
	if err != nil {
		return keys, err
	}
	s3 := s.service.SigningName == "s3"
	if s3 {
		req.Header.Set(payloadHash, hash)
	}
	return keys, c.signer.SignHTTP(req.Context(), keys, req, hash, s.service.SigningName, c.region, time.Now(),
		func(o *v4.SignerOptions) { o.DisableURIPathEscaping = s3 })
}

func hashBody(req *http.Request) (string, error) {
	if given := req.Header.Get(payloadHash); given != "" {
		return given, nil
	}
	hash := sha256.New()
	if req.Body != nil && req.Body != http.NoBody {
		if req.GetBody == nil {
			return "", errors.New("a body that can be read only once cannot be signed")
		}
		body, err := req.GetBody()
		if err != nil {
			return "", err
		}
		defer body.Close()
		if _, err := io.Copy(hash, body); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
