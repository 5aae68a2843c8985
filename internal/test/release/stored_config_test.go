package release

import (
	"path/filepath"
	"testing"
)

// A configReport is the output of config --json.
type configReport struct {
	File     string            `json:"file"`
	Settings []settingReport   `json:"settings"`
	Aliases  map[string]string `json:"aliases"`
	Prices   map[string]price  `json:"prices"`
}

type settingReport struct {
	Name   string `json:"name"`
	Value  any    `json:"value"`
	Source string `json:"source"`
}

type price struct {
	Input      *float64 `json:"input"`
	Output     *float64 `json:"output"`
	CacheRead  *float64 `json:"cache-read"`
	CacheWrite *float64 `json:"cache-write"`
}

// setting returns the named setting, or the zero value if there is none.
func (r configReport) setting(name string) settingReport {
	for _, setting := range r.Settings {
		if setting.Name == name {
			return setting
		}
	}
	return settingReport{}
}

// config returns the report of config --json, with flags before the command.
func (u *user) config(flags ...string) configReport {
	u.t.Helper()
	var report configReport
	u.runJSON(&report, append(flags, "config", "--json")...)
	return report
}

func TestStoredConfigMeansTheSame(t *testing.T) {
	t.Parallel()
	flagsOfReport := map[string][]string{
		"config.json":    nil,
		"config-ci.json": {"--profile", "ci"},
	}
	for _, fixture := range []string{"stored/config", "stored/2b00d79/config"} {
		for file, flags := range flagsOfReport {
			t.Run(fixture+"/"+file, func(t *testing.T) {
				u := userWith(t, fixture)
				var want configReport
				decode(t, readFile(t, filepath.Join(u.work, file)), &want)

				got := u.config(flags...)
				wantEqual(t, "file", got.File, want.File)
				wantEqual(t, "aliases", got.Aliases, want.Aliases)
				wantEqual(t, "prices", got.Prices, want.Prices)
				for _, setting := range want.Settings {
					wantEqual(t, setting.Name, got.setting(setting.Name), setting)
				}
			})
		}
	}
}

func TestStoredAliasesAndPricesApply(t *testing.T) {
	t.Parallel()
	u := userWith(t, "conversations")
	u.run("--model", "fast", "-p", "Hello.")
	wantContains(t, "agy's turn", u.recorded("turns.jsonl"), `-flash-low"`)

	var usage struct {
		Total struct {
			Cost float64 `json:"cost"`
		} `json:"total"`
	}
	u.runJSON(&usage, "sessions", "usage", "main", "--json")
	// 34,000 tokens in at 2, 900 out at 12 and 3,003 cached at 0.2 for a million.
	const want = 0.0794006
	if usage.Total.Cost < want-1e-6 || usage.Total.Cost > want+1e-6 {
		t.Errorf("cost: got %v, want %v", usage.Total.Cost, want)
	}
}
