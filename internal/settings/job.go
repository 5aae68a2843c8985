package settings

import (
	"strings"

	"agy-wrap/internal/text"
)

// A Job is what a profile holds for ask alone. Its keys are no settings: they have no
// variable, and no place at the top of the file, from where they would reach every run.
type Job struct {
	Prompt string `json:"prompt,omitempty"`
	System string `json:"system,omitempty"`
	// Schema is the path of a JSON Schema, or the schema itself.
	Schema string `json:"schema,omitempty"`
}

// field returns the field that a key of a profile fills, or nil.
func (j *Job) field(key string) *string {
	switch key {
	case "prompt":
		return &j.Prompt
	case "system":
		return &j.System
	case "schema":
		return &j.Schema
	}
	return nil
}

// loadJobKey reads a key for which [Job.field] is not nil.
func (f loader) loadJobKey(key []string, v any, from *source) error {
	name := key[len(key)-1]
	value, isText := v.(string)
	switch {
	case from.Source == File:
		return f.errorf(key, "%s would apply to every question here; move it below a [profiles.NAME]", name)
	case !isText && name == "schema":
		return f.errorf(key, "schema takes a string: the path of a file, or JSON in '''three quotes'''")
	case !isText:
		return f.errorf(key, "%s takes a string; put it in quotes", name)
	}
	value = strings.TrimSpace(text.Unix(value))
	if name == "schema" && !text.IsInlineJSON(value) {
		value = from.resolve(value)
	}
	*f.into.job.field(name) = value
	return nil
}

// Job returns the job of the profile that a flag or a variable names. A profile that the
// config file chooses for every run gives its settings alone.
func (s *Settings) Job() Job {
	if ProfileName.Origin(s).Source < Variable {
		return Job{}
	}
	return s.job
}
