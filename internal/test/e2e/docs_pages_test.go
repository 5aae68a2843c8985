//go:build unix

package e2e

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"agy-wrap/internal/test/testkit"
)

// manualPages returns the README and every page below docs.
func manualPages() []string {
	root, _ := testkit.Root()
	users, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	contributors, _ := filepath.Glob(filepath.Join(root, "docs", "*", "*.md"))
	return slices.Concat(users, contributors, []string{filepath.Join(root, "README.md")})
}

// fence captures the test that a comment above names, the language and the contents.
var fence = regexp.MustCompile("(?ms)(?:^<!-- (Test\\w+) -->\n)?^```(\\w*)\n(.*?)^```$")

func anchorsOf(page string) (anchors []string) {
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(fence.ReplaceAllString(page, ""), -1) {
		words := regexp.MustCompile(`[^\w\- ]`).ReplaceAllString(strings.ToLower(m[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestManualLinks(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]*))?\)`)
	for _, page := range append(manualPages(), filepath.Join(root, "CHANGELOG.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			for _, m := range link.FindAllStringSubmatch(read(t, page), -1) {
				target := page
				if m[1] != "" {
					target = filepath.Join(filepath.Dir(page), m[1])
				}
				if anchors := anchorsOf(read(t, target)); m[2] != "" && !slices.Contains(anchors, m[2]) {
					t.Errorf("%s leads to no heading", m[0])
				}
			}
		})
	}
}

// TestManualExamples covers the examples that [TestManual] does not run. A config must load, and
// JSON must parse. Any other example that is more than output names its test in a comment above it.
func TestManualExamples(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	var tests strings.Builder
	mcpCheck(t, filepath.WalkDir(filepath.Join(root, "internal"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			tests.WriteString(read(t, path))
		}
		return err
	}))
	command := regexp.MustCompile(`(?m)(^|\| *)(\$ |(\w+=\S+ )*(agy-wrap|agy|openclaw|go|git|sudo|jq) )`)
	for _, page := range manualPages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			for _, m := range fence.FindAllStringSubmatch(read(t, page), -1) {
				switch test, language, example := m[1], m[2], m[3]; {
				case test != "":
					if !strings.Contains(tests.String(), "\nfunc "+test+"(") {
						t.Errorf("there is no %s", test)
					}
				case language == "sh", language == "text" && !command.MatchString(example):
				case language == "json":
					if _, err := hujson.Parse([]byte(example)); err != nil {
						t.Errorf("%v in\n%s", err, example)
					}
				case language == "toml":
					checkConfig(t, example)
				default:
					t.Errorf("no test tries\n%s", m[0])
				}
			}
		})
	}
}

// checkConfig loads an example as the wrapper's config, unless it is that of an MCP client.
func checkConfig(t *testing.T, example string) {
	t.Helper()
	if strings.HasPrefix(example, "[mcp_servers.") {
		mcpCheck(t, toml.Unmarshal([]byte(example), new(struct{})))
		return
	}
	h := testkit.User(t)
	mcpWrite(t, filepath.Join(h.Env.ConfigDir(), "config.toml"), example)
	if out := h.Must(t, 0, "", "config"); out.Stderr != "" {
		t.Errorf("%s in\n%s", out.Stderr, example)
	}
}
