package registry_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func (r *replica) code() string {
	return must(r.CreateSignInCode(r.ctx, &registryv1.CreateSignInCodeRequest{}))(r.t).GetCode()
}

func (r *replica) signIn(code string) (*registryv1.Key, error) {
	for _, service := range r.service.Services() {
		if service.Desc == &registryv1.SignInService_ServiceDesc {
			return service.Impl.(registryv1.SignInServiceServer).SignIn(r.t.Context(), &registryv1.SignInRequest{Code: code})
		}
	}
	panic("the registry has no SignInService")
}

func (r *replica) refusalOf(secret string) error {
	return errOf(r.Authenticate(r.ctx, &registryv1.AuthenticateRequest{Secret: secret}))
}

func testSignInCodes(t *testing.T, db sqldb.DB) {
	replicas := []*replica{start(t, db), start(t, db)}
	r := replicas[0]
	code := r.code()
	wantFault(t, r.refusalOf(code), "KEY_INVALID", "")
	var won atomic.Int32
	var racers sync.WaitGroup
	for i := range 8 {
		racers.Go(func() {
			if _, err := replicas[i%2].signIn(code); err == nil {
				won.Add(1)
			}
		})
	}
	racers.Wait()
	equal(t, "sign-ins with one code", won.Load(), 1)
	events := must(r.Audit.ListAuditEvents(r.ctx, &registryv1.ListAuditEventsRequest{Method: "SignIn"}))(t)
	equal(t, "audit events", len(events.GetAuditEvents()), 1)

	key := must(r.signIn(r.code()))(t)
	wantFault(t, errOf(r.signIn(key.GetSecret())), "CODE_INVALID", "")
	browser := connect(t, r.service, auth.DefaultWorkspace, key.GetSecret())
	wantFault(t, errOf(browser.CreateSignInCode(r.ctx, &registryv1.CreateSignInCodeRequest{})), "SIGNED_IN_BY_LINK", "")
	must(browser.SignOut(r.ctx, &registryv1.SignOutRequest{}))(t)
	wantFault(t, replicas[1].refusalOf(key.GetSecret()), "KEY_INVALID", "")
}

func testSignInEnds(t *testing.T, db sqldb.DB) {
	r := start(t, db)
	end := timestamppb.New(time.Now().Add(time.Hour).Truncate(time.Second))
	made := must(r.CreateKey(r.ctx, &registryv1.CreateKeyRequest{Name: "vera", Role: auth.Viewer, ExpireTime: end}))(t)
	vera := connect(t, r.service, auth.DefaultWorkspace, made.GetSecret())
	key, unused := must(r.signIn(vera.code()))(t), vera.code()
	equal(t, "who", key.GetName()+" "+key.GetRole(), "vera viewer")
	equal(t, "end", key.GetExpireTime().GetSeconds(), end.GetSeconds())
	must(vera.SignOut(r.ctx, &registryv1.SignOutRequest{}))(t)
	equal(t, "a stored key after signing out", r.refusalOf(made.GetSecret()), nil)

	must(r.DeleteKey(r.ctx, &registryv1.DeleteKeyRequest{Name: "vera"}))(t)
	must(r.CreateKey(r.ctx, &registryv1.CreateKeyRequest{Name: "vera", Role: auth.Viewer}))(t)
	wantFault(t, r.refusalOf(key.GetSecret()), "KEY_INVALID", "")
	wantFault(t, errOf(r.signIn(unused)), "CODE_INVALID", "")

	age := func(by time.Duration) {
		err := db.Tx(t.Context(), func(q sqldb.Querier) error {
			return errOf(q.Exec(t.Context(), `UPDATE registry_sign_ins SET expire_time = expire_time - $1,
				code_expire_time = CASE WHEN code_expire_time = 0 THEN 0 ELSE code_expire_time - $1 END`, by.Microseconds()))
		})
		equal(t, "ageing", err, nil)
	}
	key, unused = must(r.signIn(r.code()))(t), must(r.service.AdminSignInCode(t.Context()))(t)
	age(10 * time.Minute)
	wantFault(t, errOf(r.signIn(unused)), "CODE_INVALID", "")
	equal(t, "the key after ten minutes", r.refusalOf(key.GetSecret()), nil)
	age(12 * time.Hour)
	wantFault(t, r.refusalOf(key.GetSecret()), "KEY_EXPIRED", "")
	r.code()
	equal(t, "rows", must(sqldb.One(t.Context(), db, sqldb.Column[int], `SELECT count(*) FROM registry_sign_ins`))(t), 1)
}
