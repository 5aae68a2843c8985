package ask

import (
	"cmp"
	"fmt"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// WithJob returns l with what the profile that it names holds for ask. The profile's prompt
// comes before the words. -s and --schema replace its own, as flags do.
func (l Line) WithJob(env environ.Env) (Line, error) {
	isProfile := func(f agy.Flag) bool { return f.Name == settings.ProfileName.Name }
	if !slices.ContainsFunc(l.Flags, isProfile) && env.Get(settings.ProfileName.Variable()) == "" {
		return l, nil
	}
	s := settings.New()
	if err := s.Load(l.Flags, env); err != nil {
		return l, err
	}
	job := s.Job()
	l.Question.Preset, l.Question.System = job.Prompt, cmp.Or(l.Question.System, job.System)
	l.jobSchema = job.Schema
	return l, nil
}

// HasSchema reports whether --schema or the job names one.
func (l Line) HasSchema() bool { return l.Schema != "" || l.jobSchema != "" }

// OpenSchema returns the schema of --schema, or else that of the job, or nil.
func (l Line) OpenSchema() (s *Schema, err error) {
	switch {
	case l.Schema != "":
		return ReadSchema(l.Schema)
	case l.jobSchema == "":
		return nil, nil
	}
	source, name := l.jobSchema, "the profile's schema"
	if !text.IsInlineJSON(source) {
		if source, err = text.ReadFile(l.jobSchema, maxSchemaBytes); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		name += " " + l.jobSchema
	} else if len(source) > maxSchemaBytes {
		return nil, fmt.Errorf("%s has over %d bytes", name, maxSchemaBytes)
	}
	if s, err = parseSchema([]byte(source)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}
