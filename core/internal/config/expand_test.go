package config

import (
	"strings"
	"testing"

	"github.com/solconnect/solconnect/abi"
)

func expanding(rows ...string) abi.ResolveRequest {
	return abi.ResolveRequest{Entries: withHost(rows...), Expand: true,
		Variables: []abi.Pair{{Name: "A", Value: "1"}, {Name: "_b2", Value: "${A}"}, {Name: "EMPTY"}, {Name: "OLD", Value: "a:55555"}}}
}

func TestVariablesAreExpandedOnceAndDoublingTheDollarEscapes(t *testing.T) {
	for typed, want := range map[string]string{
		"${A}": "1", "x${A}${EMPTY}${A}y": "x11y", "${_b2}": "${A}", "$${A}": "${A}", "$${": "${", "$A$$}{$": "$A$$}{$", "$$${A}": "$${A}",
	} {
		out := run(t, expanding("/username=u", "/password="+typed))
		expect(t, out)
		equal(t, out.Secrets.Password, want)
	}
	equal(t, run(t, expanding(`client_channel={"connectRetries": ${A}}`)).Report.Settings.Channel.ConnectRetries, 1)
}

func TestNothingIsExpandedUnlessAskedNorInAnOverride(t *testing.T) {
	equal(t, resolve(t, "/username=u", "/password=$${A}${").Secrets.Password, "$${A}${")
	equal(t, run(t, expanding("/username=u", "/password=${UNSET}", "!/password=${A}")).Secrets.Password, "${A}")
}

func TestAnUnsetVariableIsOneErrorThatNamesIt(t *testing.T) {
	out := run(t, expanding("/host=${H1},${H2}", "/username=u", "/password=${SOLACE_PASSWORD}", "PUB_ACK_WINDOW_SIZE=${W}"))
	expect(t, out, "error unset_variable host", "error unset_variable password", "error unset_variable properties.PUB_ACK_WINDOW_SIZE")
	mentions(t, out.Report.Diagnostics[0], "H1 and H2")
	mentions(t, out.Report.Diagnostics[1], "SOLACE_PASSWORD")
}

func TestInABrowserAnUnsetVariableIsAWarningAndCountsAsGiven(t *testing.T) {
	in := expanding(useOAuth, "/host=${H}", "OAUTH2_CLIENT_SECRET=${S}", "OAUTH2_CLIENT_ID=id", "OAUTH2_TOKEN_PROVIDER_URL=${U}")
	in.AllowUnset = true
	out := run(t, in)
	expect(t, out, "warning unset_variable host", "warning unset_variable properties.OAUTH2_CLIENT_SECRET", "warning unset_variable properties.OAUTH2_TOKEN_PROVIDER_URL")
	equal(t, out.Report.Settings.Auth.Source, "oauth_client_credentials")
}

func TestInABrowserDifferentUnsetVariablesMakeDifferentKeys(t *testing.T) {
	key := func(rows ...string) string {
		in := expanding(and(rows, "/username=u")...)
		in.AllowUnset = true
		return run(t, in).Keys.Session
	}
	for _, name := range list("/host", "/password", "UNKNOWN", "client_channel") {
		if x := key(name + "=${X}"); x == key(name+"=${Y}") || x != key(name+"=${X}") {
			t.Errorf("%s does not tell ${X} from ${Y}", name)
		}
	}
}

func TestAMalformedOrEmptyVariableIsReported(t *testing.T) {
	for _, typed := range list("${", "${A", "${}", "${1}", "${A:-x}", "${${A}}") {
		expect(t, run(t, expanding("CLIENT_NAME="+typed)), "error invalid_variable properties.CLIENT_NAME")
	}
	expect(t, run(t, expanding("/username=u", "/password=${EMPTY}")), "warning empty_value password")
}

func TestNoEditReplacesAVariableWithItsValue(t *testing.T) {
	out := run(t, expanding("/host=${OLD}"))
	expect(t, out, "warning smf_port host")
	equal(t, out.Report.Diagnostics[0].Edits, nil)
}

func TestExpansionStopsAtTheLimit(t *testing.T) {
	in := expanding("CLIENT_NAME=" + strings.Repeat("${BIG}", 100_000))
	in.Variables = []abi.Pair{{Name: "BIG", Value: strings.Repeat("x", 1<<20)}}
	expect(t, run(t, in), "error limit_exceeded file")
}
