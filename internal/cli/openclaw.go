package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup/openclaw"
)

// answerPlugin answers "__openclaw VERB", by which the OpenClaw plugin asks. The query
// on stdin and the answer are JSON.
func answerPlugin(out console, in plan.Invocation, verb string) error {
	answer, err := pluginAnswer(context.Background(), out, in, verb)
	if err != nil {
		return err
	}
	return out.printJSON(answer)
}

func pluginAnswer(ctx context.Context, out console, in plan.Invocation, verb string) (any, error) {
	data, err := safefile.ReadAll(os.Stdin, "the query", 1<<20)
	if err != nil {
		return nil, err
	}
	var q openclaw.Query
	if err := json.Unmarshal(data, &q); err != nil {
		return nil, exit.Usage.Errorf("the query: %w", err)
	}
	conversations := catalog.Catalog{Root: agy.FindHome(in.Env, in.Args).Data, Warn: out.warnOf}
	switch verb {
	case "list":
		return q.List(ctx, conversations)
	case "read":
		return q.Read(ctx, conversations)
	case "open":
		models, _, err := pluginModels(out, in, false)
		if err != nil {
			return nil, err
		}
		return q.Open(ctx, conversations, models)
	case "models":
		models, _, err := pluginModels(out, in, false)
		return models, err
	case "sign-in":
		return pluginSignIn(out, in)
	}
	return nil, exit.Usage.Errorf("the plugin asks for %.40q, which this agy-wrap does not know; run agy-wrap setup openclaw again", verb)
}

// pluginModels returns agy's models. trouble says why they are not fresh from agy, or is "".
func pluginModels(out console, in plan.Invocation, refresh bool) (models openclaw.ModelList, trouble string, err error) {
	s, err := loadSettings(in)
	if err != nil {
		return models, "", err
	}
	p, err := newProber(out, in, s)
	if err != nil {
		return models, "", err
	}
	list := p.Families(s.Aliases, refresh)
	return openclaw.ListModels(list.Families, settings.ContextLimit.In(s)), list.Error, nil
}

// pluginSignIn answers OpenClaw's wizard, if agy is signed in.
func pluginSignIn(out console, in plan.Invocation) (any, error) {
	models, trouble, err := pluginModels(out, in, true)
	if err != nil {
		return nil, err
	}
	if trouble != "" {
		return nil, errors.New("agy lists no models; run it by hand to sign in, or see agy-wrap doctor: " + trouble)
	}
	return struct {
		DefaultModel string `json:"defaultModel"`
	}{openclaw.Provider + "/" + models.Suggested()}, nil
}
