package schema

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agy-wrap/internal/text"
)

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
	if s.MultipleOf != nil && *s.MultipleOf <= 0 {
		return fmt.Errorf("%s has a multipleOf that is not above 0", place)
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

// maxChecks limits the subschemas that one value is checked against, repeats included.
const maxChecks = 100_000

// checkEnds returns an error if the check of a value would not end, or not soon.
func (o outline) checkEnds() error {
	// checks is 0 for a place that has been entered and not left.
	checks := map[string]int{}
	var visit func(place string) error
	visit = func(place string) error {
		count, entered := checks[place]
		switch {
		case entered && count == 0:
			return fmt.Errorf("%s leads back to itself through $ref, so no check would end", place)
		case entered:
			return nil
		}
		checks[place], count = 0, 1
		for _, next := range o[place] {
			if err := visit(next); err != nil {
				return err
			}
			count += checks[next]
			if count > maxChecks {
				return fmt.Errorf("%s leads through $ref to more than the limit of %d subschemas", place, maxChecks)
			}
		}
		checks[place] = count
		return nil
	}
	for _, place := range slices.Sorted(maps.Keys(o)) {
		if err := visit(place); err != nil {
			return err
		}
	}
	return nil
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
