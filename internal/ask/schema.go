package ask

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/schema"
	"agy-wrap/internal/text"
)

// A schema goes to agy in an argument, since its file may be a pipe.
const maxSchemaBytes = 100_000

// A Schema is a JSON Schema for an answer that is an object.
type Schema struct {
	*schema.Schema
	// compact is the form that agy is given.
	compact string
}

// ReadSchema reads the schema at path. It fetches nothing that the schema refers to.
func ReadSchema(path string) (*Schema, error) {
	source, err := text.ReadFile(path, maxSchemaBytes)
	if err != nil {
		return nil, fmt.Errorf("--schema: %w", err)
	}
	s, err := parseSchema([]byte(source))
	if err != nil {
		return nil, fmt.Errorf("--schema %s: %w", path, err)
	}
	return s, nil
}

func parseSchema(data []byte) (*Schema, error) {
	checker, err := schema.Parse(data)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, err
	}
	root := withRootInline(rawjson.ParseObject(compact.Bytes()))
	if root.Text("type") != "object" {
		return nil, errors.New(`agy answers only with an object; give the schema "type": "object", and put the rest under "properties"`)
	}
	return &Schema{checker, string(root.JSON())}, nil
}

// withRootInline copies into a root without a type the schema that it stands for, by
// $ref or an allOf of one, as pydantic writes a recursive model. agy wants the type at
// the top. The references must not form a loop.
func withRootInline(root rawjson.Object) rawjson.Object {
	inline := root
	for inline.Get("type") == nil {
		var target rawjson.Object
		var all []json.RawMessage
		switch {
		case inline.Get("$ref") != nil:
			target, inline = referredTo(root, inline.Text("$ref")), inline.Without("$ref")
		case json.Unmarshal(inline.Get("allOf"), &all) == nil && len(all) == 1:
			target, inline = rawjson.ParseObject(all[0]), inline.Without("allOf")
		default:
			return inline
		}
		for _, member := range target {
			if inline.Get(member.Name) == nil {
				inline = inline.With(member.Name, target.Get(member.Name))
			}
		}
	}
	return inline
}

// referredTo returns the object under root that a reference such as "#/$defs/name" leads to.
func referredTo(root rawjson.Object, ref string) rawjson.Object {
	pointer, _ := url.PathUnescape(ref) // The schema has been checked.
	for _, name := range strings.Split(pointer, "/")[1:] {
		root = root.Object(strings.NewReplacer("~1", "/", "~0", "~").Replace(name))
	}
	return root
}
