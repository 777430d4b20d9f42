package property

import (
	"strings"
	"testing"

	"github.com/solconnect/solconnect/abi"
)

func FuzzAValueKeepsItsTypeAndItsSpelling(f *testing.F) {
	for kind, text := range map[string]string{
		abi.TypeByte: "-128", abi.TypeUlong: "18446744073709551615", abi.TypeFloat: "1e-45", abi.TypeDouble: "NaN", abi.TypeBoolean: "true",
		abi.TypeBinary: "AAE=", abi.TypeTimestamp: "-9223372036854775808", abi.TypeUUID: "00112233-4455-6677-8899-AABBCCDDEEFF", abi.TypeNull: "",
	} {
		f.Add(kind, text)
	}
	f.Fuzz(func(t *testing.T, kind, text string) {
		value, err := Value(&abi.Property{Type: kind, Value: text})
		if err != nil {
			if !strings.Contains(err.Error(), "type") || len(err.Error()) > 1000 {
				t.Fatalf("the refusal is %q", err)
			}
			return
		}
		spelled, ok := Spell("p", value)
		if !ok || spelled.Type != kind && kind != abi.TypeString {
			t.Fatalf("%s %q is spelled %+v", kind, text, spelled)
		}
		value, err = Value(&spelled)
		if again, _ := Spell("p", value); err != nil || again != spelled {
			t.Fatalf("%+v came back as %+v, %v", spelled, again, err)
		}
	})
}
