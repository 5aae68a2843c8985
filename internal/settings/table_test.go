package settings

import (
	"slices"
	"testing"
)

// Start-up drops the errors of these constants, so a slip in one would be a zero value.
func TestDeclaredValuesParse(t *testing.T) {
	for _, setting := range New().All() {
		for _, value := range []string{setting.initial, setting.onOpenClaw, setting.idle} {
			if value == "" {
				continue
			}
			if err := setting.take(value, nil); err != nil {
				t.Errorf("%s: %v", setting.Name, err)
			}
		}
	}
}

func TestEveryChoiceOfARestrictionIsRanked(t *testing.T) {
	loosest := []string{"skip", "run", "inherit", "off"}
	for _, setting := range New().All() {
		for _, choice := range setting.Choices {
			setting.value = choice
			if want := setting.keeps != nil && !slices.Contains(loosest, choice); setting.Restricts() != want {
				t.Errorf("%s = %s: Restricts is %t, want %t", setting.Name, choice, !want, want)
			}
		}
	}
}
