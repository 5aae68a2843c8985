// Package relayenv carries a run's MCP setup from the wrapper, through agy's
// environment, to the relay that agy starts.
package relayenv

import (
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strconv"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/mcp/warnport"
	"agy-wrap/mcpbridge"
)

// Variable is set or cleared by every run of the wrapper.
const Variable = "AGY_WRAP_RELAY"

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
	// warnPort is where the run hears warnings, or "".
	warnPort string
}

// WithWarnPort adds the address of a [warnport.Port] to a value of the variable.
func WithWarnPort(value, address string) string { return value + "&warn=" + url.QueryEscape(address) }

// Warn writes message to the run's own stderr, if that can be reached.
func (r Run) Warn(message string) {
	if r.warnPort != "" {
		warnport.Send(r.warnPort, message)
	}
}

// Loan returns the part that every process inside a direct run is to know.
func (r Run) Loan() Run { return Run{Lent: r.Lent, Lender: r.Lender} }

// Encode returns the variable's value. It is a URL query, because that keeps
// paths that are not UTF-8.
func (r Run) Encode() (string, error) {
	values := url.Values{"v": {version}, "config": r.Configs, "var": r.Variables, "deny": r.Deny, "ask": r.Ask}
	for key, value := range map[string]string{"dir": r.Dir, "settings": r.Settings, "lent": r.Lent} {
		if value != "" {
			values.Set(key, value)
		}
	}
	if r.Lender != 0 {
		values.Set("lender", strconv.Itoa(r.Lender))
	}
	// Each system's limit on one variable, less a margin.
	limit := 120000
	if runtime.GOOS == "windows" {
		limit = 32000
	}
	value := values.Encode()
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
		warnPort: values.Get("warn"),
	}, nil
}

// Rules returns the saved rules as they are now, together with the run's. Both
// apply, because it is not known how far --settings replaces the saved ones.
func (r Run) Rules() (mcpbridge.Rules, error) {
	saved, err := config.Saved(r.Settings)
	return mcpbridge.Rules{Allow: saved.Allow, Deny: append(saved.Deny, r.Deny...), Ask: append(saved.Ask, r.Ask...)}, err
}
