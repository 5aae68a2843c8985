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

// The variables that choose a way, or that it needs.
const (
	KeyVariable         = "GEMINI_API_KEY"
	CloudVariable       = "AGY_ADC_AUTH"
	CredentialsVariable = "GOOGLE_APPLICATION_CREDENTIALS"
	GatewayVariable     = "AGY_LLM_GATEWAY_URL"
	GatewayKeyVariable  = "AGY_LLM_GATEWAY_API_KEY"
)

// Describe names the way for a sentence.
func (way SignIn) Describe() string {
	return map[SignIn]string{Account: "a Google account", Key: "an API key", Cloud: "Google Cloud credentials", Gateway: "a gateway"}[way]
}

// Provider returns the value of the setting modelProvider that goes with the way.
func (way SignIn) Provider() string {
	if way == Key {
		return "gemini"
	}
	return ""
}

// SignIn returns the way that agy takes with these settings and variables. A key
// alone chooses nothing: agy ignores it without the setting.
func (s Settings) SignIn(env environ.Env) SignIn {
	cloud, _ := strconv.ParseBool(env.Get(CloudVariable))
	switch {
	case env.Get(GatewayVariable) != "":
		return Gateway
	case s.UsesAPIKey():
		return Key
	case cloud:
		return Cloud
	}
	return Account
}
