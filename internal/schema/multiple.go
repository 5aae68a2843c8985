package schema

import (
	"math/big"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// divideExactly rewrites each multipleOf under s to pass the numbers in value that are
// multiples as decimals. The library divides floats, for which 19.99 is no multiple of 0.01.
func divideExactly(s *jsonschema.Schema, value any) {
	for _, sub := range subschemas(s) {
		divideExactly(sub.schema, value)
	}
	if s.MultipleOf == nil {
		return
	}
	numbers := map[float64]bool{}
	addNumbers(numbers, value)
	multiples, others := []any{}, []any{}
	divisor := decimal(*s.MultipleOf)
	for n := range numbers {
		if new(big.Rat).Quo(decimal(n), divisor).IsInt() {
			multiples = append(multiples, n)
		} else {
			others = append(others, n)
		}
	}
	// Either list tells them apart, and the library searches it for every number.
	original := &jsonschema.Schema{MultipleOf: s.MultipleOf}
	exact := &jsonschema.Schema{If: &jsonschema.Schema{Enum: others}, Then: original}
	if len(multiples) < len(others) {
		exact = &jsonschema.Schema{If: &jsonschema.Schema{Enum: multiples}, Else: original}
	}
	s.MultipleOf, s.AllOf = nil, append(s.AllOf, exact)
}

// decimal returns the shortest decimal that reads as f, which is how JSON had it.
func decimal(f float64) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64)) // JSON has no NaN or infinity.
	return r
}

func addNumbers(numbers map[float64]bool, value any) {
	switch value := value.(type) {
	case float64:
		numbers[value] = true
	case []any:
		for _, item := range value {
			addNumbers(numbers, item)
		}
	case map[string]any:
		for _, member := range value {
			addNumbers(numbers, member)
		}
	}
}
