package main

import (
	"strings"
	"testing"
)

func TestTheModuleAloneResolvesAHostAndKeepsThePasswordOutOfTheReport(t *testing.T) {
	var out strings.Builder
	settings := []string{"host=amqps://broker.example", "vpn=default", "username=app", "password=hunter2"}
	if err := validate(t.Context(), &out, "../../wasm/solconnect.wasm", settings); err != nil {
		t.Fatal(err)
	}
	report := out.String()
	if !strings.Contains(report, `"valid": true`) || !strings.Contains(report, `"port": 5671`) || strings.Contains(report, "hunter2") {
		t.Fatalf("the report is %s", report)
	}
}
