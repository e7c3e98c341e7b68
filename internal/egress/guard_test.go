package egress

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/headrace-dev/headrace/internal/fault"
)

// site is a server on loopback that counts the connections made to it.
type site struct {
	*httptest.Server
	port        string
	connections atomic.Int32
}

func newSite(t *testing.T, handler http.Handler) *site {
	s := &site{Server: httptest.NewUnstartedServer(handler)}
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.Start()
	t.Cleanup(s.Close)
	_, s.port, _ = net.SplitHostPort(s.Listener.Addr().String())
	return s
}

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })

// newGuard returns a guard for which every name resolves to 127.0.0.1.
func newGuard(t *testing.T, allow ...string) *Guard {
	t.Helper()
	g, err := New(allow)
	if err != nil {
		t.Fatal(err)
	}
	g.dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answerWithLoopback(server)
		return client, nil
	}}
	t.Cleanup(g.Transport().CloseIdleConnections)
	return g
}

// answerWithLoopback answers one DNS query, framed as over TCP.
func answerWithLoopback(conn net.Conn) {
	defer conn.Close()
	var size uint16
	_ = binary.Read(conn, binary.BigEndian, &size)
	query := make([]byte, size)
	if _, err := io.ReadFull(conn, query); err != nil || size == 0 {
		return
	}
	const header, typeA = 12, 1
	end := header + strings.IndexByte(string(query[header:]), 0) + 5 // after the name, its type and its class
	reply := query[:end]
	copy(reply[2:], []byte{0x85, 0x80, 0, 1, 0, 0, 0, 0, 0, 0}) // a response to one question
	if binary.BigEndian.Uint16(reply[end-4:]) == typeA {
		reply[7] = 1
		reply = append(reply, 0xc0, header, 0, typeA, 0, 1, 0, 0, 0, 0, 0, 4, 127, 0, 0, 1)
	}
	_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...))
}

func get(transport *http.Transport, url string) (string, error) {
	resp, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestLoopbackIsRefusedBeforeConnecting(t *testing.T) {
	s := newSite(t, hello)
	for _, host := range []string{"127.0.0.1", "[::ffff:127.0.0.1]", "shop.test"} {
		address := host + ":" + s.port
		_, err := get(newGuard(t).Transport(), "http://"+address)
		if fault.Reason(err) != ReasonDenied || !strings.HasSuffix(err.Error(), "--egress-allow "+address) {
			t.Errorf("%s: %v", host, err)
		}
		// The message's advice works.
		if body, err := get(newGuard(t, address).Transport(), "http://"+address); body != "hello" {
			t.Errorf("%s, allowed: %v", host, err)
		}
	}
	if n := s.connections.Load(); n != 3 {
		t.Errorf("the site saw %d connections, of which 3 were allowed", n)
	}
}

func TestTheAllowListAppliesToNames(t *testing.T) {
	s := newSite(t, hello)
	for entry, allowed := range map[string]bool{
		"shop.test": true, "SHOP.test.": true, "127.0.0.1": true, "127.0.0.0/8": true, "127.0.0.1:" + s.port: true,
		"shop.test:1": false, "127.0.0.1:1": false, "test": false, "www.shop.test": false, "10.0.0.0/8": false,
	} {
		body, err := get(newGuard(t, " "+entry).Transport(), "http://shop.test:"+s.port)
		if allowed && body != "hello" || !allowed && fault.Reason(err) != ReasonDenied {
			t.Errorf("with %q: %q, %v", entry, body, err)
		}
	}
}

func TestARedirectIsCheckedToo(t *testing.T) {
	inner := newSite(t, hello)
	outer := newSite(t, http.RedirectHandler(inner.URL, http.StatusFound))
	_, err := get(newGuard(t, "shop.test").Transport(), "http://shop.test:"+outer.port)
	if fault.Reason(err) != ReasonDenied || outer.connections.Load() != 1 || inner.connections.Load() != 0 {
		t.Errorf("got %v after %d connections to the redirect's target", err, inner.connections.Load())
	}
}

func TestOnlyTCPIsDialled(t *testing.T) {
	g := newGuard(t, "127.0.0.1")
	for network, address := range map[string]string{"udp": newSite(t, hello).Listener.Addr().String(), "unix": t.TempDir() + "/socket"} {
		if _, err := g.DialContext(t.Context(), network, address); fault.Reason(err) != ReasonDenied {
			t.Errorf("%s: %v", network, err)
		}
	}
}

func TestOnlyTheTrustedTransportIsUnguarded(t *testing.T) {
	trusted := Trusted()
	defer trusted.CloseIdleConnections()
	if body, err := get(trusted, newSite(t, hello).URL); body != "hello" {
		t.Error(err)
	}
	if newGuard(t).Transport().Proxy != nil {
		t.Error("a proxy would hide the target from the guard")
	}
}

// This test only classifies addresses, and dials none.
func TestWhichAddressesArePermitted(t *testing.T) {
	for _, c := range []struct{ allow, permitted, refused string }{
		{
			"",
			"1.1.1.1 172.32.0.1 100.128.0.1 ::ffff:8.8.8.8 2606:4700::1111 64:ff9b::808:808",
			`0.0.0.0 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 169.254.169.254 192.0.0.8 192.0.2.1
			198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254
			ff02::1 2001:db8::1 2001::1 2002:a00:1:: 64:ff9b::a00:1 64:ff9b:1::1`,
		},
		{"10.1.2.3/16 fd00::/8", "10.1.0.0 10.1.255.255 ::ffff:10.1.0.1 fd12::1", "10.2.0.0 fc00::1"},
		{"[::1] [fd00::1]:8080 10.0.0.1:80 ::ffff:10.0.0.2", "::1 fd00::1 10.0.0.2", "10.0.0.1 127.0.0.1"},
		{"::ffff:10.1.0.0/112 fe80::1%eth0", "10.1.0.1 fe80::1%eth0", "10.2.0.1 fe80::2"},
	} {
		g := newGuard(t, strings.Fields(c.allow)...)
		for want, addresses := range map[bool]string{true: c.permitted, false: c.refused} {
			for address := range strings.FieldsSeq(addresses) {
				if got := g.permits(netip.AddrPortFrom(netip.MustParseAddr(address), 8080)); got != want {
					t.Errorf("allowing %q, %s is permitted: %v", c.allow, address, got)
				}
			}
		}
	}
}

func TestAMistypedEntryIsRefused(t *testing.T) {
	for _, entry := range []string{"", "*", "*.example.com", "http://example.com", "a..b", "10.0.0", "10.0.0.0/33", "host:0", "host:65536", "host:http", ":80"} {
		if _, err := New([]string{"example.com", entry}); err == nil || !strings.Contains(err.Error(), `--egress-allow: "`+entry+`"`) {
			t.Errorf("%q: %v", entry, err)
		}
	}
}
