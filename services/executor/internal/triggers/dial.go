package triggers

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/value"
)

const (
	connectTimeout = 10 * time.Second
	// largestMessage is the most that NATS advises for max_payload.
	largestMessage = 8 << 20
	longestLine    = 32 << 10
)

// connect joins the NATS server of a connection, once: the caller starts anew when that ends.
func connect(ctx context.Context, c *connection.Connection, dial func(context.Context, string, string) (net.Conn, error)) (*nats.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	raw, err := dial(ctx, "tcp", c.HostPort())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	greeted, err := greet(ctx, raw, c.BaseURL)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	options := []nats.Option{
		nats.Name("headrace"), nats.SetCustomDialer(greeted), nats.SkipHostLookup(), nats.NoReconnect(), nats.IgnoreDiscoveredServers(),
		nats.Timeout(connectTimeout), nats.PingInterval(10 * time.Second), nats.FlusherTimeout(connectTimeout),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	switch user, secret := c.BaseURL.User.Username(), c.Secret(); {
	case strings.Contains(secret, "NATS USER JWT"):
		options = append(options, nats.UserCredentialBytes([]byte(secret+"\n")))
	case user != "":
		options = append(options, nats.UserInfo(user, secret))
	case secret != "":
		options = append(options, nats.Token(secret))
	}
	conn, err := nats.Connect("nats://"+c.HostPort(), options...)
	if err != nil {
		_ = raw.Close() // The client may have closed it.
	}
	return conn, err
}

// greet reads the server's first line, and begins TLS if either side wants it.
func greet(ctx context.Context, conn net.Conn, address *url.URL) (*framed, error) {
	f := &framed{Conn: conn, from: bufio.NewReaderSize(conn, longestLine)}
	line, err := f.from.ReadSlice('\n')
	text, isInfo := bytes.CutPrefix(line, []byte("INFO "))
	info, unreadable := value.Limits{Nesting: 10}.Parse(text)
	if err != nil || !isInfo || unreadable != nil {
		return nil, errors.New("what answers at the connection's base_url is not a NATS server")
	}
	if f.line = bytes.Clone(line); address.Scheme == "tls" || value.Field(info, "tls_required") == true {
		secured := tls.Client(conn, &tls.Config{ServerName: address.Hostname(), MinVersion: tls.VersionTLS12})
		f.Conn, f.from = secured, bufio.NewReaderSize(secured, longestLine)
		err = secured.HandshakeContext(ctx)
	}
	return f, err
}

// framed passes on what a server says, and ends at a message that is too large. The client would reserve
// whatever size is announced, which would let one workspace's server take the executor down.
type framed struct {
	net.Conn
	from *bufio.Reader
	// line is what is left of the present line, and payload how many bytes follow it.
	line    []byte
	payload int
}

// Dial implements nats.CustomDialer. Whatever the client asks for, the secret goes to the connection's own server.
func (f *framed) Dial(string, string) (net.Conn, error) { return f, nil }

// SkipTLSHandshake tells the client that greet has seen to it.
func (f *framed) SkipTLSHandshake() bool { return true }

func (f *framed) Read(into []byte) (n int, err error) {
	if len(f.line) == 0 && f.payload > 0 {
		n, err = f.from.Read(into[:min(len(into), f.payload)])
		f.payload -= n
		return n, err
	}
	if len(f.line) == 0 {
		line, err := f.from.ReadSlice('\n')
		if err == nil {
			f.payload, err = payloadSize(line)
		}
		if err != nil {
			return 0, err
		}
		f.line = line
	}
	n = copy(into, f.line)
	f.line = f.line[n:]
	return n, nil
}

// payloadSize returns how many bytes follow a line of the protocol. Only MSG and HMSG start with their letters.
func payloadSize(line []byte) (int, error) {
	if !bytes.ContainsAny(line[:1], "MmHh") {
		return 0, nil
	}
	fields := bytes.Fields(line)
	size, err := strconv.ParseUint(string(fields[len(fields)-1]), 10, 31)
	if err != nil || size > largestMessage || bytes.IndexByte(line, '\r') != len(line)-2 {
		return 0, fmt.Errorf("the server sent a message that is malformed, or larger than %d bytes", largestMessage)
	}
	return int(size) + len("\r\n"), nil
}
