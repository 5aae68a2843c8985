package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Demands are what a request asks of the reply.
type Demands struct {
	// Call asks for a tool call, OneCall for at most one, and Tool, unless it is "",
	// for calls of no other tool.
	Call, OneCall bool
	Tool          string
	// JSON asks that a reply without calls be one JSON value, and Object that it be an
	// object. Schema, unless it is nil, describes it.
	JSON, Object bool
	Schema       json.RawMessage
}

// Check returns how a whole reply falls short: by a call of one of tools that cannot be
// used, or by a demand that it does not meet. fits, unless it is nil, checks d.Schema.
func (d Demands) Check(reply string, tools []Tool, fits func(answer string) error) error {
	calls, err := callsIn(reply, tools)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if d.Tool != "" && call.Name != d.Tool {
			return fmt.Errorf(`"tool_choice" names %.80q, but the model called %.80q`, d.Tool, call.Name)
		}
	}
	switch {
	case d.Call && len(calls) == 0:
		return errors.New(`"tool_choice" asks for a tool call, but the model made none`)
	case d.OneCall && len(calls) > 1:
		return fmt.Errorf(`"parallel_tool_calls" is false, but the model made %d calls`, len(calls))
	case len(calls) > 0 || !d.JSON:
		return nil
	case !json.Valid([]byte(reply)):
		return errors.New(`"response_format" asks for JSON, but the answer is not one JSON value`)
	case d.Object && !strings.HasPrefix(strings.TrimSpace(reply), "{"):
		return errors.New(`"response_format" asks for a JSON object, but the answer is another value`)
	case fits != nil:
		return fits(reply)
	}
	return nil
}

func callsIn(reply string, tools []Tool) ([]Call, error) {
	if len(tools) == 0 {
		return nil, nil
	}
	s := Splitter{Tools: tools}
	_, calls := s.Feed(reply)
	_, last, err := s.Close()
	return append(calls, last...), err
}
