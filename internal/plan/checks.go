package plan

import (
	"errors"
	"os"

	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/schema"
	"agy-wrap/internal/text"
)

// An answerCheck returns how an answer falls short of what the caller asked for.
type answerCheck = func(answer string) error

// answerChecks returns the checks of a turn's answer and of its structured output.
// Either may be nil, and both are unless the caller gets the verdict.
func answerChecks(spec Spec, in prompt.Input, judged bool, notes *note.List) (answer, output answerCheck) {
	switch {
	case !judged:
		return nil, nil
	case spec.Question != nil && spec.Question.Check != nil:
		return spec.Question.Check, nil
	}
	if given := spec.Grant.Args.Get("json-schema"); given != "" {
		source, err := readSchema(given)
		if err == nil {
			output, err = schemaCheck([]byte(source))
		}
		if err != nil {
			notes.Warnf("the answer is not checked against --json-schema: %v", err)
		}
	}
	if in.Chat == nil {
		return nil, output
	}
	var fits answerCheck
	if source := in.Chat.Demands.Schema; source != nil {
		var err error
		if fits, err = schemaCheck(source); err != nil {
			notes.Warnf(`the answer is not checked against the schema of "response_format": %v`, err)
		}
	}
	return func(answer string) error { return in.Chat.Demands.Check(answer, in.Chat.Tools, fits) }, output
}

// readSchema returns the schema that a value of --json-schema holds or names.
func readSchema(given string) (string, error) {
	if text.IsInlineJSON(given) {
		return given, nil
	}
	if info, err := os.Stat(given); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is no regular file, so only agy may read it")
	}
	return text.ReadFile(given, schema.MaxBytes)
}

func schemaCheck(source []byte) (answerCheck, error) {
	s, err := schema.Parse(source)
	if err != nil {
		return nil, err
	}
	return s.Check, nil
}

// imagePaths returns where the prompt's pictures are staged.
func (d delivery) imagePaths() (paths []string) {
	for _, file := range d.files {
		if file.Path != d.messageFile {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
