package message

import (
	"cmp"
	"slices"
	"strings"

	"github.com/solconnect/solconnect/abi"
)

// restTypes pairs each type of property that REST has with its name there.
func restTypes() [13][2]string {
	return [...][2]string{
		{abi.TypeLong, "int64"}, {abi.TypeInt, "int32"}, {abi.TypeBoolean, "bool"}, {abi.TypeDouble, "double"},
		{abi.TypeString, "string"}, {abi.TypeFloat, "float"}, {abi.TypeNull, "null"}, {abi.TypeByte, "int8"}, {abi.TypeShort, "int16"},
		{abi.TypeUbyte, "uint8"}, {abi.TypeUshort, "uint16"}, {abi.TypeUint, "uint32"}, {abi.TypeUlong, "uint64"},
	}
}

func appendProperties(h []abi.Pair, m *abi.Message) ([]abi.Pair, *abi.Error) {
	properties := m.Properties
	if m.PartitionKey != "" && !slices.ContainsFunc(properties, func(p abi.Property) bool { return p.Name == partitionProperty }) {
		properties = append(slices.Clip(properties), abi.Property{Name: partitionProperty, Value: m.PartitionKey})
	}
	if len(properties) > maxRESTProperties {
		return nil, fieldError(abi.CodeNotOverREST, "properties", "number %d, counting any partition key, over REST's limit of %d; move some into the body, or send over AMQP",
			len(properties), maxRESTProperties)
	}
	size, first := 0, len(h)
	for i := range properties {
		p := &properties[i]
		value, ok := propertyHeader(p)
		if !ok {
			return nil, fieldError(abi.CodeNotOverREST, abi.PropertyField(p.Name), "has the type %s, which REST lacks; send it as a string or a number, or over AMQP", p.Type)
		}
		name := headerProperty + inName.escape(p.Name)
		for j, other := range h[first:] {
			if len(other.Name) == len(name) && strings.EqualFold(other.Name[len(headerProperty):], name[len(headerProperty):]) {
				return nil, fieldError(abi.CodeNotOverREST, abi.PropertyField(p.Name),
					"differs from %.64q only in letter case, and HTTP would merge them; rename one, or send over AMQP", properties[j].Name)
			}
		}
		if size += len(name) + len(value); size > maxRESTPropertyBytes {
			return nil, fieldError(abi.CodeNotOverREST, abi.PropertyField(p.Name),
				"takes the properties past REST's limit of %d KiB once escaped; move it into the body, or send over AMQP", maxRESTPropertyBytes>>10)
		}
		h = append(h, abi.Pair{Name: name, Value: value})
	}
	return h, nil
}

func propertyHeader(p *abi.Property) (value string, ok bool) {
	kind := cmp.Or(p.Type, abi.TypeString)
	if kind == abi.TypeString && p.Value != "" {
		return inValue.escape(p.Value), true
	}
	// An empty string is typed too, because proxies drop a header with no value.
	for _, names := range restTypes() {
		if names[0] == kind {
			return p.Value + "; type=" + names[1], true
		}
	}
	return "", false
}
