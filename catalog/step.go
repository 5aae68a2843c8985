package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The step types that are read by their own fields.
const (
	typeUser       = 14
	typePlanner    = 15
	typeError      = 17
	typeCheckpoint = 23
	typeSystem     = 101
	typeGeneric    = 132
)

const (
	statusPending     = 1
	statusRunning     = 2
	statusDone        = 3
	statusInvalid     = 4
	statusCleared     = 5
	statusCanceled    = 6
	statusError       = 7
	statusGenerating  = 8
	statusWaiting     = 9
	statusQueued      = 11
	statusInterrupted = 12
)

func running(status int64) bool {
	return slices.Contains([]int64{statusPending, statusRunning, statusGenerating, statusWaiting, statusQueued}, status)
}

func failed(status int64) bool {
	return status == statusError || status == statusInvalid || status == statusCanceled || status == statusInterrupted
}

// A step is a row of the database or a line of a transcript.
type step struct {
	index  int
	status int64
	time   time.Time
	role   Role // "" for agy's bookkeeping, which is not shown
	// typeName stands in for a tool's name that a transcript does not give.
	typeName string

	text, thinking string
	calls          []call // those that a reply announces
	call           call   // the one that a tool step answers
	title          string // from a checkpoint
	problem        string // why a reply failed

	usage       *Usage
	retried     []Usage // the attempts before that of usage; only reader.calls sets it
	modelNumber int64
	model       string // set from where a transcript says that the model changed
	modelID     string // on the lines of some transcripts
	execution   string // the turn that a reply belongs to; only reader.calls sets it
	// owner is the conversation that made the step: another one, in a fork.
	owner string

	// lacking marks a step whose text the database has lost, or holds in a form
	// that is not known. The transcript may have it.
	lacking bool
	// unsure marks a checkpoint that does not say whether it compacted.
	unsure bool
}

type call struct{ id, name, args string }

func decodeCall(m message) call { return call{m.text(1), m.text(2), m.text(3)} }

// decodeMetadata reads the part of a step that also has a small column of its own.
func decodeMetadata(index int64, metadata message) step {
	s := step{index: int(index), time: metadata.time(1), owner: metadata.text(20, 4)}
	if u := usageIn(metadata); u != nil {
		if usage := decodeUsage(u); usage != (Usage{}) {
			s.usage, s.modelNumber = &usage, u.int(1)
		}
	}
	return s
}

func decodeUsage(u message) Usage {
	return Usage{Input: count(u.int(2)), Output: count(u.int(3)), CacheWrite: count(u.int(4)), CacheRead: count(u.int(5)), Thinking: count(u.int(9))}
}

// usageIn returns the usage of a step's last attempt, or nil. Some versions keep a
// checkpoint's only in the list of attempts.
func usageIn(metadata message) (usage message) {
	if usage = metadata.at(9); len(usage) > 0 {
		return usage
	}
	for attempt := range metadata.each(28) {
		if u := attempt.at(2); len(u) > 0 {
			usage = u
		}
	}
	return usage
}

// count discards what cannot be the tokens of one call, so that no sum overflows.
func count(n int64) int64 {
	if n < 0 || n > 1<<32 {
		return 0
	}
	return n
}

func decodeStep(index, typ, status int64, payload message) step {
	s := decodeMetadata(index, payload.at(5))
	s.status, s.lacking = status, status == statusCleared
	if payload.at(5, 4) != nil {
		s.decodeTool(payload)
		return s
	}
	switch typ {
	case typeUser:
		s.role, s.text = RoleUser, prompt(payload)
		s.lacking = s.lacking && s.text == ""
	case typePlanner:
		s.role, s.text, s.thinking = RoleAssistant, answer(payload), thinking(payload)
		s.problem = errorText(payload.at(31))
		for c := range payload.at(20).each(7) {
			s.calls = append(s.calls, decodeCall(c))
		}
	case typeCheckpoint:
		s.title = checkpointTitle(payload)
		s.unsure = (s.lacking || status == statusDone) && payload.int(30, 9) == 0 && len(payload.at(30, 5)) == 0
		if compacts(status, payload) {
			s.role, s.text = RoleCompaction, payload.text(30, 5)
		}
	case typeError:
		s.role, s.text = RoleError, cmp.Or(errorText(payload.at(24, 3)), errorText(payload.at(31)))
	case typeSystem:
		s.role, s.text = RoleNotice, systemText(payload.text(114, 1))
	case typeGeneric:
		s.decodeTool(payload)
	case 1, 2, 27, 89, 90, 98, 99, 116, 139: // Markers, reminders, rules and knowledge that agy feeds the model.
		s.lacking = false
	default:
		if toolOutput(payload) != "" {
			s.decodeTool(payload)
			break
		}
		s.role, s.text = RoleError, errorText(payload.at(31))
		if s.text == "" {
			s.role, s.text, s.lacking = RoleNotice, fmt.Sprintf("(a step of type %d)", typ), true
		}
	}
	return s
}

