// Package relayenv carries a run's MCP setup from the wrapper, through agy's
// environment, to the relay that agy starts.
package relayenv

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/mcpbridge"
)

// Variable is set or cleared by every run of the wrapper.
const Variable = "AGY_WRAP_RELAY"

// CapVariable is the same for the relay of a tool cap. The global relay starts too, and
// must have no tools to offer.
const CapVariable = "AGY_WRAP_CAP_RELAY"

// version guards against a relay from another release: agy's config keeps
// naming the binary that first wrote the entry.
const version = "1"

// A Run is what the relay needs to know about the run that it serves.
type Run struct {
	// Configs are absolute paths, or inline JSON.
	Configs []string
	// Variables are the NAME=value entries that the configs refer to, for a run
	// that filters them out of agy's environment.
	Variables []string
	// Dir is where the run began, which agy need not keep for its servers.
	Dir string
	// Settings is the path of agy's saved settings.
	Settings string
	// Deny and Ask are the rules of the run's --settings.
	Deny, Ask []string
	// Lent is the config that a run in direct mode holds, so that a run
	// inside it does not wait for its own parent. Lender is that run's process id.
	Lent   string
	Lender int
	// Required says that the run fails without its servers, so that the relay waits for all.
	Required bool
	// report is the file in which the run reads the relay's messages, or "".
	report string
}

// Loan returns the part that every process inside a direct run is to know.
func (r Run) Loan() Run { return Run{Lent: r.Lent, Lender: r.Lender} }

// Query returns r in the form that [Decode] reads. It is a URL query, because that
// keeps paths that are not UTF-8.
func (r Run) Query() string {
	values := url.Values{"v": {version}, "config": r.Configs, "var": r.Variables, "deny": r.Deny, "ask": r.Ask}
	for key, value := range map[string]string{"dir": r.Dir, "settings": r.Settings, "lent": r.Lent} {
		if value != "" {
			values.Set(key, value)
		}
	}
	if r.Lender != 0 {
		values.Set("lender", strconv.Itoa(r.Lender))
	}
	if r.Required {
		values.Set("required", "1")
	}
	return values.Encode()
}

// Encode returns the variable's value.
func (r Run) Encode() (string, error) {
	// Each system's limit on one variable, less a margin.
	limit := 120000
	if runtime.GOOS == "windows" {
		limit = 32000
	}
	value := r.Query()
	if len(value) > limit {
		return "", fmt.Errorf("inline or piped MCP configs and rules take %d bytes of agy's environment, more than the limit of %d; give the config as a regular file", len(value), limit)
	}
	return value, nil
}

// Decode reads the variable's value. "" is a run without servers.
func Decode(value string) (Run, error) {
	values, err := url.ParseQuery(value)
	if err != nil || (value != "" && values.Get("v") != version) {
		return Run{}, errors.New(Variable + " was not set by this release; run `agy-wrap setup mcp` with the binary that you use")
	}
	lender, _ := strconv.Atoi(values.Get("lender"))
	return Run{
		Configs: values["config"], Variables: values["var"], Dir: values.Get("dir"), Settings: values.Get("settings"),
		Deny: values["deny"], Ask: values["ask"], Lent: values.Get("lent"), Lender: lender,
		Required: values.Has("required"), report: values.Get("report"),
	}, nil
}

// Rules returns the saved rules as they are now, together with the run's. Both
// apply, because it is not known how far --settings replaces the saved ones.
func (r Run) Rules() (mcpbridge.Rules, error) {
	saved, err := config.Saved(r.Settings)
	return mcpbridge.Rules{Allow: saved.Allow, Deny: append(saved.Deny, r.Deny...), Ask: append(saved.Ask, r.Ask...)}, err
}

// A report has a line for each message, which begins with one of these.
const warningLine, missingLine = "warning: ", "missing: "

// WithReport adds to a value of the variable the file in which the run reads the
// relay's messages.
func WithReport(value, path string) string { return value + "&report=" + url.QueryEscape(path) }

// Warn passes a message of one line to the run, if that still listens.
func (r Run) Warn(message string) { r.write(warningLine + message) }

// Missing is [Run.Warn] for a message that agy begins without a server.
func (r Run) Missing(message string) { r.write(missingLine + message) }

func (r Run) write(line string) {
	// A run that has become agy has removed the file, which must stay gone.
	f, err := os.OpenFile(r.report, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, _ = f.WriteString(line + "\n") // The message is in agy's log too.
		_ = f.Close()
	}
}

// ParseReport reads a line of a report.
func ParseReport(line string) (message string, missing bool) {
	message, missing = strings.CutPrefix(line, missingLine)
	return strings.TrimPrefix(message, warningLine), missing
}
