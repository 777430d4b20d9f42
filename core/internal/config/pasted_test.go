package config

import "testing"

func TestBoomisTitlesAndLabelsMeanTheSameAsOurKeys(t *testing.T) {
	pasted := resolve(t, "/Message VPN Name=v", "/Client Username=u", "/API Token=t", "/API Version=PubSub+ Event Portal 1.0", "Event Portal/region=eu",
		"Custom Properties/"+useOAuth, "Container Properties/"+keyBrokerProxy+"=true",
		"OAuth 2.0/Grant Type=Authorization Code", "OAuth 2.0/Client ID=c", "OAuth 2.0/Client Secret=s",
		"OAuth 2.0/Access Token URL=https://a/t", "OAuth 2.0/Authorization Token URL=https://a/a")
	expect(t, pasted)
	equal(t, pasted, resolve(t, "/vpn=v", "/username=u", "event_portal/api_token=t", "event_portal/api_version=1", "event_portal/region=eu",
		useOAuth, viaProxy, "oauth/grant_type=authorization_code", "oauth/client_id=c", "oauth/client_secret=s",
		"oauth/token_url=https://a/t", "oauth/auth_url=https://a/a"))
	equal(t, clean(t, "/vpn=file", "!Message VPN Name=flag").VPN, "flag")
}

func TestPastedText(t *testing.T) {
	diagnose(t, []diagnosis{
		{"Boomi's default API version without a token is no error", list("/API Version=2.0"), list("warning no_effect event_portal.api_version")},
		{"curly quotes around a value are pointed out", list("/username=“app”", "/password=‘p’"), list("warning suspect_value username", "warning suspect_value password")},
		{"a curly quote inside a value is not", list("/username=o’brien", "/password=’"), nil},
		{"an invisible character is refused", list("/host=\u200bamqp://a", "/vpn=v\u200e"), list("error invalid_value host", "error invalid_value vpn")},
		{"in a secret it may be meant", list("/username=u", "/password=p\u200b"), list("warning suspect_value password")},
		{"a mistyped section may not hide a TLS property", list("propertes/SSL_TRUSTED_COMMON_NAME_LIST=a", "propertes/CLIENT_NAME=b"),
			list("warning unknown_key propertes", "error misplaced_key propertes.SSL_TRUSTED_COMMON_NAME_LIST")},
	})
}
