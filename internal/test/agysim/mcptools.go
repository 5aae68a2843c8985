package main

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/agysim/store"
)

func (s *server) eagerName(tool *mcp.Tool) string { return "mcp_" + s.Name + "_" + tool.Name }

// eagerDeclarations are the servers' tools that an endpoint's model is offered by name.
func (s *servers) eagerDeclarations() (all []declaration) {
	for _, one := range s.visible() {
		for _, tool := range one.eager {
			d := declaration{Name: one.eagerName(tool), Description: tool.Description, JSONSchema: jsonLine(tool.InputSchema)}
			var schema struct{ Properties map[string]json.RawMessage }
			_ = json.Unmarshal(d.JSONSchema, &schema) // a tool may have no properties
			d.arguments = slices.Collect(maps.Keys(schema.Properties))
			all = append(all, d)
		}
	}
	return all
}

// asLazy returns the call of an eager tool as one of call_mcp_tool, and any other as it is.
func (s *servers) asLazy(call store.Call) store.Call {
	for _, one := range s.visible() {
		for _, tool := range one.eager {
			if one.eagerName(tool) == call.Name {
				return mcpCall{json.RawMessage(call.Args), one.Name, tool.Name}.call()
			}
		}
	}
	return call
}

func (s *servers) haveResources() bool {
	return slices.ContainsFunc(s.visible(), func(one *server) bool {
		declared := one.client.InitializeResult().Capabilities
		return declared != nil && declared.Resources != nil
	})
}

func (s *server) readResource(ctx context.Context, uri string) (text string, err error) {
	resource, err := s.client.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return "", err
	}
	for _, part := range resource.Contents {
		text += part.Text
	}
	return text, nil
}
