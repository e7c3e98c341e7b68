package oidc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
)

const (
	// keysAge is how long a key that the issuer has withdrawn may go on working.
	keysAge = 5 * time.Minute
	// fetchPause is the least time between two fetches, however many tokens name unknown keys.
	fetchPause   = time.Second
	fetchTimeout = 5 * time.Second
	largestReply = 1 << 20
)

var errSignature = errors.New("no key of the issuer made it")

// issuer holds an issuer's signing keys. go-oidc's own key set keeps a withdrawn key
// until it meets an unknown one, and fetches for every token that fails.
type issuer struct {
	url    string
	client *http.Client
	log    *slog.Logger

	known    atomic.Pointer[keySet]
	fetching singleflight.Group
}

// keySet is the outcome of the last fetch. If that failed, it has the keys from before.
type keySet struct {
	keys  []jose.JSONWebKey
	tried time.Time
	err   error
}

// verify returns the payload, errSignature, or why the issuer's keys cannot be had.
func (i *issuer) verify(ctx context.Context, token *jose.JSONWebSignature) ([]byte, error) {
	set := i.known.Load()
	payload, signed := set.verify(token)
	age := time.Since(set.tried)
	if signed && set.err == nil && age < keysAge {
		return payload, nil
	}
	if signed && set.err != nil {
		// Nobody waits for an issuer that is known to be down.
		if age >= fetchTimeout {
			i.refresh(ctx)
		}
		return payload, nil
	}
	select {
	case <-i.refresh(ctx):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	set = i.known.Load()
	if payload, signed = set.verify(token); signed {
		return payload, nil
	}
	if set.err != nil {
		return nil, set.err
	}
	return nil, errSignature
}

func (s *keySet) verify(token *jose.JSONWebSignature) ([]byte, bool) {
	header := token.Signatures[0].Header
	for _, key := range s.keys {
		if header.KeyID != "" && key.KeyID != header.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if payload, err := token.Verify(key); err == nil {
			return payload, true
		}
	}
	return nil, false
}

// refresh waits its turn and does not refuse, so that the first token of a new key never fails.
func (i *issuer) refresh(ctx context.Context) <-chan singleflight.Result {
	return i.fetching.DoChan("", func() (any, error) {
		before := i.known.Load()
		<-time.After(time.Until(before.tried.Add(fetchPause)))
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
		defer cancel()
		keys, err := i.fetch(ctx)
		if err != nil {
			if keys = before.keys; before.err == nil {
				i.log.WarnContext(ctx, "the keys of --oidc-issuer cannot be fetched; any earlier ones stay in use", "error", err)
			}
		}
		i.known.Store(&keySet{keys: keys, tried: time.Now(), err: err})
		return struct{}{}, nil
	})
}

func (i *issuer) fetch(ctx context.Context) (keys []jose.JSONWebKey, _ error) {
	provider, err := gooidc.NewProvider(gooidc.ClientContext(ctx, i.client), i.url)
	if err != nil {
		return nil, err
	}
	var discovery gooidc.ProviderConfig
	if err := provider.Claims(&discovery); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, discovery.JWKSURL, http.NoBody)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Cache-Control", "no-cache")
	resp, err := i.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if err := json.NewDecoder(resp.Body).Decode(&set); err != nil || resp.StatusCode != http.StatusOK || set.Keys == nil {
		return nil, fmt.Errorf("%s answers %s, and not with a key set", req.URL, resp.Status)
	}
	for _, text := range set.Keys {
		// A key of another kind must not spoil the rest.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// guarded holds redirects and the key set's address to the rule of the issuer's own, and bounds replies.
type guarded struct{ http.RoundTripper }

func (g guarded) RoundTrip(req *http.Request) (*http.Response, error) {
	if !private(req.URL) {
		return nil, errors.New("keys are fetched over https only")
	}
	resp, err := g.RoundTripper.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, largestReply)
	}
	return resp, err
}
