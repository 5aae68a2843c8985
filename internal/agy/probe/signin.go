package probe

import (
	"context"
	"errors"
	"path"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/stage"
)

// SignIn returns the way that runs take, and whether agy's saved settings lead another.
func (p Prober) SignIn() (way config.SignIn, overrides bool) {
	if p.Way == nil {
		return config.Account, false
	}
	return p.Way()
}

// put runs agy for q. `agy models` reads only the saved settings, so where those lead
// another way it is given a private folder that has the right ones and nothing else.
func (p Prober) put(ctx context.Context, q Question) (Output, error) {
	if !q.PerSignIn {
		return p.Run(ctx, q.Args...)
	}
	way, overrides := p.SignIn()
	if !overrides {
		return p.Run(ctx, q.Args...)
	}
	if way == config.Account {
		return Output{}, errors.New("agy cannot list an account's models while its saved settings choose an API key")
	}
	folder, err := stage.Plan(nil, stage.Places(p.CacheDir))
	if err != nil {
		return Output{}, err
	}
	saved := config.Settings{ModelProvider: new(way.Provider())}
	folder.Add(path.Join("antigravity-cli", "settings.json"), []byte(saved.Inline()))
	remove, err := folder.Create(stage.Ledger(p.Env.StateDir()))
	if err != nil {
		return Output{}, err
	}
	defer remove()
	p.GeminiDir, p.AppDataDir = folder.Path, ""
	return p.Run(ctx, q.Args...)
}
