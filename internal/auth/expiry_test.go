package auth_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
)

// lastSecond gives keys that have one second left.
type lastSecond struct{ registryv1.LookupServiceClient }

func (lastSecond) Authenticate(context.Context, *registryv1.AuthenticateRequest, ...grpc.CallOption) (*registryv1.Key, error) {
	return &registryv1.Key{Name: "k", ExpireTime: timestamppb.New(time.Now().Add(time.Second))}, nil
}

func TestTheCacheDoesNotOutlastAnExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := auth.NewKeys(lastSecond{})
		if _, err := keys.Authenticate(t.Context(), "s"); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		if _, err := keys.Authenticate(t.Context(), "s"); fault.Reason(err) != "KEY_EXPIRED" {
			t.Errorf("got %v", err)
		}
	})
}
