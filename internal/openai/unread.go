package openai

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These are the members that are read, followed by those that cannot change an answer.
const (
	requestMembers = "model reasoning_effort stream stream_options n messages system instructions tools functions " +
		"tool_choice function_call parallel_tool_calls response_format " +
		"user metadata store service_tier safety_identifier prompt_cache_key prompt_cache_retention"
	toolMembers    = "type function name description parameters strict cache_control"
	messageMembers = "role content refusal id type status annotations cache_control"
)

// membersOf returns the members that a message of this role may have unnamed.
func membersOf(role Role) string {
	switch role {
	case Assistant:
		return messageMembers + " tool_calls function_call reasoning reasoning_content reasoning_details"
	case ToolResult:
		return messageMembers + " tool_call_id name"
	}
	return messageMembers
}

// unreadMembers returns the members of a JSON object that have a value and are not
// among the words of known.
func unreadMembers(object []byte, known string) (unread []string) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // What is no object has no members.
	names := strings.Fields(known)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := members[name]
		empty := len(value) <= len("null") && slices.Contains([]string{"null", `""`, "[]", "{}"}, string(value))
		if !empty && !slices.Contains(names, strings.ToLower(name)) {
			unread = append(unread, name)
		}
	}
	return unread
}

// noteUnread adds the unread members of object to r.Unread, each followed by where.
func (r *ChatRequest) noteUnread(object []byte, known, where string) {
	for _, name := range unreadMembers(object, known) {
		r.addUnread(fmt.Sprintf("%.40q%s", name, where))
	}
}

// addUnread keeps r.Unread short enough for one warning.
func (r *ChatRequest) addUnread(what string) {
	const most = 20
	switch {
	case len(r.Unread) > most || slices.Contains(r.Unread, what):
	case len(r.Unread) == most:
		r.Unread = append(r.Unread, "and more")
	default:
		r.Unread = append(r.Unread, what)
	}
}
