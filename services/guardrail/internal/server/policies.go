package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/guardrail/internal/policy"
)

const (
	cacheSize = 512
	// builtInAge bounds how long a built-in policy stays in use once one is published under its name.
	builtInAge = 2 * time.Second
)

// Policies finds policies, and compiles each definition once.
type Policies struct {
	lookup   registryv1.LookupServiceClient
	builtIn  *cache.Recent[*flowv1.GuardrailPolicy]
	compiled *lru.Cache[[sha256.Size]byte, *policy.Policy]
}

// NewPolicies returns an empty cache over the registry.
func NewPolicies(lookup registryv1.LookupServiceClient) *Policies {
	return &Policies{lookup, cache.NewRecent[*flowv1.GuardrailPolicy](cacheSize, builtInAge), cache.NewLRU[[sha256.Size]byte, *policy.Policy](cacheSize)}
}

// resolve returns the pinned policies, or else the named one.
func (p *Policies) resolve(ctx context.Context, name string, pinned *guardrailv1.Pinned) (all []policy.Named, err error) {
	wanted := pinned.GetPolicies()
	if len(wanted) == 0 {
		wanted = []*guardrailv1.PinnedPolicy{{Name: name}}
	}
	for _, one := range wanted {
		ref, definition := flow.GuardrailRef(one.GetName()), one.GetDefinition()
		if definition == nil && pinned != nil {
			definition = policy.BuiltIn(ref) // The bundle would hold a policy that had been published under this name.
		}
		if definition == nil {
			if definition, err = p.define(ctx, ref); err != nil {
				return nil, err
			}
		}
		compiled, err := p.compile(definition)
		if err != nil {
			return nil, fault.Refused("GUARDRAIL_INVALID", "guardrail %s: %v", fault.Quote(ref), err)
		}
		all = append(all, policy.Named{Name: ref, Policy: compiled})
	}
	return all, nil
}

func (p *Policies) define(ctx context.Context, ref string) (*flowv1.GuardrailPolicy, error) {
	if ref == "" {
		return nil, invalid("name is missing; give a policy, such as pii")
	}
	builtIn := policy.BuiltIn(ref)
	ask := func(ctx context.Context) (*flowv1.GuardrailPolicy, error) {
		definition, err := p.lookup.GetGuardrail(ctx, &registryv1.GetGuardrailRequest{Name: ref})
		if err = fault.Relay(err); builtIn != nil && fault.Reason(err) == "GUARDRAIL_NOT_FOUND" {
			return builtIn, nil
		}
		return definition, err
	}
	if builtIn == nil {
		return ask(ctx)
	}
	return p.builtIn.Get(ctx, auth.From(ctx).Workspace+"\x00"+ref, ask)
}

func (p *Policies) compile(definition *flowv1.GuardrailPolicy) (*policy.Policy, error) {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(definition)
	if err != nil {
		return nil, fmt.Errorf("encoding it: %w", err)
	}
	digest := sha256.Sum256(encoded)
	compiled, ok := p.compiled.Get(digest)
	if !ok {
		if compiled, err = policy.Compile(definition); err != nil {
			return nil, err
		}
		p.compiled.Add(digest, compiled)
	}
	return compiled, nil
}
