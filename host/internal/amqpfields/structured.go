package amqpfields

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/Azure/go-amqp"
)

// structuredJSON writes a map, list or scalar body as JSON.
func structuredJSON(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(plain(value)) // plain leaves nothing that JSON refuses
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// plain replaces what JSON lacks with text: keys that are not strings, NaN and
// the infinities, times and UUIDs. A described value becomes an object.
func plain(value any) any {
	switch v := value.(type) {
	case nil, []byte:
		return v
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case amqp.UUID:
		return v.String()
	}
	switch v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.Float32, reflect.Float64:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return fmt.Sprint(f)
		}
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i).Interface())
		}
		return items
	case reflect.Map:
		entries := make(map[string]any, v.Len())
		for key, entry := range v.Seq2() {
			entries[fmt.Sprint(plain(key.Interface()))] = plain(entry.Interface())
		}
		return entries
	case reflect.Struct:
		fields := make(map[string]any)
		for field, entry := range v.Fields() {
			if field.IsExported() {
				fields[field.Name] = plain(entry.Interface())
			}
		}
		return fields
	}
	return value
}
