package agy

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"agy-wrap/internal/text"
)

const maxFrontMatterBytes = 64 << 10

// A field is a top-level key of front matter, with its value. The key is in lower
// case and has no "-" or "_", so that no spelling that agy might accept is missed.
type field struct {
	key   string
	value *yaml.Node
}

// readFrontMatter returns the fields of a Markdown file, or none if it has no front
// matter. A repeated key is returned each time, and aliases are never expanded.
func readFrontMatter(path string) ([]field, error) {
	data, whole, err := ReadStart(path, maxFrontMatterBytes)
	if err != nil {
		return nil, err
	}
	content := text.Unix(text.From(data))
	if !whole {
		content = content[:strings.LastIndex(content, "\n")+1] // Half a line could pass for "---".
	}
	content = strings.TrimSpace(content)
	if !strings.HasPrefix(content, "---") && (content != "" || whole) {
		return nil, nil
	}
	// The YAML starts on the next line, unless the first holds more than the dashes.
	first, rest, _ := strings.Cut(content, "\n")
	if strings.TrimSpace(first) == "---" {
		content = "\n" + rest
	}
	front, _, closed := strings.Cut(content+"\n", "\n---\n")
	if !closed && !whole {
		return nil, fmt.Errorf("its front matter is larger than %d KiB", maxFrontMatterBytes>>10)
	}
	var document yaml.Node
	err = yaml.Unmarshal([]byte(front), &document)
	if err != nil {
		err = yaml.Unmarshal([]byte(plainDescription(front)), &document)
	}
	if err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || isEmpty(document.Content[0]) {
		return nil, nil
	}
	return fieldsOf(document.Content[0])
}

// plainDescription takes the colons out of an unquoted description, where agy accepts them
// and YAML does not. Nothing that could open or close another value is touched.
func plainDescription(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		value, ok := strings.CutPrefix(line, "description: ")
		// YAML also ends a line at these four characters, and a key may follow.
		if ok && strings.IndexAny(strings.TrimSpace(value), `"'[{&*!|>`) != 0 && !strings.ContainsAny(value, "\r\u0085\u2028\u2029") {
			lines[i] = "description: " + strings.ReplaceAll(value, ":", ";")
		}
	}
	return strings.Join(lines, "\n")
}

func fieldsOf(mapping *yaml.Node) (fields []field, err error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, errors.New("its front matter is no mapping")
	}
	separators := strings.NewReplacer("-", "", "_", "")
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind != yaml.ScalarNode || key.ShortTag() != "!!str" {
			return nil, fmt.Errorf("line %d has a key that is no plain word", key.Line)
		}
		// Upper case comes first, since that folds the likes of "ſ" too.
		folded := strings.ToLower(strings.ToUpper(separators.Replace(key.Value)))
		fields = append(fields, field{folded, mapping.Content[i+1]})
	}
	return fields, nil
}

// isEmpty reports whether a value is null, "", [] or {}.
func isEmpty(value *yaml.Node) bool {
	if value.Kind == yaml.AliasNode || len(value.Content) > 0 {
		return false
	}
	return value.Value == "" || (value.Style == 0 && value.ShortTag() == "!!null")
}

// word returns the text of a scalar value, or "".
func word(value *yaml.Node) string {
	if value.Kind != yaml.ScalarNode {
		return ""
	}
	return value.Value
}
