package plan

import (
	"fmt"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
)

// filterEnvironment is the last step: it applies env, env-keep and proxy to r.env.
func (r *run) filterEnvironment() error {
	env, removed, err := r.filtered()
	if err != nil {
		return fmt.Errorf("%s: %w", r.named("proxy"), err)
	}
	if len(removed) > 0 {
		r.change("remove the variables "+strings.Join(removed, ", "), "env is "+r.s.Env)
	}
	if r.s.Proxy != "" {
		r.change("set the proxy variables, with loopback exempt", "proxy is set by "+r.s.Origin("proxy").Where())
	}
	value := env.Get(policy.UpdateVariable)
	if on, _ := settings.ParseBool(value); on && value != "true" {
		env = env.With(policy.UpdateVariable, "true")
		r.change("set "+policy.UpdateVariable+" to true", "agy knows no other word for it")
	}
	r.env = env
	return nil
}

// probeEnv returns the environment for a probe of agy.
func (r *run) probeEnv() environ.Env {
	env, _, _ := r.filtered() // The last step reports a bad proxy.
	return env
}

func (r *run) filtered() (env environ.Env, removed []string, err error) {
	env = r.env
	if r.s.Env != "inherit" {
		filter := policy.Filter{Mode: r.s.Env, Keep: r.s.EnvKeep}
		if policy.HasAPIKey(env) {
			// Settings that cannot be read ask for no key.
			effective, _ := r.config.Effective()
			filter.APIKey = effective.UsesAPIKey()
		}
		env, removed = filter.Apply(env)
	}
	if r.s.Proxy != "" {
		env, err = policy.WithProxy(env, r.s.Proxy)
	}
	return env, removed, err
}
