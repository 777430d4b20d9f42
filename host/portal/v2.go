package portal

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// v2 reads /api/v2/architecture, where events, schemas and enumerations keep
// their contents in versions.
type v2 struct{ *api }

type v2Event struct {
	object
	Name       string `json:"name"`
	DomainID   string `json:"applicationDomainId"`
	BrokerType string `json:"brokerType"`
}

type v2EventVersion struct {
	object
	EventID         string `json:"eventId"`
	Version         string `json:"version"`
	StateID         string `json:"stateId"`
	Description     string `json:"description"`
	SchemaVersionID string `json:"schemaVersionId"`
	Delivery        struct {
		BrokerType string `json:"brokerType"`
		Address    struct {
			Levels []struct {
				Name          string `json:"name"`
				Type          string `json:"addressLevelType"`
				EnumVersionID string `json:"enumVersionId"`
			} `json:"addressLevels"`
		} `json:"address"`
	} `json:"deliveryDescriptor"`
}

type v2Schema struct {
	object
	Name string `json:"name"`
	Type string `json:"schemaType"`
}

type v2SchemaVersion struct {
	object
	SchemaID   string `json:"schemaId"`
	Version    string `json:"version"`
	Content    string `json:"content"`
	References []struct {
		ID string `json:"schemaVersionId"`
	} `json:"schemaVersionReferences"`
}

var states = map[string]string{"1": "draft", "2": "released", "3": "deprecated", "4": "retired"}

func (v v2) events(ctx context.Context, domainID, name string) ([]*entry, error) {
	listed, err := list[v2Event](ctx, v.api, "events", map[string]string{"applicationDomainId": domainID, "name": name})
	if err != nil {
		return nil, err
	}
	events := index(listed)
	versions, err := listAmong[v2EventVersion](ctx, v.api, "eventVersions", "eventIds", slices.Collect(maps.Keys(events)))
	if err != nil {
		return nil, err
	}
	byEvent := map[string][]v2EventVersion{}
	for _, version := range versions {
		byEvent[version.EventID] = append(byEvent[version.EventID], version)
	}
	var entries []*entry
	for _, event := range listed {
		own := byEvent[event.ID]
		if len(own) == 0 {
			own = []v2EventVersion{{object: event.object}}
		}
		for _, version := range own {
			e := &entry{eventID: event.ID, domainID: event.DomainID, schemaVersionID: version.SchemaVersionID, Event: Event{
				ID: version.ID, Name: event.Name, Version: version.Version, State: cmp.Or(states[version.StateID], version.StateID),
				Description: version.Description, BrokerType: cmp.Or(version.Delivery.BrokerType, event.BrokerType),
			}}
			for i, level := range version.Delivery.Address.Levels {
				e.addLevel(i == 0, level.Name, level.Type == "variable", level.EnumVersionID)
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (v v2) complete(ctx context.Context, entries []*entry) error {
	if err := addEnumerations(ctx, v.api, "enumVersions", entries); err != nil {
		return err
	}
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.schemaVersionID)
	}
	s, err := v.schemas(ctx, ids)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.schemaVersionID != "" {
			e.Schema, err = s.withReferences(e.schemaVersionID)
			e.fault = cmp.Or(e.fault, err)
		}
	}
	return nil
}

type v2Schemas struct {
	versions map[string]v2SchemaVersion
	schemas  map[string]v2Schema
}

// schemas reads schema versions, then those that they refer to, and so on.
func (v v2) schemas(ctx context.Context, ids []string) (s v2Schemas, err error) {
	s.versions = map[string]v2SchemaVersion{}
	asked := map[string]bool{}
	var schemaIDs []string
	for len(ids) > 0 {
		versions, err := listAmong[v2SchemaVersion](ctx, v.api, "schemaVersions", "ids", ids)
		if err != nil {
			return s, err
		}
		for _, id := range ids {
			asked[id] = true
		}
		ids = nil
		for _, version := range versions {
			s.versions[version.ID] = version
			schemaIDs = append(schemaIDs, version.SchemaID)
			for _, reference := range version.References {
				if !asked[reference.ID] {
					ids = append(ids, reference.ID)
				}
			}
		}
	}
	s.schemas, err = byID[v2Schema](ctx, v.api, "schemas", schemaIDs)
	return s, err
}

func (s v2Schemas) withReferences(id string) (*Schema, error) {
	var all []Schema
	seen := map[string]bool{id: true}
	for queue := []string{id}; len(queue) > 0; queue = queue[1:] {
		version, found := s.versions[queue[0]]
		if !found {
			return nil, missing("schema version", queue[0])
		}
		schema, found := s.schemas[version.SchemaID]
		if !found {
			return nil, missing("schema", version.SchemaID)
		}
		all = append(all, Schema{Name: schema.Name, Version: version.Version, Type: schema.Type, Content: version.Content})
		for _, reference := range version.References {
			if !seen[reference.ID] {
				seen[reference.ID] = true
				queue = append(queue, reference.ID)
			}
		}
	}
	root := all[0]
	root.References = all[1:]
	return &root, nil
}
