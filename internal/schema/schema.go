// Package schema checks an answer against a JSON Schema. It fetches nothing that a
// schema refers to.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agy-wrap/internal/rawjson"
)

// The limits of a schema.
const (
	MaxBytes = 1 << 20
	maxDepth = 100
)

// A Schema is a JSON Schema that answers can be checked against.
type Schema struct{ root *jsonschema.Schema }

// Parse reads a schema, and fails for one that it could not check an answer against.
func Parse(data []byte) (*Schema, error) {
	switch {
	case len(data) > MaxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", MaxBytes)
	case !rawjson.NestsWithin(data, maxDepth):
		return nil, fmt.Errorf("it nests deeper than the limit of %d levels", maxDepth)
	}
	var root jsonschema.Schema
	if err := json.Unmarshal(data, &root); err != nil {
		return nil, locate(data, err)
	}
	links := outline{}
	if err := links.add("#", &root, false); err != nil {
		return nil, err
	}
	if err := links.checkEnds(); err != nil {
		return nil, err
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, err
	}
	// The library names a draft that it lacks only when it is given a value.
	if err := resolved.Validate(nil); err != nil && strings.HasPrefix(err.Error(), "cannot validate version") {
		return nil, err
	}
	return &Schema{&root}, nil
}

// Check returns an error unless answer is one JSON value that fits the schema.
func (s *Schema) Check(answer string) error {
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		return errors.New("the answer is not JSON")
	}
	root := s.root.CloneSchemas()
	divideExactly(root, value)
	resolved, err := root.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return fmt.Errorf("the answer does not fit the schema: %s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return nil
}
