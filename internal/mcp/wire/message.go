package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/rawjson"
)

// The methods that pass through the relay.
const (
	MethodListTools     = "tools/list"
	MethodCall          = "tools/call"
	MethodListResources = "resources/list"
	MethodListTemplates = "resources/templates/list"
	MethodRead          = "resources/read"
	MethodProgress      = "notifications/progress"
)

const maxBatch = 10000

var errNotJSON = errors.New("the line is not JSON")

// HandshakeVersions lists the versions of MCP that begin with initialize, the
// newest first.
func HandshakeVersions() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

// Implementation is how a client or a server introduces itself.
func Implementation(name, version string) *mcp.Implementation {
	return &mcp.Implementation{Name: name, Version: cmp.Or(version, "unknown")}
}

// Split returns the members of a batch, or else data as the only message.
func Split(data []byte) (messages []json.RawMessage, err error) {
	data = trim(data)
	if !json.Valid(data) {
		return nil, errNotJSON
	}
	if data[0] != '[' {
		return []json.RawMessage{data}, nil
	}
	// Counting takes no memory, while millions of empty messages would.
	var count []struct{}
	_ = json.Unmarshal(data, &count)
	if len(count) == 0 || len(count) > maxBatch {
		return nil, fmt.Errorf("a batch must have from 1 to %d messages", maxBatch)
	}
	err = json.Unmarshal(data, &messages)
	return messages, err
}

func trim(data []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))) }

// ProgressToken returns the token by which a request's params ask for progress,
// or nil. The SDK would round a large number.
func ProgressToken(params rawjson.Object) json.RawMessage {
	token := params.Object("_meta").Get("progressToken")
	if !isStringOrNumber(token) {
		return nil
	}
	return token
}

func isStringOrNumber(value json.RawMessage) bool {
	return len(value) > 0 && bytes.ContainsAny(value[:1], `"-0123456789`)
}
