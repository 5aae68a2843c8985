package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A dryCase is a command line, given after a conversation named "main" was held.
type dryCase struct {
	before, line string
	// says is a part of what a dry run prints. It is "" for a line that changes
	// nothing even in earnest.
	says string
	// code is the dry run's exit status.
	code int
}

func dryCases() []dryCase {
	cases := []dryCase{
		{line: "sessions list"}, {line: "sessions show"}, {line: "sessions search hello"}, {line: "sessions export"},
		{line: "sessions status"}, {line: "sessions usage"}, {line: "sessions tasks"}, {line: "sessions artifacts"},
		{line: "sessions subagents"}, {line: "sessions restore"}, {line: "config"}, {line: "completion man"}, {line: "version"},
		{line: "serve --enable all", code: 2},
		{line: "help ask"},
		{line: "ask -o answer.txt hello", says: "write the answer to answer.txt"},
		{line: "sessions reset main", says: "Would move"},
		{before: "sessions reset main", line: "sessions restore last", says: "Would restore"},
		{line: "sessions names"}, {before: "-p unnamed", line: "sessions prune --before 0s"},
		{before: "-p unnamed", line: "sessions prune --before 0s --yes", says: "Would delete 1 conversation"},
		{before: "-p unnamed", line: "sessions prune -w . --yes", says: "Would delete 1 conversation"},
		{line: "sessions rm main"}, {line: "sessions rm main --yes", says: "Would delete 1 conversation"},
		{line: "sessions forget main", says: `Would forget the name "main"`},
		{line: "families --refresh", says: "would run agy models, and cache the answer"},
		{line: "quota", says: "would run agy -p /usage --output-format json, and cache", code: 1},
		{before: "quota", line: "quota --refresh", says: "would run agy -p /usage"},
		{line: "doctor", says: "would run agy --version\n"},
		{line: "doctor --live", says: "would try agy offline"},
		{line: "setup hermes", says: "would be created"},
		{line: "setup pi", says: "would be created"},
		{line: "setup path", says: "would be"},
		{before: "setup path", line: "setup path --remove", says: "would be removed"},
		{line: "setup mcp", says: "would add the relay"},
		{before: "setup mcp", line: "setup mcp --remove", says: "would remove the relay"},
		{line: "setup context-guard", says: "Would install"},
		{before: "setup context-guard", line: "setup context-guard --context-warn 5", says: "Would install"},
		{before: "setup context-guard", line: "setup context-guard --remove", says: "Would remove"},
		{line: "setup openclaw", says: "would write the plugin"},
		{before: "setup openclaw", line: "setup openclaw --remove", says: "would copy the old config to "},
		{line: "plugin install some", says: " plugin install some\n"},
	}
	for _, name := range agy.Subcommands() {
		if name == "help" { // Alone, it is the wrapper's.
			name = "help mcp"
		}
		cases = append(cases, dryCase{line: name, says: " " + name + "\n"})
	}
	return cases
}

func TestEveryCommandHasADryCase(t *testing.T) {
	for _, node := range commandTree().Leaves(false) {
		name := commandName(node)
		if !slices.ContainsFunc(dryCases(), func(c dryCase) bool { return strings.HasPrefix(c.line+" ", name+" ") }) {
			t.Errorf("dryCases lacks %q", name)
		}
		if !isCommand(strings.Fields(name)[0]) {
			t.Errorf("isCommand lacks %q", name)
		}
	}
}

// tree describes all that lies in the user's folders: home with its state and cache,
// the workspace, temp, and the fake agy's record, which shows any start of agy.
func tree(t *testing.T, h *testkit.Home) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(filepath.Dir(h.Home), func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		var data []byte
		if d.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		files[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(data))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func changedPaths(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return before[path] == after[path] })
}

func TestDryRunChangesNothing(t *testing.T) {
	for _, c := range dryCases() {
		t.Run(c.line, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			h.Env = h.Env.With("PATH", h.Dir+string(filepath.ListSeparator)+"/bin") // No real host must be found.
			h.Must(t, 0, "", "--session", "main", "-p", "hello")
			if c.before != "" {
				h.Must(t, 0, "", strings.Fields(c.before)...)
			}
			config := filepath.Join(h.Work, "dry.toml")
			if err := os.WriteFile(config, []byte("dry-run = true"), 0o600); err != nil {
				t.Fatal(err)
			}
			before := tree(t, h)
			for _, way := range []struct{ line, variable, value string }{
				{line: "--dry-run " + c.line},
				{line: c.line + " --dry-run"},
				{c.line, "AGY_WRAP_DRY_RUN", "1"},
				{c.line, "AGY_WRAP_CONFIG", config},
			} {
				user := *h
				if way.variable != "" {
					user.Env = h.Env.With(way.variable, way.value)
				}
				out := user.Must(t, c.code, "", strings.Fields(way.line)...)
				if changed := changedPaths(before, tree(t, h)); len(changed) > 0 {
					t.Fatalf("%v changed %q", way, changed)
				}
				hasConfigAlready := way.value == config && c.says == "would be created"
				if !strings.Contains(out.Stdout+out.Stderr, c.says) && !hasConfigAlready {
					t.Errorf("%v does not say %q: %+v", way, c.says, out)
				}
			}
			h.Must(t, 0, "", strings.Fields(c.line)...)
			changed := changedPaths(before, tree(t, h))
			if (len(changed) > 0) != (c.says != "") {
				t.Errorf("in earnest it changed %q", changed)
			}
		})
	}
}