func (s *step) decodeTool(payload message) {
	s.role, s.call, s.typeName = RoleTool, decodeCall(payload.at(5, 4)), "tool"
	s.text = withProblem(toolOutput(payload), errorText(payload.at(31)))
	s.lacking = s.text == ""
	if rejected := payload.int(28, 14) != 0; rejected {
		s.status = statusCanceled
	}
	if s.call.args != "" {
		return
	}
	args := map[string]string{}
	for pair := range payload.at(140).each(1) {
		args[pair.text(1)] = pair.text(2)
	}
	if command := payload.text(28, 23); command != "" {
		args["CommandLine"] = command
	}
	data, _ := json.Marshal(args) // Strings always can be.
	s.call.args = string(data)
}

// withProblem adds an error to a tool's output, unless that already tells it.
func withProblem(output, problem string) string {
	if output == "" || strings.Contains(output, problem) {
		return cmp.Or(output, problem)
	}
	return output + "\n" + problem
}

// toolOutput reads a result by the body that the step has, since a GENERIC step
// may wrap one of the older steps that were particular to a tool.
func toolOutput(payload message) string {
	if result := payload.at(140, 2); result != nil {
		if text := result.text(1); text != "" {
			return withoutTimePair(text)
		}
		payload = result.at(6, 2)
	}
	var out strings.Builder
	if command := payload.at(28); command != nil {
		out.Write(command.at(21, 1))
		if code := int32(command.int(6)); code != 0 {
			fmt.Fprintf(&out, "\nThe command exited with code %d.", code)
		}
		return strings.TrimPrefix(out.String(), "\n")
	}
	for file := range payload.at(15).each(3) {
		out.Write(file.at(1))
		if file.int(2) != 0 {
			out.WriteByte('/')
		}
		out.WriteByte('\n')
	}
	for hit := range payload.at(13).each(4) {
		fmt.Fprintf(&out, "%s:%d:%s\n", hit.text(1), hit.int(2), hit.text(3))
	}
	// A file's contents, a search, an edit, an MCP tool, a subagent.
	return cmp.Or(payload.text(14, 4), payload.text(13, 3), out.String(), payload.text(10, 26), payload.text(47, 3), payload.text(143, 5))
}

func errorText(details message) string {
	return cmp.Or(details.text(1), details.text(2), details.text(3))
}

func checkpointTitle(payload message) string {
	return firstLine(cmp.Or(payload.text(30, 10), payload.text(30, 4)))
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return line
}

// prompt returns a user step's text. A cleared step keeps only the parts.
func prompt(payload message) string {
	input := payload.at(19)
	if typed := input.text(2); typed != "" {
		return typed
	}
	var parts strings.Builder
	for part := range input.each(3) {
		parts.Write(part.at(1))
	}
	return cmp.Or(parts.String(), input.text(1))
}

func thinking(payload message) string { return cmp.Or(payload.text(20, 3), payload.text(20, 16)) }

func answer(payload message) string {
	if text := payload.text(20, 1); text != "" {
		return text
	}
	return payload.text(20, 8)
}

// compacts reports whether a checkpoint replaced the history before it. Most
// only gave the conversation a title.
func compacts(status int64, payload message) bool {
	body := payload.at(30)
	switch {
	case body.int(9) != 0:
		return false
	case len(body.at(5)) > 0:
		return true
	case status == statusCleared:
		// The flag went with the body, but a title is made from a short
		// excerpt and a summary from the whole context.
		const longestExcerpt = 4000
		usage := usageIn(payload.at(5))
		return usage == nil || usage.int(2)+usage.int(5) > longestExcerpt
	}
	return status == statusDone
}
