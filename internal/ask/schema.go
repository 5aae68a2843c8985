package ask

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// A schema goes to agy in an argument, since its file may be a pipe.
const (
	maxSchemaBytes = 100_000
	maxSchemaDepth = 100
)

// A Schema is a JSON Schema for an answer.
type Schema struct {
	compact  string
	resolved *jsonschema.Resolved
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
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if !rawjson.NestsWithin(data, maxSchemaDepth) {
		return nil, fmt.Errorf("it nests deeper than the limit of %d levels", maxSchemaDepth)
	}
	var root jsonschema.Schema
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("it is no JSON Schema: %w", err)
	}
	if root.Type != "object" {
		return nil, errors.New(`agy answers only with an object; give the schema "type": "object", and put the rest under "properties"`)
	}
	links := outline{}
	if err := links.add("#", &root, false); err != nil {
		return nil, err
	}
	if at := links.loop(); at != "" {
		return nil, fmt.Errorf("%s leads back to itself through $ref, so no check would end", at)
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, err
	}
	// The library names a draft that it lacks only when it is given a value.
	if err := resolved.Validate(nil); err != nil && strings.HasPrefix(err.Error(), "cannot validate version") {
		return nil, err
	}
	return &Schema{compact.String(), resolved}, nil
}

// Check returns an error unless answer is an object that fits the schema.
func (s *Schema) Check(answer string) error {
	var object map[string]any
	if err := json.Unmarshal([]byte(answer), &object); err != nil || object == nil {
		return errors.New("the answer is no JSON object")
	}
	if err := s.resolved.Validate(object); err != nil {
		return fmt.Errorf("the answer does not fit the schema: %s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return nil
}

// An outline maps the place of each subschema to those that check the same value.
// It finds the faults that the library would show only after the turn: a type that
// nothing has, and a loop, which would overflow the stack.
type outline map[string][]string

// add takes in s, which lies at place. embedded says that it is under a second $id.
func (o outline) add(place string, s *jsonschema.Schema, embedded bool) error {
	known := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, t := range append([]string{s.Type}, s.Types...) {
		if t != "" && !slices.Contains(known, t) {
			return fmt.Errorf("%s has the unknown type %q%s", place, t, text.DidYouMean(t, known))
		}
	}
	embedded = embedded || (place != "#" && s.ID != "" && !strings.HasPrefix(s.ID, "#"))
	if ref := s.Ref + s.DynamicRef; ref != "" {
		target, err := url.PathUnescape(ref)
		if err != nil || embedded || s.DynamicRef != "" || !strings.HasPrefix(ref+"/", "#/") {
			return fmt.Errorf(`%s refers to %q; only a $ref from the top of this file is followed, as in "#/$defs/name"`, place, ref)
		}
		o[place] = append(o[place], target)
	}
	for _, sub := range subschemas(s) {
		if sub.sameValue {
			o[place] = append(o[place], place+sub.path)
		}
		if err := o.add(place+sub.path, sub.schema, embedded); err != nil {
			return err
		}
	}
	return nil
}

// loop returns a place that leads back to itself, or "".
func (o outline) loop() string {
	entered, left := map[string]bool{}, map[string]bool{}
	var visit func(places []string) string
	visit = func(places []string) string {
		for _, place := range places {
			switch {
			case left[place]:
				continue
			case entered[place]:
				return place
			}
			entered[place] = true
			if at := visit(o[place]); at != "" {
				return at
			}
			left[place] = true
		}
		return ""
	}
	return visit(slices.Sorted(maps.Keys(o)))
}

// A subschema lies at path, a JSON Pointer from its parent.
type subschema struct {
	path      string
	schema    *jsonschema.Schema
	sameValue bool
}

func subschemas(s *jsonschema.Schema) (all []subschema) {
	add := func(keyword, key string, sub *jsonschema.Schema) {
		sameValue := slices.Contains(strings.Fields("allOf anyOf oneOf not if then else dependentSchemas dependencies"), keyword)
		if sub != nil {
			all = append(all, subschema{"/" + keyword + key, sub, sameValue})
		}
	}
	for keyword, sub := range map[string]*jsonschema.Schema{
		"not": s.Not, "if": s.If, "then": s.Then, "else": s.Else, "items": s.Items, "contains": s.Contains,
		"additionalItems": s.AdditionalItems, "unevaluatedItems": s.UnevaluatedItems, "propertyNames": s.PropertyNames,
		"additionalProperties": s.AdditionalProperties, "unevaluatedProperties": s.UnevaluatedProperties,
		"contentSchema": s.ContentSchema,
	} {
		add(keyword, "", sub)
	}
	for keyword, list := range map[string][]*jsonschema.Schema{
		"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf, "prefixItems": s.PrefixItems, "items": s.ItemsArray,
	} {
		for i, sub := range list {
			add(keyword, "/"+strconv.Itoa(i), sub)
		}
	}
	for keyword, named := range map[string]map[string]*jsonschema.Schema{
		"properties": s.Properties, "patternProperties": s.PatternProperties, "$defs": s.Defs, "definitions": s.Definitions,
		"dependentSchemas": s.DependentSchemas, "dependencies": s.DependencySchemas,
	} {
		for name, sub := range named {
			add(keyword, "/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name), sub)
		}
	}
	slices.SortFunc(all, func(a, b subschema) int { return strings.Compare(a.path, b.path) })
	return all
}
