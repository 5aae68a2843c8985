package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestNumbersTakeSuffixesAndNameTheirUnit(t *testing.T) {
	for _, c := range []struct {
		key         Key[int64]
		given, want string
	}{
		{MaxTokens, "100k", "100000"},
		{MaxTokens, "8.2M", "8200000"},
		{MaxTokens, "1_500", "1500"},
		{MaxTokens, "off", "0"},
		{MaxResumeBytes, "2 MB", "2000000"},
		{MaxTokens, "100kB", "no whole number of tokens"},
		{MaxTokens, "1,5k", "no whole number of tokens"},
		{MaxTokens, "0.0001k", "no whole number of tokens"},
		{MaxTokens, "-1k", "no whole number of tokens"},
		{MaxTokens, "99999999999g", "no whole number of tokens"},
		{MaxSteps, "ten", "no whole number of model calls"},
		{MaxPromptBytes, "3GB", "limit of 2147483647 bytes"},
		{Retries, "1k", "from 0 to 100"},
	} {
		n, err := c.key.parse(c.key.Declaration, c.given, nil)
		if (err == nil && fmt.Sprint(n) != c.want) || (err != nil && !strings.Contains(err.Error(), " "+c.want)) {
			t.Errorf("--%s %s: got %v, %v; want %s", c.key.Name, c.given, n, err, c.want)
		}
	}
}
