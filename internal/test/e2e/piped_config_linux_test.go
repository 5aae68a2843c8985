package e2e

import (
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestAPipedConfigHoldsWhereSettingsAreLoadedTwice(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"ask --stdin=false --profile p hi", "--dialect gemini task", "--dialect gemini --stdin=false -m flash -p hi"} {
		policyHas(t, mustRunShell(t, testkit.User(t), `printf 'deny = ["command(marker)"]\n[profiles.p]\n' |
			AGY_WRAP_CONFIG=/dev/stdin agy-wrap --dry-run `+args+` 2>&1; true`), " --settings ") // It holds the rule.
	}
}
