package portal

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/host"
)

func mustContract(t *testing.T, e *Event, options ...host.Option) *Contract {
	t.Helper()
	c, err := e.Contract(newHost(t, options...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func withSchema(content string, references ...Schema) *Event {
	return &Event{Name: "e", Topic: "t", Schema: &Schema{Name: "a schema/#1", Type: jsonSchema, Content: content, References: references}}
}

func TestVariablesAreHeldToTheTemplateAndItsEnumerations(t *testing.T) {
	c := mustContract(t, mustRead(t, "testdata", "order-created.json"))
	for code, variables := range map[string]map[string]string{
		abi.CodeMissingVariable: {"store": "7"},
		abi.CodeUnknownVariable: {"region": "emea", "store": "7", "shop": "7"},
		abi.CodeInvalidVariable: {"region": "EMEA", "store": "7"},
	} {
		_, err := c.Message(variables, []byte(`{"id": 1}`))
		if refusal, ok := errors.AsType[*abi.Error](err); !ok || refusal.Code != code {
			t.Errorf("%v gave %v, want %s", variables, err, code)
		}
	}
}

func TestABodyThatDepartsFromTheSchemaIsRefusedWithThePlace(t *testing.T) {
	c := mustContract(t, mustRead(t, "testdata", "order-created.json"))
	for body, want := range map[string]string{
		`{}`:                         "at the top: missing property 'id'",
		`{"id": "1"}`:                "at '/id': got string, want integer",
		`{"id": 1, "total": -1}`:     "at '/total': minimum",
		`{"id": 1} {"id": 2}`:        "not JSON",
		`<order/>`:                   "not JSON",
		" \n":                        "empty",
		"\ufeff{\"id\": 1}":          "byte order mark",
		"{\"id\": 1, \"\xff\":1}":    "not UTF-8",
		`{"id": 1, "total": 1e1000}`: "out of range",
		strings.Repeat("[", 20_000):  "not JSON",
	} {
		wantError(t, c.Check(&host.Message{Body: []byte(body)}), `"Order Created"`, want)
	}
	m := host.Message{Body: []byte(`{"id": 12345678901234567890123, "total": 0.1e999}`), ContentType: "application/order+json"}
	if err := c.Check(&m); err != nil || m.ContentType != "application/order+json" {
		t.Errorf("a good body gave %v and the content type %q", err, m.ContentType)
	}
}

func TestFormatIsEnforcedUpToDraft7(t *testing.T) {
	for draft, enforced := range map[string]bool{"http://json-schema.org/draft-07/schema#": true, "https://json-schema.org/draft/2020-12/schema": false} {
		schema, err := compile(&Schema{Name: "s", Content: `{"$schema": "` + draft + `", "format": "date"}`})
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(schema, []byte(`"soon"`)); (err != nil) != enforced {
			t.Errorf("%s: %v", draft, err)
		}
	}
}

func TestManyFaultsAreCutShort(t *testing.T) {
	c := mustContract(t, withSchema(`{"items": {"type": "string"}}`))
	wantError(t, c.Check(&host.Message{Body: []byte("[1,2,3,4,5,6,7]")}), "'/4'", "and 2 more")
}

func TestARefIsNeverFetched(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	for _, address := range []string{server + "/other.json", "file://" + filepath.ToSlash(file)} {
		for _, keyword := range []string{"$ref", "$schema"} {
			_, err := withSchema(fmt.Sprintf("{%q: %q}", keyword, address)).Contract(newHost(t))
			wantError(t, err, "never fetched")
		}
	}
}

func TestARefFindsAnImportedSchemaByIDOrName(t *testing.T) {
	for ref, other := range map[string]Schema{
		"urn:example:count":           {Name: "x", Content: `{"$id": "urn:example:count", "type": "integer"}`},
		"Line%20Count#/definitions/n": {Name: "Line Count", Content: `{"definitions": {"n": {"type": "integer"}}}`},
		"#/definitions/own":           {Name: "unused", Content: `{}`},
	} {
		c := mustContract(t, withSchema(fmt.Sprintf(`{"$schema": "https://json-schema.org/draft/2020-12/schema",
			"definitions": {"own": {"type": "integer"}}, "$ref": %q}`, ref), other))
		if good, bad := c.Check(&host.Message{Body: []byte("1")}), c.Check(&host.Message{Body: []byte("1.5")}); good != nil || bad == nil {
			t.Errorf("%s: 1 gave %v and 1.5 gave %v", ref, good, bad)
		}
	}
}

func TestAnEventThatCannotBePublishedSaysWhy(t *testing.T) {
	for want, e := range map[string]*Event{
		"designed for Kafka": {Topic: "a.b", BrokerType: "kafka"},
		"has no topic":       {},
		"not a variable":     {Topic: "{region}", Enumerations: map[string][]string{"Region": {"a"}}},
		"it is not JSON":     withSchema(`{"type": "object",}`),
		"cannot be used":     withSchema(`{"type": "thing"}`),
	} {
		_, err := e.Contract(newHost(t))
		wantError(t, err, want)
	}
}

func TestAnUncheckedSchemaAndARetiredEventEarnWarnings(t *testing.T) {
	var log bytes.Buffer
	e := &Event{Topic: "topic:a", State: "retired", Schema: &Schema{Type: "avro", Content: `"long"`}}
	m, err := mustContract(t, e, host.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))).Message(nil, []byte{0xff})
	if err != nil || m.Destination != "topic://topic:a" || m.ContentType != "" {
		t.Errorf("got %+v, %v", m, err)
	}
	if !strings.Contains(log.String(), "bodies are not checked") || !strings.Contains(log.String(), "retired") {
		t.Errorf("the log is %q", &log)
	}
}

func FuzzCheck(f *testing.F) {
	c, err := withSchema(`{"items": {"minimum": 1, "multipleOf": 2, "enum": [2, 4]}, "uniqueItems": true}`).Contract(newHost(f))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{"[2]", "[1e999999999, 1e-999999999]", `["1e999999999"]`, "[1E+400]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if err := c.Check(&host.Message{Body: body}); err != nil && len(err.Error()) > 8000 {
			t.Errorf("an error of %d bytes", len(err.Error()))
		}
	})
}
