package mcpbridge

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
)

// A Server is one MCP server: HTTP if it has a URL, else stdio.
type Server struct {
	Name string

	URL     string
	Headers map[string]string

	Command string
	Args    []string
	Env     map[string]string
	Cwd     string

	// IncludeTools, unless nil, lists the only tools on offer, and
	// ExcludeTools takes tools away. In both, * stands for any text.
	IncludeTools, ExcludeTools []string
	// Eager names the tools that agy is to show the model from the start.
	Eager []string
	// Timeout limits one relayed call; 0 is no limit.
	Timeout time.Duration

	// sse says that the config names the legacy transport.
	sse bool
	// forAgy are the members of the definition that [File.Lend] passes on as they are.
	forAgy rawjson.Object
}

// Unrelayed names the keys in the server's definition that only agy itself can act on.
func (s Server) Unrelayed() (keys []string) {
	for _, member := range s.forAgy.Without("tools") {
		keys = append(keys, member.Name)
	}
	for _, tool := range s.forAgy.Object("tools") {
		for _, option := range rawjson.ParseObject(tool.Value).Without("eager") {
			keys = append(keys, "tools."+tool.Name+"."+option.Name)
		}
	}
	return keys
}

// Offers reports whether the server's tool lists let a tool through.
func (s Server) Offers(tool string) bool {
	matches := func(pattern string) bool { return match(pattern, tool) }
	return (s.IncludeTools == nil || slices.ContainsFunc(s.IncludeTools, matches)) &&
		!slices.ContainsFunc(s.ExcludeTools, matches)
}

// hasCredentials reports whether the config gives an Authorization header, in any letter case.
func (s Server) hasCredentials() bool {
	for name, value := range s.Headers {
		if strings.EqualFold(name, "Authorization") && value != "" {
			return true
		}
	}
	return false
}

