package testenv

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// S3Server is a SeaweedFS server that speaks S3 and checks request signatures.
// Clients must use path-style addresses.
type S3Server struct {
	// Endpoint is the API's address, "http://127.0.0.1:PORT".
	Endpoint string
	// Region is the region to sign requests for.
	Region string
	// AccessKey and SecretKey are the only credentials that the server accepts.
	AccessKey, SecretKey string
	// Bucket is the name of a bucket that starts empty.
	Bucket string

	ports   []string
	process process
}

// S3 starts an S3 server that lasts until the test ends.
func S3(t testing.TB) *S3Server {
	t.Helper()
	server, err := StartS3(t.Context(), t.TempDir())
	require(t, err)
	t.Cleanup(server.Stop)
	return server
}

// StartS3 starts an S3 server with its data and log in dir, and returns when
// its bucket can store objects, which takes about 16 seconds.
func StartS3(ctx context.Context, dir string) (*S3Server, error) {
	program, err := FindProgram("weed")
	if err != nil {
		return nil, err
	}
	listeners := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports, err := freePorts(ctx, len(listeners))
	if err != nil {
		return nil, err
	}
	if dir, err = makeDir(dir); err != nil {
		return nil, err
	}
	s := &S3Server{
		Endpoint:  "http://" + net.JoinHostPort(loopback, ports[0]),
		Region:    "us-east-1",
		AccessKey: rand.Text(),
		SecretKey: rand.Text(),
		Bucket:    "headrace",
		ports:     ports,
	}
	identities := fmt.Appendf(nil, `{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}],
		"actions": ["Admin", "Read", "Write", "List", "Tagging"]}]}`, s.AccessKey, s.SecretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), identities, 0o600); err != nil {
		return nil, err
	}
	args := []string{
		"-logtostderr", "server", "-dir=" + dir,
		"-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false",
		"-master.peers=none", // A lone master skips the wait for an election.
		"-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=100MiB", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.ip.bind=" + loopback, "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	for i, listener := range listeners {
		args = append(args, "-"+listener+"="+ports[i])
	}
	// By default a new bucket gets seven volumes, and writes wait for them.
	env := []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	s.process = process{program: program, args: args, env: env, dir: dir, quit: syscall.SIGKILL, ready: s.prepareBucket}
	if err := s.process.start(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Stop kills the server. It may be called more than once.
func (s *S3Server) Stop() {
	s.process.stop()
	// SeaweedFS puts a socket for each gRPC port in /tmp, and no flag moves them.
	for _, port := range s.ports {
		sockets, _ := filepath.Glob("/tmp/seaweedfs-*-grpc-" + port + ".sock")
		for _, socket := range sockets {
			_ = os.Remove(socket)
		}
	}
}

// prepareBucket makes the bucket and stores an object for a moment, since the
// API answers before the storage behind it is ready.
func (s *S3Server) prepareBucket(ctx context.Context) error {
	if s.call(ctx, http.MethodHead, s.Bucket, "") != nil {
		if err := s.call(ctx, http.MethodPut, s.Bucket, ""); err != nil {
			return err
		}
	}
	// Once it has a volume, the master stalls writes until it has been up for
	// 15 seconds. The first write makes the volume and the second bears that wait.
	for range 2 {
		if err := s.call(ctx, http.MethodPut, s.Bucket+"/ready", "ready"); err != nil {
			return err
		}
	}
	return s.call(ctx, http.MethodDelete, s.Bucket+"/ready", "")
}

// call sends a request signed with AWS Signature Version 4. path must need no escaping.
func (s *S3Server) call(ctx context.Context, method, path, body string) error {
	req, err := http.NewRequestWithContext(ctx, method, s.Endpoint+"/"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	const algorithm, headers = "AWS4-HMAC-SHA256", "host;x-amz-content-sha256;x-amz-date"
	now, bodyHash := time.Now().UTC().Format("20060102T150405Z"), hexHash(body)
	scope := now[:8] + "/" + s.Region + "/s3/aws4_request"
	canonical := fmt.Sprintf("%s\n/%s\n\nhost:%s\nx-amz-content-sha256:%s\nx-amz-date:%s\n\n%s\n%s",
		method, path, req.Host, bodyHash, now, headers, bodyHash)

	// The signature ends a chain of HMACs: over each part of the scope, then over the request.
	signature := []byte("AWS4" + s.SecretKey)
	for _, link := range append(strings.Split(scope, "/"), algorithm+"\n"+now+"\n"+scope+"\n"+hexHash(canonical)) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(link))
		signature = mac.Sum(nil)
	}
	req.Header.Set("X-Amz-Date", now)
	req.Header.Set("X-Amz-Content-Sha256", bodyHash)
	req.Header.Set("Authorization", fmt.Sprintf("%s Credential=%s/%s, SignedHeaders=%s, Signature=%x", algorithm, s.AccessKey, scope, headers, signature))
	return expectSuccess(req)
}

func hexHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
