package message

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/solconnect/solconnect/abi"
	"github.com/solconnect/solconnect/core/internal/topic"
)

func checkProperties(m *abi.Message) *abi.Error {
	sorted := true
	for i := range m.Properties {
		p := &m.Properties[i]
		if p.Name == "" {
			return &abi.Error{Code: abi.CodeInvalidProperty, Field: "properties", Message: "properties: a property has an empty name"}
		}
		if fault := topic.TextFault(p.Name); fault != "" {
			return propertyError(p, "has a name that "+fault)
		}
		if fault := valueFault(p.Type, p.Value); fault != "" {
			return propertyError(p, fault)
		}
		if m.PartitionKey != "" && p.Name == partitionProperty && p.Value != m.PartitionKey {
			return propertyError(p, "differs from partition_key, and on Solace they are one field; set only one")
		}
		sorted = sorted && (i == 0 || before(m.Properties[i-1].Name, p.Name))
	}
	if sorted {
		return nil
	}
	seen := make(map[string]bool)
	for i := range m.Properties {
		p := &m.Properties[i]
		if seen[p.Name] {
			return propertyError(p, "is given twice")
		}
		seen[p.Name] = true
	}
	return nil
}

// before is a < b for names that are not empty. Their first bytes usually settle
// it, which saves a call.
func before(a, b string) bool { return a[0] < b[0] || a < b }

func propertyError(p *abi.Property, fault string) *abi.Error {
	return fieldError(abi.CodeInvalidProperty, abi.PropertyField(p.Name), "%s", fault)
}

// valueFault says why text is not a value of a type, as the end of a sentence. It
// is empty if it is one.
func valueFault(kind, text string) string {
	var ok bool
	var want string
	switch kind {
	case "", abi.TypeString:
		if utf8.ValidString(text) {
			return ""
		}
		return "is a string that is not valid UTF-8; convert it, or send it as binary"
	case abi.TypeBoolean:
		ok, want = text == "true" || text == "false", "true or false"
	case abi.TypeByte:
		ok, want = isSigned(text, 8), "a whole number from -128 to 127"
	case abi.TypeShort:
		ok, want = isSigned(text, 16), "a whole number from -32768 to 32767"
	case abi.TypeInt:
		ok, want = isSigned(text, 32), "a whole number of 32 bits"
	case abi.TypeLong:
		ok, want = isSigned(text, 64), "a whole number of 64 bits"
	case abi.TypeTimestamp:
		ok, want = isSigned(text, 64), "milliseconds since the Unix epoch"
	case abi.TypeUbyte:
		ok, want = isUnsigned(text, 8), "a whole number from 0 to 255"
	case abi.TypeUshort:
		ok, want = isUnsigned(text, 16), "a whole number from 0 to 65535"
	case abi.TypeUint:
		ok, want = isUnsigned(text, 32), "an unsigned number of 32 bits"
	case abi.TypeUlong:
		ok, want = isUnsigned(text, 64), "an unsigned number of 64 bits"
	case abi.TypeFloat:
		ok, want = isFloat(text, 32), "a number that fits 32 bits"
	case abi.TypeDouble:
		ok, want = isFloat(text, 64), "a number that fits 64 bits"
	case abi.TypeBinary:
		_, err := base64.StdEncoding.DecodeString(text)
		ok, want = err == nil, "standard base64"
	case abi.TypeUUID:
		ok, want = isUUID(text), "32 hexadecimal digits in groups of 8-4-4-4-12"
	case abi.TypeNull:
		ok, want = text == "", "an empty value"
	default:
		return fmt.Sprintf("has the unknown type %.32q; use one of %s", kind, abi.TypeNames)
	}
	if ok {
		return ""
	}
	return fmt.Sprintf("is %.64q, but the type %s needs %s", text, kind, want)
}

func isSigned(text string, bits int) bool {
	_, err := strconv.ParseInt(text, 10, bits)
	return err == nil
}

func isUnsigned(text string, bits int) bool {
	_, err := strconv.ParseUint(text, 10, bits)
	return err == nil
}

func isFloat(text string, bits int) bool {
	_, err := strconv.ParseFloat(text, bits)
	return err == nil
}

func isUUID(s string) bool {
	if len(s) != 36 || s[8] != '-' || s[13] != '-' || s[18] != '-' || s[23] != '-' {
		return false
	}
	_, err := hex.DecodeString(s[:8] + s[9:13] + s[14:18] + s[19:23] + s[24:])
	return err == nil
}
