package oauth

import (
	"testing"

	"github.com/solconnect/solconnect/abi"
)

func FuzzWhateverAJWTClaimsItIsUsedOnlyWithinItsLife(f *testing.F) {
	for _, seed := range []string{`{"iat":1799999000,"exp":1800000600}`, `{"exp":"1e308"}`, `{"iat":9e99,"exp":0.001}`, `{"exp":1800000000.2}`, `{"exp":`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		for _, event := range []string{abi.TokenSupplied, abi.TokenFetched} {
			c := &credential{t: t, now: epoch, oauth: abi.OAuth{Grant: abi.GrantClientCredentials}}
			action := c.step(abi.TokenStep{Event: event, AccessToken: jwt(payload)})
			s := c.State
			if s.ExpiresAtMs < 0 || s.ExpiresAtMs > epoch+maxLifetimeMs ||
				action == abi.TokenUse && (s.RenewAtMs <= epoch || s.ExpiresAtMs != 0 && s.ExpiresAtMs <= epoch) {
				t.Fatalf("%s gives %s with %+v", event, action, s)
			}
		}
	})
}
