package config

import (
	"fmt"
	"testing"

	"github.com/solconnect/solconnect/abi"
)

const (
	runtimeWide = "container_properties/"
	viaProxy    = runtimeWide + keyBrokerProxy + "=true"
)

func TestTheTwoProxySwitchesAreIndependent(t *testing.T) {
	for _, broker := range []bool{false, true} {
		for _, tokens := range []bool{false, true} {
			s := clean(t, and(clientGrant, fmt.Sprint(runtimeWide, keyBrokerProxy, "=", broker), fmt.Sprint(runtimeWide, keyOAuthProxy, "=", tokens))...)
			equal(t, s.Proxy, abi.Proxy{Broker: broker, OAuth: tokens})
		}
	}
}

func TestTheProxyIsNamedByJavasProperties(t *testing.T) {
	out := resolve(t, viaProxy, runtimeWide+"http.proxyHost=Proxy.example", runtimeWide+"http.proxyPort=3128", runtimeWide+"http.proxyUser=u",
		runtimeWide+"http.proxyPassword=p", runtimeWide+"http.nonProxyHosts=localhost|*.corp, 10.*", runtimeWide+"https.proxyHost=proxy.example", runtimeWide+"https.proxyPort=3128")
	expect(t, out)
	equal(t, out.Report.Settings.Proxy, abi.Proxy{Broker: true, Host: "proxy.example", Port: 3128, User: "u", NonProxyHosts: list("localhost", "*.corp", "10.*")})
	equal(t, out.Secrets.ProxyPassword, "p")
	equal(t, clean(t, viaProxy, runtimeWide+"http.proxyHost=p").Proxy.Port, 80)
	equal(t, clean(t, viaProxy, runtimeWide+"https.proxyHost=p", runtimeWide+"http.proxyUser=u").Proxy, abi.Proxy{Broker: true, Host: "p", Port: 443, User: "u"})
}

func TestProxy(t *testing.T) {
	const field, host = " container_properties.", runtimeWide + "http.proxyHost=p"
	diagnose(t, []diagnosis{
		{"a proxy that nothing uses is pointed out", list(host), list("warning no_effect" + field + "http.proxyHost")},
		{"standard OAuth uses it whatever the switches say", and(standardGrant, host), nil},
		{"and so does Event Portal", list(host, "event_portal/api_token=t"), nil},
		{"the OAuth switch applies only to custom OAuth", and(standardGrant, runtimeWide+keyOAuthProxy+"=true"), list("warning no_effect" + field + keyOAuthProxy)},
		{"a second proxy is not dropped silently", list(viaProxy, host, runtimeWide+"https.proxyHost=q"), list("warning no_effect" + field + "https.proxyHost")},
		{"a port needs its host", list(runtimeWide + "http.proxyPort=1"), list("warning no_effect" + field + "http.proxyPort")},
		{"a password needs its user", list(viaProxy, host, runtimeWide+"http.proxyPassword=p"), list("error missing_setting" + field + "http.proxyUser")},
		{"the host is not a URL", list(viaProxy, runtimeWide+"http.proxyHost=http://p:3128"), list("error invalid_value" + field + "http.proxyHost")},
	})
}

func TestEventPortalIsVersionTwoInTheUSUnlessToldOtherwise(t *testing.T) {
	for row, want := range map[string]abi.EventPortal{
		"api_version=v2": {APIVersion: 2, BaseURL: "https://api.solace.cloud"}, "api_version=1.0": {APIVersion: 1, BaseURL: "https://api.solace.cloud"},
		"region=EU": {APIVersion: 2, BaseURL: "https://api.solacecloud.eu"}, "region=sg": {APIVersion: 2, BaseURL: "https://api.solacecloud.sg"},
		"region=au": {APIVersion: 2, BaseURL: "https://api.solacecloud.com.au"}, "base_url=http://127.0.0.1:1/": {APIVersion: 2, BaseURL: "http://127.0.0.1:1"},
	} {
		out := resolve(t, "event_portal/api_token=t\n", "event_portal/"+row)
		expect(t, out)
		equal(t, *out.Report.Settings.EventPortal, want)
		equal(t, out.Secrets.PortalToken, "t")
	}
}

func TestEventPortal(t *testing.T) {
	const token = "event_portal/api_token=t"
	diagnose(t, []diagnosis{
		{"there are two versions and four regions", list(token, "event_portal/api_version=20", "event_portal/region=mars"),
			list("error invalid_value event_portal.api_version", "error invalid_value event_portal.region")},
		{"base_url beats region", list(token, "event_portal/region=eu", "event_portal/base_url=https://a"), list("warning no_effect event_portal.region")},
		{"a token over plain HTTP is pointed out", list(token, "event_portal/base_url=http://a"), list("warning insecure event_portal.base_url")},
		{"base_url has no query", list(token, "event_portal/base_url=https://a?b"), list("error invalid_value event_portal.base_url")},
	})
}

func TestTCPHasTIBCOsDefaults(t *testing.T) {
	equal(t, *clean(t, "tcp/port=7000").TCP, abi.TCP{Host: "localhost", Port: 7000, WhenExhausted: "block", MaxConnections: 10, MaxWaitMs: 10000, IdleTimeoutMs: -1})
}

func TestTCPTakesTIBCOsFieldNamesAsWellAsItsOwn(t *testing.T) {
	for _, names := range [][]string{
		{"pooling", "when_exhausted", "max_connections", "max_wait_ms", "idle_timeout_ms", "dns_lookup"},
		{"Enable Pooling (client side)", "WhenExhaustedAction", "Maximum Connection", "maxWaitTime(in ms)", "idleTimeout (in ms)", "enableDNSLookup"},
		{"Enable Pooling", "whenExhaustedAction", "Maximum Connections", "maxwaitTime", "idleTimeout", "EnableDnsLookup"},
	} {
		rows := list("tcp/Name=Scales", "tcp/Description=Two\nlines", "tcp/Host=::1", "tcp/Port=7000")
		for i, value := range list("true", "Block", "3", "0", "500", "true") {
			rows = append(rows, "tcp/"+names[i]+"="+value)
		}
		equal(t, *clean(t, rows...).TCP, abi.TCP{Name: "Scales", Description: "Two\nlines", Host: "::1", Port: 7000, Pooling: true,
			WhenExhausted: "block", MaxConnections: 3, IdleTimeoutMs: 500, DNSLookup: true})
	}
}

func TestATCPSettingWithNoEffectGetsAWarning(t *testing.T) {
	const idle = "warning no_effect tcp."
	pool := list("tcp/port=1", "tcp/max_connections=3", "tcp/max_wait_ms=5", "tcp/idle_timeout_ms=5")
	diagnose(t, []diagnosis{
		{"pooling enables the four pool fields", and(pool, "tcp/when_exhausted=fail"), list(idle+"when_exhausted", idle+"max_connections", idle+"max_wait_ms", idle+"idle_timeout_ms")},
		{"Maximum Connection is for Fail or Block", and(pool, "tcp/pooling=true", "tcp/when_exhausted=Grow"), list(idle+"max_connections", idle+"max_wait_ms")},
		{"maxWaitTime is for Block", and(pool, "tcp/pooling=true", "tcp/when_exhausted=Fail"), list(idle + "max_wait_ms")},
	})
}
