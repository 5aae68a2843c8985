package config

import (
	"strconv"

	"agy-wrap/internal/environ"
)

// A SignIn is a way in which agy reaches its models.
type SignIn string

// The ways. Each has its own models, quotas and terms.
const (
	Account SignIn = "account"
	Key     SignIn = "key"
	Cloud   SignIn = "cloud"
	Gateway SignIn = "gateway"
)

// SignIn returns the way that agy takes with these settings and variables. A key
// alone chooses nothing: agy ignores it without the setting.
func (s Settings) SignIn(env environ.Env) SignIn {
	cloud, _ := strconv.ParseBool(env.Get("AGY_ADC_AUTH"))
	switch {
	case env.Get("AGY_LLM_GATEWAY_URL") != "":
		return Gateway
	case s.ModelProvider != nil && *s.ModelProvider == "gemini":
		return Key
	case cloud:
		return Cloud
	}
	return Account
}
