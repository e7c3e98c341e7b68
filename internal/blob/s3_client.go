package blob

import (
	"context"
	"net"
	"net/http"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// longestSilence ends a try at a server that is frozen. The SDK makes three.
const longestSilence = 10 * time.Second

// impatientClient fails a request in which no byte moves for longestSilence. The
// SDK's own read timeout does not count bytes that are sent, and would end a slow upload.
func impatientClient() *awshttp.BuildableClient {
	return awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		dial := transport.DialContext
		transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := dial(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return impatientConn{conn}, nil
		}
	})
}

// impatientConn ignores the error of setting a deadline, since the read or write then has the same.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(longestSilence))
	return c.Conn.Write(p)
}
