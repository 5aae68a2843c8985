package main

import (
	"os"
	"strings"
)

// signIn is the way in which a run proves who it is.
type signIn string

const (
	byAccount signIn = "account"
	byKey     signIn = "key"
	byCloud   signIn = "cloud"
	byGateway signIn = "gateway"
)

const termsBlock = "PERMISSION_DENIED (code 403): This service has been disabled in this account for violation of Terms of Service"

// signIn ignores GEMINI_API_KEY unless the settings ask for it, as agy does.
func (s *sim) signIn() signIn {
	switch {
	case s.settings.ModelProvider == "gemini":
		return byKey
	case os.Getenv("AGY_ADC_AUTH") == "true":
		return byCloud
	case os.Getenv("AGY_LLM_GATEWAY_URL") != "":
		return byGateway
	}
	return byAccount
}

// requireKey fails on stderr alone, whatever the output format.
func (s *sim) requireKey() error {
	if s.signIn() == byKey && os.Getenv("GEMINI_API_KEY") == "" {
		return exitf(1, `modelProvider is set to "gemini" in settings.json, but the GEMINI_API_KEY environment variable is not set.`)
	}
	return nil
}

// keyIsWrong reports whether the API would refuse the key. Nothing shows that before the first model call.
func (s *sim) keyIsWrong() bool {
	valid := s.knobs.get("VALID_KEY")
	return s.signIn() == byKey && valid != "" && valid != os.Getenv("GEMINI_API_KEY")
}

// isSignedOut reports whether an AGYSIM_START value leaves the account without a sign-in.
func isSignedOut(fault string) bool {
	return fault == "signed-out" || fault == "signin-prompt" || fault == "offline"
}

// offeredOnKey reports whether a built-in model is listed on an API key too.
func offeredOnKey(m model) bool {
	base, effort := m.split()
	return strings.HasPrefix(base, "gemini-") && effort != "" && base != "gemini-3.5-flash"
}
