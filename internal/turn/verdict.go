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

// verdicts holds the name of each verdict, and what it says of a turn.
var verdicts = [...]struct{ name, meaning string }{
	OK:         {"ok", "The turn ended in a finished answer"},
	Error:      {"error", "It failed in another way, or was interrupted"},
	Quota:      {"quota", "A quota is spent; see agy-wrap quota"},
	Auth:       {"auth", "agy needs a sign-in; run it once by hand"},
	Timeout:    {"timeout", "It ran into a deadline or a watchdog"},
	Empty:      {"empty", "It ended with no answer"},
	Model:      {"model", "agy refuses the model; see agy-wrap families"},
	Denied:     {"denied", "It ended at a tool that was not allowed; see --allow"},
	Billing:    {"billing", "The account is out of credits"},
	Context:    {"context", "It outgrew the model's context"},
	Transient:  {"transient", "An overload or a network error; see --retries"},
	Incomplete: {"incomplete", "Work was left unfinished, or the answer misses its schema"},
	Budget:     {"budget", "It was stopped at --max-steps, --max-tokens or --max-cost"},
}

// Verdicts lists the verdicts by their codes.
func Verdicts() (all []Verdict) {
	for code, v := range &verdicts {
		if v.name != "" {
			all = append(all, Verdict(code))
		}
	}
	return all
}

func (v Verdict) String() string { return verdicts[v].name }

// Meaning says, for help, what became of a turn with this verdict.
func (v Verdict) Meaning() string { return verdicts[v].meaning }

// MarshalText gives a verdict by name in JSON.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }
