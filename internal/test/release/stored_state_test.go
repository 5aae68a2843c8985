package release

import (
	"path/filepath"
	"testing"
)

func TestStoredSpentPoolIsSkipped(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/spent")
	var report struct {
		Spent []map[string]string `json:"spent"`
	}
	u.runJSON(&report, "quota", "--json")
	if len(report.Spent) != 1 {
		t.Fatalf("spent: got %v, want one pool", report.Spent)
	}
	for field, want := range map[string]string{
		"pool": "Gemini", "sign_in": "account",
		"seen": "2027-01-01T03:39:27.896602862Z", "reset_time": "2126-12-08T03:39:27.896602862Z",
	} {
		wantEqual(t, field, report.Spent[0][field], want)
	}

	u.run("--model", "flash", "--fallback-model", "sonnet", "-p", "Hello.")
	wantContains(t, "agy's turns", u.recorded("turns.jsonl"), "claude-sonnet")
	wantLacks(t, "agy's turns", u.recorded("turns.jsonl"), "flash")
}

// Only its record says that a host was given a profile.
func TestStoredHostsAreChecked(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/hosts")
	hostsWith := func(code int, status string) map[string]bool {
		var report struct {
			Checks []struct{ Name, Status string }
		}
		decode(t, u.runWith(code, "", "doctor", "--json"), &report)
		hosts := map[string]bool{}
		for _, c := range report.Checks {
			if c.Status == status && (c.Name == "hermes" || c.Name == "pi") {
				hosts[c.Name] = true
			}
		}
		return hosts
	}
	both := map[string]bool{"hermes": true, "pi": true}
	wantEqual(t, "the hosts that pass", hostsWith(0, "ok"), both)
	u.writeConfig("")
	wantEqual(t, "the hosts that fail without their profiles", hostsWith(1, "fail"), both)
}

func TestStoredEmptyFolderIsUsedAgain(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/avoid")
	u.needShell()
	copied := filepath.Join(u.temp, "copy.txt")
	u.setenv("AGYSIM_SCRIPT", `tool run_command {"CommandLine":`+encode(t, "cp notes.txt '"+copied+"'")+`}`)
	u.run("--workspace-code", "avoid", "--permissions", "skip", "-c", "-p", "Go on.")
	u.wantConversation(avoidID)
	wantEqual(t, "the file that the model left", readFile(t, copied), "Beans.\n")
}
