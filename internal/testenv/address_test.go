package testenv

import (
	"net"
	"testing"
)

func TestAFreeAddressIsHandedOutOnceAndCanBeListenedOn(t *testing.T) {
	// Among this many of about 23,000, chance alone would repeat eleven.
	seen := map[string]bool{}
	for range 700 {
		addr := FreeAddr(t)
		if seen[addr] {
			t.Fatalf("%s was handed out twice", addr)
		}
		seen[addr] = true
		listener, err := net.Listen("tcp", addr)
		require(t, err)
		require(t, listener.Close())
	}
}
