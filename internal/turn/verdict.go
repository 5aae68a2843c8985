package turn

// A Verdict says how a turn went. Its value is the exit code under --check.
type Verdict int

// The verdicts.
const (
	OK         Verdict = 0
	Error      Verdict = 1
	Quota      Verdict = 10
	Auth       Verdict = 11
	Timeout    Verdict = 12
	Empty      Verdict = 13
	Model      Verdict = 14
	Denied     Verdict = 15
	Billing    Verdict = 16
	Context    Verdict = 17
	Transient  Verdict = 18
	Incomplete Verdict = 19
	Budget     Verdict = 20
)

func (v Verdict) String() string {
	switch v {
	case OK:
		return "ok"
	case Error:
		return "error"
	}
	return [...]string{"quota", "auth", "timeout", "empty", "model", "denied", "billing", "context", "transient", "incomplete", "budget"}[v-Quota]
}

// MarshalText gives a verdict by name in JSON.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }
