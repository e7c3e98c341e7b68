// Command proxy is a bare reverse proxy: the floor for a gateway on net/http, in Headrace's benchmarks.
// It is a module of its own, so build it with GOWORK=off.
package main

import (
	"flag"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
)

// buffers spares each call the 32 KiB that ReverseProxy would allocate.
type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 32<<10)
}

func main() {
	addr := flag.String("addr", "127.0.0.1:0", "where to listen")
	mockURL := flag.String("mock-url", "", "where calls go")
	flag.Parse()
	target, err := url.Parse(*mockURL)
	if err != nil || target.Host == "" {
		log.Fatal("-mock-url must be an address")
	}
	log.Fatal(http.ListenAndServe(*addr, &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: 256},
		BufferPool: &buffers{},
	}))
}
