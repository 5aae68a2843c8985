package mcpbridge

import (
	"encoding/json"

	"agy-wrap/internal/rawjson"
)

// objectRoot returns an input schema with an object at its root, since agy
// drops a tool that has any other. A union stays, and the properties of its
// branches are repeated at the root for readers that look no deeper.
func objectRoot(raw json.RawMessage) json.RawMessage {
	schema := rawjson.ParseObject(raw)
	if schema.Text("type") == "object" {
		return raw
	}
	schema = schema.With("type", "object")
	if schema.Get("properties") != nil {
		return schema.JSON()
	}
	return schema.With("properties", unionProperties(schema)).JSON()
}

// unionProperties returns the properties of all branches of schema. One that the
// branches define in different ways becomes an anyOf of those forms.
func unionProperties(schema rawjson.Object) rawjson.Object {
	type form struct{ name, value string }
	var names []string
	forms := make(map[string][]json.RawMessage)
	seen := make(map[form]bool)
	for _, branch := range branches(schema) {
		for _, p := range rawjson.ParseObject(branch).Object("properties") {
			if forms[p.Name] == nil {
				names = append(names, p.Name)
			}
			f := form{p.Name, string(p.Value)}
			if !seen[f] {
				seen[f] = true
				forms[p.Name] = append(forms[p.Name], p.Value)
			}
		}
	}
	var properties rawjson.Object
	for _, name := range names {
		value := forms[name][0]
		if len(forms[name]) > 1 {
			value = rawjson.Object{}.With("anyOf", rawjson.Array(forms[name])).JSON()
		}
		properties = append(properties, rawjson.Member{Name: name, Value: value})
	}
	return properties
}

// branches returns the schemas in the anyOf, oneOf and allOf of schema.
func branches(schema rawjson.Object) []json.RawMessage {
	var all []json.RawMessage
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		var list []json.RawMessage
		_ = json.Unmarshal(schema.Get(keyword), &list) // Anything but a list has no branches.
		all = append(all, list...)
	}
	return all
}