// match reports whether name fits a pattern in which only * is special.
func match(pattern, name string) bool {
	prefix, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return prefix == name
	}
	name, ok := strings.CutPrefix(name, prefix)
	for ok {
		var part string
		part, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// errUnwanted stands for a definition that is left out on purpose.
var errUnwanted = errors.New("not wanted")

// fields reads the members of one object and remembers the first fault. It
// walks the syntax tree because reflection would cost every turn more.
type fields struct {
	doc       *jsonc.Doc
	object    *jsonc.Value
	env       environ.Env
	variables []string
	expanded  int
	err       error
}

func (f *fields) server(name string) (Server, error) {
	// The relay's own entry turns up when agy's config is given as a host's.
	if f.is("disabled", "true") || f.is("enabled", "false") || isRelay(f.object) {
		return Server{}, errUnwanted
	}
	s := Server{
		Name:         name,
		URL:          cmp.Or(f.text("serverUrl"), f.text("httpUrl"), f.text("url")),
		Headers:      f.table("headers"),
		Command:      f.text("command"),
		Args:         f.list("args"),
		Env:          f.table("env"),
		Cwd:          f.text("cwd"),
		IncludeTools: f.list("includeTools"),
		ExcludeTools: slices.Concat(f.list("excludeTools"), f.list("disabledTools")),
		Timeout:      cmp.Or(f.duration("timeoutSeconds", time.Second), f.duration("timeout", time.Millisecond)),
	}
	for i, arg := range s.Args {
		s.Args[i] = f.expand(arg, false)
	}
	if enabled := f.list("enabledTools"); enabled != nil {
		s.IncludeTools = slices.DeleteFunc(enabled, func(tool string) bool { return !s.Offers(tool) })
	}
	s.forAgy = f.forAgy()
	for _, tool := range s.forAgy.Object("tools") {
		if string(rawjson.ParseObject(tool.Value).Get("eager")) == "true" {
			s.Eager = append(s.Eager, tool.Name)
		}
	}
	kind := f.text("type")
	s.sse = kind == "sse" && s.URL != ""
	if kind == "stdio" {
		s.URL = ""
	}
	u, badURL := url.Parse(s.URL)
	switch {
	case f.err != nil:
		return s, f.err
	case s.URL == "" && s.Command == "":
		return s, f.doc.Errorf(f.object, `it needs a "command" or a "url"`)
	case s.URL != "" && (badURL != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https")):
		return s, f.doc.Errorf(f.object, "its address is not a valid http:// or https:// URL")
	}
	return s, nil
}

// forAgy returns the members that agy's format has and [Server] does not hold.
func (f *fields) forAgy() (members rawjson.Object) {
	for _, key := range []string{"authProviderType", "oauth", "tools"} {
		v := f.object.NonNull(key)
		// In other hosts' formats, "tools" is a list and "oauth" a switch.
		_, isText := v.Text()
		if v.IsObject() || (isText && key == "authProviderType") {
			members = members.With(key, v.AppendJSON(nil, func(s string) string { return f.expand(s, false) }))
		}
	}
	return members
}

func (f *fields) fail(v *jsonc.Value, key, want string) {
	if f.err == nil {
		f.err = f.doc.Errorf(v, "%q must be %s", key, want)
	}
}

// is reports whether a switch has the value want.
func (f *fields) is(key, want string) bool {
	v := f.object.NonNull(key)
	s, _ := v.Scalar()
	if v != nil && s != "true" && s != "false" {
		f.fail(v, key, "true or false")
	}
	return s == want
}

func (f *fields) text(key string) string {
	v := f.object.NonNull(key)
	s, ok := v.Text()
	if v != nil && !ok {
		f.fail(v, key, "a string")
	}
	return f.expand(s, false)
}

// list returns nil only for a list that is absent or faulty.
func (f *fields) list(path ...string) []string {
	v := f.object.NonNull(path...)
	list := v.StringList()
	if v != nil && list == nil {
		f.fail(v, strings.Join(path, "."), "a list of strings")
	}
	return list
}

func (f *fields) table(key string) map[string]string {
	v := f.object.NonNull(key)
	if v == nil {
		return nil
	}
	if !v.IsObject() {
		f.fail(v, key, "an object")
	}
	table := make(map[string]string)
	for name, value := range v.Members() {
		if s, ok := value.Scalar(); ok {
			table[name] = f.expand(s, true)
		} else if !value.Is("null") {
			f.fail(value, key+"."+name, "a string")
		}
	}
	return table
}

func (f *fields) duration(key string, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	v := f.object.NonNull(key)
	s, _ := v.Scalar()
	n, err := strconv.ParseFloat(s, 64)
	if v != nil && err != nil {
		f.fail(v, key, "a number")
	}
	n *= float64(unit)
	if n > 0 && n < float64(year) {
		return time.Duration(n)
	}
	return 0
}

// expand replaces ${NAME} and ${NAME:-default}, and with bare also $NAME,
// which in an argument more likely belongs to a shell. A reference to a
// variable that is not set stays as it is.
func (f *fields) expand(s string, bare bool) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		value, n := f.reference(rest, bare)
		if n == 0 {
			value = "$"
		}
		f.expanded += len(value)
		if f.expanded > maxExpanded {
			f.err = cmp.Or(f.err, f.doc.Errorf(f.object, "its variables come to more than the limit of %d bytes", maxExpanded))
			return ""
		}
		out.WriteString(value)
		s = rest[n:]
	}
}

// reference returns the value and the length of what follows a dollar sign,
// or a length of 0.
func (f *fields) reference(s string, bare bool) (string, int) {
	const (
		nameBytes      = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
		longestDefault = 4096
	)
	body, braced := strings.CutPrefix(s, "{")
	rest := strings.TrimLeft(body, nameBytes)
	name := body[:len(body)-len(rest)]
	if name == "" || (!braced && !bare) {
		return "", 0
	}
	value, set := f.env.Lookup(name)
	if set {
		f.variables = append(f.variables, name)
	}
	length := len(s) - len(rest)
	if braced {
		tail, _, closed := strings.Cut(rest[:min(len(rest), longestDefault)], "}")
		fallback, hasDefault := strings.CutPrefix(tail, ":-")
		if !closed || (tail != "" && !hasDefault) {
			return "", 0
		}
		value, set, length = cmp.Or(value, fallback), set || hasDefault, length+len(tail)+len("}")
	}
	if !set {
		return "", 0
	}
	return value, length
}
