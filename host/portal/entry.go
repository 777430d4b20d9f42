package portal

import (
	"context"
	"fmt"
	"strings"
)

// entry is an Event with the portal's links from it.
type entry struct {
	Event
	eventID, domainID         string
	schemaID, schemaVersionID string
	// enumIDs has the enumeration of each variable that has one.
	enumIDs map[string]string
	// fault says why the event cannot be imported whole.
	fault error
}

// addLevel appends a level to the entry's topic.
func (e *entry) addLevel(first bool, name string, variable bool, enumID string) {
	if variable {
		name = strings.Trim(name, "{}")
		if enumID != "" {
			if e.enumIDs == nil {
				e.enumIDs = map[string]string{}
			}
			e.enumIDs[name] = enumID
		}
		name = "{" + name + "}"
	}
	switch {
	case first:
	case e.BrokerType == "kafka":
		e.Topic += "."
	default:
		e.Topic += "/"
	}
	e.Topic += name
}

// enumeration has the same shape in both versions of the API.
type enumeration struct {
	object
	Values []struct {
		Value string `json:"value"`
	} `json:"values"`
}

func addEnumerations(ctx context.Context, a *api, resource string, entries []*entry) error {
	var ids []string
	for _, e := range entries {
		for _, id := range e.enumIDs {
			ids = append(ids, id)
		}
	}
	enumerations, err := byID[enumeration](ctx, a, resource, ids)
	if err != nil {
		return err
	}
	for _, e := range entries {
		e.Enumerations = make(map[string][]string, len(e.enumIDs))
		for variable, id := range e.enumIDs {
			found, ok := enumerations[id]
			if !ok {
				e.fault = missing("enumeration", id)
			}
			values := make([]string, len(found.Values))
			for i, v := range found.Values {
				values[i] = v.Value
			}
			e.Enumerations[variable] = values
		}
	}
	return nil
}

func missing(what, id string) error {
	return fmt.Errorf("the portal did not return its %s %.64q; it may be in a domain that the token cannot read", what, id)
}
