package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

// slashWord is the word after the slash that opens prompt, or "".
func (s *sim) slashWord(prompt string) string {
	if s.knobs.broken("text-before-slash") {
		prompt = lastLine(prompt)
	}
	if !strings.HasPrefix(prompt, "/") || s.flags.on("disable-slash-commands") || s.settings.DisableSlashCommands {
		return ""
	}
	return strings.Fields(prompt)[0][1:]
}

// slashCommand is the name of the command in prompt, if agy has it. The CLI answers all but compact without the model.
func (s *sim) slashCommand(prompt string) string {
	name := s.slashWord(prompt)
	since, known := map[string]string{
		"usage": "1.1.11", "quota": "1.1.11", "credits": "1.1.11", "model": "1.1.11", "effort": "1.1.11", "skills": "1.1.11",
		"permissions": "1.1.12", "hooks": "1.1.12", "help": "1.1.12", "changelog": "1.1.12", "config": "1.1.12",
		"compact": "1.3.5", "agents": "1.5.18", "plugin": "1.5.18",
	}[name]
	if !known || !s.version.from(since) || (name == "hooks" && s.knobs.broken("commands")) {
		return ""
	}
	return name
}

// expansion is the command or skill that opens prompt and that a model carries out, if there is one.
func (s *sim) expansion(prompt string) []expandedCommand {
	name := s.slashWord(prompt)
	if name == "swarm" || name == "boost" || s.slashCommand(prompt) == "compact" {
		return []expandedCommand{{name, "system"}}
	}
	if s.skillFile(prompt) != "" {
		return []expandedCommand{{name, "skill"}}
	}
	return nil
}

// skillFile is the SKILL.md of the skill that opens prompt, or "".
func (s *sim) skillFile(prompt string) string {
	name := s.slashWord(prompt)
	if name == "" {
		return ""
	}
	parents := s.customDirs()
	if !s.knobs.broken("skill-folders") {
		parents = append(parents, s.configDir())
	}
	if !s.knobs.broken("plugin-skill") {
		for _, p := range s.plugins() {
			parents = append(parents, p.dir)
		}
	}
	if home, err := os.UserHomeDir(); err == nil && s.version.from("1.5.16") {
		parents = append(parents, filepath.Join(home, ".agents"))
	}
	for _, parent := range parents {
		folders := children(filepath.Join(parent, "skills"))
		if !s.knobs.broken("skills-json") {
			folders = append(folders, mounts(parent, "skills.json")...)
		}
		for _, folder := range folders {
			if file := filepath.Join(folder, "SKILL.md"); filepath.Base(folder) == name && exists(file) {
				return file
			}
		}
	}
	return ""
}

func (s *session) answerSlash(ctx context.Context, name string) error {
	_, effort := s.model.split()
	switch name {
	case "usage", "quota":
		if s.signIn() == byKey {
			return exitf(2, "%s/%s is not available with an API key", s.version.fatalPrefix(), name)
		}
		s.servers = s.startServers(ctx)
		if s.servers.wait(ctx) != nil {
			return s.refuseStart("interrupted")
		}
		report := quotaReport(time.Now())
		s.out.command(result{Response: report.table()}, "usage", report)
	case "model":
		s.out.command(result{Response: s.model.ID + "\t" + s.model.Label + "\n"}, name, struct {
			model
			Effort    string `json:"effort"`
			IsDefault bool   `json:"is_default"`
		}{s.model, effort, s.flags.get("model") == ""})
	case "effort":
		s.out.command(result{Response: effort + "\n"}, name, struct {
			Current   string   `json:"current"`
			Available []string `json:"available"`
		}{effort, validEfforts(s.version)})
	case "hooks":
		s.listHooks()
	default:
		s.out.command(result{Response: "agysim: /" + name + " has nothing to show\n"}, name, struct{}{})
	}
	return nil
}

// compactOnRequest has the model read its transcript, and then stores the summary.
func (t *turn) compactOnRequest() error {
	for _, action := range splitActions(t.knobs.get("BEFORE_COMPACT")) {
		if err := errors.Join(t.act(action), context.Cause(t.ctx)); err != nil {
			return err
		}
	}
	args := jsonLine(map[string]string{"AbsolutePath": store.TranscriptPath(t.dataDir(), t.conversation.ID)})
	if err := t.startTool(store.Call{Name: "view_file", Args: strings.TrimSpace(string(args))}); err != nil {
		return err
	}
	return t.compact()
}

func (t *turn) compact() error {
	began := time.Now()
	err := t.settle()
	checkpoint := store.Compaction("The user and the assistant exchanged messages, which this summary replaces.")
	if err == nil && t.endpoint() != "" {
		checkpoint.Text, err = t.askForSummary()
	}
	if err != nil || t.knobs.broken("compact") {
		return err
	}
	checkpoint.TitleOnly = t.knobs.broken("compaction-flag")
	if err := t.save(checkpoint); err != nil {
		return err
	}
	t.update(stepEvent{State: "DONE", Type: "checkpoint", Duration: time.Since(began).Seconds()})
	return nil
}

type quota struct {
	Description string       `json:"description"`
	Groups      []quotaGroup `json:"groups"`
}

type quotaGroup struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Buckets     []quotaBucket `json:"buckets"`
}

type quotaBucket struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Description string  `json:"description"`
	Window      string  `json:"window"`
	Disabled    bool    `json:"disabled,omitempty"`
	Remaining   float64 `json:"remaining_fraction"`
	Reset       string  `json:"reset_time,omitempty"`
}

// quotaReport has a low, a healthy, an exhausted and a disabled bucket.
func quotaReport(now time.Time) quota {
	const weekly, fiveHours = "Weekly Limit Remaining", "Five Hour Limit Remaining"
	in := func(d time.Duration) string { return now.Add(d).UTC().Format(time.RFC3339) }
	return quota{"The models of a group share two limits.", []quotaGroup{
		{"Gemini Models", "Gemini Flash, Gemini Pro", []quotaBucket{
			{"gemini-weekly", weekly, "Partly used.", "weekly", false, 0.1012, in(95 * time.Hour)},
			{"gemini-5h", fiveHours, "Partly used.", "5h", false, 0.7511, in(268 * time.Minute)},
		}},
		{"Claude and GPT models", "Claude Opus, Claude Sonnet, GPT-OSS", []quotaBucket{
			{"3p-weekly", weekly, "Used up.", "weekly", false, 0, in(53 * time.Hour)},
			{"3p-5h", fiveHours, "Suspended until the weekly limit resets.", "5h", true, 0.4157, ""},
		}},
	}}
}

func (q quota) table() string {
	var rows []string
	for _, group := range q.Groups {
		for _, bucket := range group.Buckets {
			left := fmt.Sprintf("%.0f%%", 100*bucket.Remaining)
			if bucket.Disabled {
				left = "disabled"
			}
			rows = append(rows, strings.Join([]string{group.Name, bucket.Name, left, bucket.Reset}, "\t"))
		}
	}
	return lines(rows)
}
