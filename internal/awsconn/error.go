package awsconn

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
)

// ErrorTypeHeader is the header in which a reply names its error.
const ErrorTypeHeader = "X-Amzn-Errortype"

// Error is a failure that AWS reported. Its texts hold no credentials.
type Error struct {
	// Status is the HTTP status, or 0 for an exception within a stream.
	Status int
	// Code is such as ThrottlingException. It may be empty.
	Code    string
	Message string
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Message
	}
	return e.Code + ": " + e.Message
}

// Throttled reports whether AWS asks the caller to slow down.
func (e *Error) Throttled() bool {
	switch e.Code {
	case "ThrottlingException", "ThrottledException", "TooManyRequestsException", "SlowDown":
		return true
	default:
		return e.Status == http.StatusTooManyRequests
	}
}

// DecodeError reads an error's body. Kind is the type that its headers give, or "".
func (c *Client) DecodeError(status int, kind string, body []byte) *Error {
	var fields struct {
		Type    string `json:"__type"`
		Code    string `json:"code,case:ignore"`
		Message string `json:"message,case:ignore"`
	}
	_ = json.Unmarshal(body, &fields) // What is not JSON is shown as it is.
	// A type may read NAMESPACE#Code:URL, and in a stream it starts in lower case.
	code, _, _ := strings.Cut(cmp.Or(kind, fields.Type, fields.Code), ":")
	code = c.Redact(code[strings.LastIndex(code, "#")+1:])
	if code != "" {
		code = strings.ToUpper(code[:1]) + code[1:]
	}
	return &Error{Status: status, Code: code, Message: c.Redact(cmp.Or(fields.Message, string(body), http.StatusText(status)))}
}
