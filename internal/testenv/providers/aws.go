package providers

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// AWSIdentity is who a fake AWS service expects to be called by. Its checks and
// framing are written from AWS's specifications, so that the SDK does not mark its own work.
type AWSIdentity struct {
	KeyID, Secret, Token, Region string
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$`)

// Verify checks a request's Signature Version 4, for any service but S3. Like AWS, it quotes
// the canonical request, session token included, when the signature does not match.
func (id AWSIdentity) Verify(r *http.Request, body []byte, service string) error {
	given := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	stamp := r.Header.Get("X-Amz-Date")
	at, err := time.Parse("20060102T150405Z", stamp)
	switch {
	case given == nil || err != nil:
		return errors.New("the request has no complete signature")
	case given[1] != id.KeyID || r.Header.Get("X-Amz-Security-Token") != id.Token:
		return errors.New("the security token included in the request is invalid")
	case time.Since(at).Abs() > 5*time.Minute:
		return errors.New("signature expired")
	}
	scope := []string{stamp[:8], id.Region, service, "aws4_request"}
	names := strings.Split(given[3], ";")
	if given[2] != strings.Join(scope, "/") || !slices.Contains(names, "host") {
		return fmt.Errorf("the credential should be scoped to %s and sign the host", strings.Join(scope, "/"))
	}
	path, _, _ := strings.Cut(r.RequestURI, "?")
	lines := []string{r.Method, escapePath(path), strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	for _, name := range names {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		lines = append(lines, name+":"+strings.Join(strings.Fields(value), " "))
	}
	canonical := strings.Join(append(lines, "", given[3], fmt.Sprintf("%x", sha256.Sum256(body))), "\n")
	key := []byte("AWS4" + id.Secret)
	for _, text := range append(scope, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, given[2], sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	if hex.EncodeToString(key) != given[4] {
		return fmt.Errorf("the signature does not match; the canonical request should have been %s", canonical)
	}
	return nil
}

var reservedInPath = regexp.MustCompile(`[^A-Za-z0-9._~/-]`)

// escapePath escapes a path as it was sent once more.
func escapePath(path string) string {
	return reservedInPath.ReplaceAllStringFunc(path, func(c string) string { return fmt.Sprintf("%%%02X", c) })
}

// AWSFrame returns one message of a binary event stream. Its class is `event` or `exception`.
func AWSFrame(class, kind string, payload []byte) []byte {
	const stringType, framing = 7, 16
	var headers []byte
	for _, h := range [][2]string{{":" + class + "-type", kind}, {":content-type", "application/json"}, {":message-type", class}} {
		headers = append(append(headers, byte(len(h[0]))), h[0]...)
		headers = append(binary.BigEndian.AppendUint16(append(headers, stringType), uint16(len(h[1]))), h[1]...)
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(framing+len(headers)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, headers...), payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}
