package doctor

import (
	"time"

	"agy-wrap/internal/agy/quota"
)

// spentPools names the quotas that turns have met. It does not ask agy.
func (e Exam) spentPools() (checks []Check) {
	now := time.Now()
	for _, spent := range quota.NewMemory(e.Env.StateDir(), e.home().Data).All(now) {
		checks = append(checks, Warn.found("%s", spent.Describe(now)).fix("use --fallback-model or --wait-quota until then"))
	}
	return checks
}
