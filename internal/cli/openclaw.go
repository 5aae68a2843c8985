package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/doctor"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/setup/openclaw"
)

// answerPlugin answers "__openclaw VERB", by which the OpenClaw plugin asks. The query
// on stdin and the answer are JSON.
func (a *app) answerPlugin(argv []string) int {
	answer, err := a.pluginAnswer(context.Background(), strings.Join(argv, " "))
	if err == nil {
		err = a.printJSON(answer)
	}
	if err != nil {
		return a.fail(err, 1)
	}
	return 0
}

func (a *app) pluginAnswer(ctx context.Context, verb string) (any, error) {
	data, err := safefile.ReadAll(os.Stdin, "the query", 1<<20)
	if err != nil {
		return nil, err
	}
	var q openclaw.Query
	if err := json.Unmarshal(data, &q); err != nil {
		return nil, exit.Usage.Errorf("the query: %w", err)
	}
	conversations := catalog.Catalog{Root: a.home().Data, Warn: func(err error) { a.warnf("%v", err) }}
	switch verb {
	case "list":
		return q.List(ctx, conversations)
	case "read":
		return q.Read(ctx, conversations)
	case "open":
		models, _, err := a.pluginModels(false)
		if err != nil {
			return nil, err
		}
		return q.Open(ctx, conversations, models)
	case "models":
		models, _, err := a.pluginModels(false)
		return models, err
	case "sign-in":
		return a.pluginSignIn()
	}
	return nil, exit.Usage.Errorf("the plugin asks for %.40q, which this agy-wrap does not know; run agy-wrap setup openclaw again", verb)
}

// pluginModels returns agy's models. trouble says why they are not fresh from agy, or is "".
func (a *app) pluginModels(refresh bool) (models openclaw.ModelList, trouble string, err error) {
	s, err := a.settings()
	if err != nil {
		return models, "", err
	}
	p, err := a.prober(s)
	if err != nil {
		return models, "", err
	}
	list := p.Families(s.Aliases, refresh)
	return openclaw.ListModels(list.Families, s.ContextLimit), list.Error, nil
}

// pluginSignIn answers OpenClaw's wizard, if agy is signed in.
func (a *app) pluginSignIn() (any, error) {
	models, trouble, err := a.pluginModels(true)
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

// renewProof runs the live check before a capped turn of OpenClaw's, if the pass has
// lapsed and the user has agreed to that. If it fails, planning refuses the turn.
func (a *app) renewProof(ctx context.Context) {
	capped := slices.ContainsFunc(a.flags, func(f agy.Flag) bool { return f.Name == "only-tools" })
	if !capped || a.env.Get("OPENCLAW_CLI") == "" {
		return
	}
	s, err := a.settings()
	if err != nil || s.DryRun != "off" {
		return
	}
	p, err := a.prober(s)
	if err != nil {
		return
	}
	stop := a.showLife()
	// OpenClaw would class a failure by words in the check's notes, such as "quota".
	exam := doctor.Exam{Env: a.env, Self: a.self, Args: a.args, Settings: s, Agy: p, Note: func(string) {}}
	err = policy.Renew(a.env.StateDir(), p, func() error { return exam.Prove(ctx) })
	stop()
	if err != nil {
		a.warnf("agy has changed, and the live check could not be renewed: %v", err)
	}
}

// showLife prints empty lines for a host's watchdog until stop is called.
func (a *app) showLife() (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Second):
				fmt.Fprintln(a.stderr)
			}
		}
	}()
	return func() { done <- struct{}{} }
}
