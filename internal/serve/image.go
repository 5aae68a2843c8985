package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
)

type imageInput struct {
	Path     string `json:"path" jsonschema:"a PNG, JPEG, GIF or WebP file of at most 20 MiB"`
	Question string `json:"question,omitempty" jsonschema:"what you want to know; by default a full description"`
	modelInput
}

func (s *server) describe(ctx context.Context, p *progress, in imageInput) (answer, error) {
	j, err := in.job(cmp.Or(strings.TrimSpace(in.Question), "Describe the image in detail, and quote any text in it."), 120)
	path, absErr := filepath.Abs(s.Env.ExpandHome(in.Path))
	if err := cmp.Or(required("path", in.Path, maxName), fits("question", in.Question, maxPrompt), err, absErr, j.set("image", path)); err != nil {
		return answer{}, err
	}
	// A pipe or a device would be read until the timeout.
	if _, err := datadir.Regular(path); err != nil {
		return answer{}, err
	}
	j.flags, j.watch = append(j.flags, readOnly, needsTool), s.watchImage
	// The user's rules are repeated, since a flag replaces those of the config.
	for _, rule := range slices.Concat(settings.Deny.In(s.Settings), []string{"read_url(*)", "read_file(regex:" + unstagedPaths() + ")"}) {
		j.flags = append(j.flags, "--deny="+rule)
	}
	return s.delegate(ctx, p, j)
}

// unstagedPaths returns a pattern for every path but those of the files in a private folder,
// less the run's settings. Deny beats allow, and RE2 has no negation, so it lists the ways
// in which a folder's name can differ from a private one's.
func unstagedPaths() string {
	const prefix, slash, name = "~agy-wrap-", `[/\\]`, `[^/\\]*`
	var others []string
	for i := range len(prefix) {
		others = append(others, regexp.QuoteMeta(prefix[:i])+`([^/\\`+prefix[i:i+1]+`]`+name+`)?`)
	}
	return `(?s)^(.*` + slash + `)?((` + strings.Join(others, "|") + `)` + slash + name + `|\.\.)$|^` + name + `$|^.*\.json$`
}

// watchImage ends a turn that uses a tool for more than its image.
func (s *server) watchImage(step *agy.Step) error {
	if !step.IsTool() || step.Name() == "update_steps" {
		return nil
	}
	var args struct{ AbsolutePath, Path string }
	_ = json.Unmarshal(step.Tool.Parameters, &args) // Not every line has them.
	path := cmp.Or(args.AbsolutePath, args.Path)
	reads := step.Name() == "read_file" || step.Name() == "view_file"
	if reads && (path == "" || stage.Listed(stage.Ledger(s.Env.StateDir()), filepath.Dir(path))) {
		return nil
	}
	return fmt.Errorf("%w: agy turned to the tool %q for more than the image, so it was stopped", errRefused, text.First(step.Name(), 100))
}
