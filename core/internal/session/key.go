package session

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"

	"github.com/solconnect/solconnect/abi"
)

// Field is one thing that tells configurations apart.
type Field struct {
	// Name appears in Keys.Parts, so it must be safe to show.
	Name   string
	Values []string
}

// Keys derives the keys of a configuration from the fields that decide which
// connection it may share, and those that decide which tokens it may share. The
// order of fields does not count; the order of one field's values does.
func Keys(salt []byte, connection, credential []Field) abi.Keys {
	mac := hmac.New(sha256.New, salt)
	var keys abi.Keys
	keys.Session, keys.Parts = digestFields(mac, "session", connection)
	if len(credential) > 0 {
		keys.Credential, _ = digestFields(mac, "credential", credential)
	}
	return keys
}

func digestFields(mac hash.Hash, purpose string, fields []Field) (string, []abi.Pair) {
	parts := make([]abi.Pair, len(fields))
	for i, f := range fields {
		parts[i] = abi.Pair{Name: f.Name, Value: digest(mac, purpose+" "+f.Name, f.Values)}
	}
	digests := make([]string, len(parts))
	for i, p := range parts {
		digests[i] = p.Value
	}
	slices.Sort(digests)
	return digest(mac, purpose, digests), parts
}

// digest puts its length before each text, so that "ab","c" is not "a","bc".
func digest(mac hash.Hash, label string, values []string) string {
	framed := appendFramed(nil, label)
	for _, v := range values {
		framed = appendFramed(framed, v)
	}
	mac.Reset()
	mac.Write(framed)
	return hex.EncodeToString(mac.Sum(framed[:0]))
}

func appendFramed(b []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(text))), text...)
}
