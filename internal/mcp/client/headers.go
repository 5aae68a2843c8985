package client

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"agy-wrap/internal/rawjson"
)

// A stateless server's tool can mark arguments that each call must repeat in HTTP
// headers. The SDK can add those, but forgets its tools whenever a change is
// announced, a list is being fetched or a session begins, and then sends none.
const (
	headerMark           = "x-mcp-header"
	argumentHeaderPrefix = "Mcp-Param-"
	// maxMarkDepth is how many objects deep a marked argument may be.
	maxMarkDepth = 100
)

// markedSchemas maps the name of each tool that marks an argument to its input schema.
type markedSchemas map[string]rawjson.Object

func findMarkedSchemas(tools []rawjson.Object) markedSchemas {
	schemas := make(markedSchemas)
	for _, tool := range tools {
		schema := tool.Get("inputSchema")
		if bytes.Contains(schema, []byte(headerMark)) {
			schemas[tool.Text("name")] = rawjson.ParseObject(schema)
		}
	}
	return schemas
}

// headers returns the headers that repeat the marked arguments in a call's params.
func (schemas markedSchemas) headers(params rawjson.Object) http.Header {
	schema, ok := schemas[params.Text("name")]
	if !ok {
		return nil
	}
	return argumentHeaders(schema, params.Object("arguments"), 1)
}

func argumentHeaders(schema, arguments rawjson.Object, depth int) http.Header {
	headers := make(http.Header)
	for _, member := range schema.Object("properties") {
		if !bytes.Contains(member.Value, []byte(headerMark)) {
			continue
		}
		property := rawjson.ParseObject(member.Value)
		argument := arguments.Get(member.Name)
		name := property.Text(headerMark)
		value, ok := headerValue(argument)
		if name != "" && ok {
			headers.Set(argumentHeaderPrefix+name, value)
		}
		inner := rawjson.ParseObject(argument)
		if inner != nil && depth < maxMarkDepth {
			maps.Copy(headers, argumentHeaders(property, inner, depth+1))
		}
	}
	return headers
}

// headerValue returns a string, a number or a boolean as a header gives it.
func headerValue(argument json.RawMessage) (value string, ok bool) {
	literal := string(argument)
	if strings.HasPrefix(literal, `"`) {
		return headerText(rawjson.Text(argument)), true
	}
	number, err := strconv.ParseFloat(literal, 64)
	if err == nil && strings.ContainsAny(literal, ".eE") {
		return strconv.FormatFloat(number, 'f', -1, 64), true
	}
	return literal, err == nil || literal == "true" || literal == "false"
}

// headerText returns s itself, or in MCP's Base64 form if a header would alter it.
func headerText(s string) string {
	const opening, closing = "=?base64?", "?="
	unprintable := strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
	looksEncoded := strings.HasPrefix(s, opening) && strings.HasSuffix(s, closing)
	if unprintable || looksEncoded || s != strings.TrimSpace(s) {
		return opening + base64.StdEncoding.EncodeToString([]byte(s)) + closing
	}
	return s
}
