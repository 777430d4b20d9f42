package oauth

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/solconnect/solconnect/abi"
)

func TestAProvidersWordsAreQuotedWithoutTheSecretsThatTheyEcho(t *testing.T) {
	in := abi.TokenExchange{
		OAuth:   abi.OAuth{Grant: abi.GrantRefreshToken, ClientID: "app", TokenURL: "https://user:MARK@id.example/token?key=MARK"},
		Secrets: abi.Secrets{ClientSecret: `a/b c"MARK`, RefreshToken: "r+MARK=", AccessToken: "MARK-old"},
		Code:    "MARK-code", Verifier: "MARK-verifier", Status: 400,
	}
	for _, echo := range []string{
		in.Secrets.ClientSecret, url.QueryEscape(in.Secrets.ClientSecret), url.PathEscape(in.Secrets.ClientSecret), basic(&in),
		in.Secrets.RefreshToken, url.QueryEscape(in.Secrets.RefreshToken), in.Secrets.AccessToken, in.Code, in.Verifier, "MARK-new",
	} {
		in.Body, _ = json.Marshal(map[string]string{"error": "invalid_request", "error_description": "not valid: " + echo, "access_token": "MARK-new"})
		out, _ := Response(&in)
		if m := out.Failure.Message; strings.Contains(m, "MARK") || !strings.Contains(m, "not valid: [redacted]") {
			t.Errorf("an echo of %s gave: %s", echo, m)
		}
	}
}

func FuzzMembersAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, `{"a":"x"}`, ` { "b" : [1, {"a": "}\""}], "a" : -1.5e3 } `, `{"a":"\u00e9\ud83d\ude00\ud83d\/\\\n"}`,
		`{"\u0061":1,"a":null}`, `{"a":{"a":"inner"}}`, `{"a":"x`, `{"a":}`, `{"a":"\u12"}`, `[]`, `{"a":true}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := members(text, "a")
		var object map[string]json.RawMessage
		if !utf8.ValidString(text) || json.Unmarshal([]byte(text), &object) != nil || object == nil {
			return // not to panic is enough
		}
		var want string
		var number json.Number
		if json.Unmarshal(object["a"], &want) != nil && json.Unmarshal(object["a"], &number) == nil {
			want = number.String()
		}
		if got == nil || got["a"] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzAReplyGivesATokenOrAShortFailure(f *testing.F) {
	f.Add(200, `{"access_token":"`+jwt(`{"iat":1,"exp":1e400}`)+`","expires_in":"NaN"}`)
	f.Add(200, `{"access_token":"t","expires_in":1e300}`)
	f.Add(400, `{"error":"invalid_grant","error_description":"`+strings.Repeat("s3cret", 2000)+`"}`)
	f.Add(502, "<html>")
	f.Fuzz(func(t *testing.T, status int, body string) {
		out, _ := Response(&abi.TokenExchange{Status: status, Body: []byte(body), Secrets: abi.Secrets{ClientSecret: "s3cret"}})
		if (out.AccessToken == "") == (out.Failure == nil) {
			t.Fatalf("%+v", out)
		}
		if out.Failure != nil {
			if m := out.Failure.Message; len(m) > 8000 || strings.Contains(m, "\n") || strings.Contains(m, " s3cret") {
				t.Fatal(m)
			}
			return
		}
		c := &credential{t: t, now: epoch, oauth: abi.OAuth{Grant: abi.GrantClientCredentials}}
		if c.step(abi.TokenStep{Event: abi.TokenFetched, AccessToken: out.AccessToken, LifetimeMs: out.LifetimeMs}) != abi.TokenUse {
			t.Fatalf("%+v", c.TokenResult)
		}
	})
}
