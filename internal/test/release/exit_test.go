package release

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestExitCodesOfVerdicts(t *testing.T) {
	t.Parallel()
	tests := []struct {
		code    int
		verdict string
		// knob is a variable of the fake agy's, less its prefix.
		knob, value, flags string
	}{
		{0, "ok", "SCRIPT", "say Done.", ""},
		{1, "error", "SCRIPT", "fail generic", ""},
		{10, "quota", "SCRIPT", "fail quota", ""},
		{11, "auth", "START", "signed-out", ""},
		{12, "timeout", "START", "hang", "--start-timeout 50ms"},
		{13, "empty", "SCRIPT", "empty", ""},
		{14, "model", "SCRIPT", "", "--model no-such-model"},
		{15, "denied", "SCRIPT", `tool read_url_content {"Url":"https://example.com/"}`, ""},
		{16, "billing", "SCRIPT", "fail billing", ""},
		{17, "context", "SCRIPT", "fail context", ""},
		{18, "transient", "SCRIPT", "fail overload", ""},
		{19, "incomplete", "SCRIPT", "say Done.; background-killed", ""},
		{20, "budget", "SCRIPT", `tool view_file {"AbsolutePath":"a"}; tool view_file {"AbsolutePath":"b"}; hang`, "--max-steps 1"},
	}
	for _, test := range tests {
		t.Run(test.verdict, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.setenv("AGYSIM_"+test.knob, test.value)
			stdout := u.runWith(test.code, "", strings.Fields("--check --output-format json -p Hello. "+test.flags)...)
			var result struct {
				Wrap struct {
					Verdict string `json:"verdict"`
				} `json:"wrap"`
			}
			decode(t, stdout, &result)
			wantEqual(t, "wrap.verdict", result.Wrap.Verdict, test.verdict)
		})
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	tests := []struct {
		code    int
		command string
		// variable is NAME=value, or "".
		variable string
	}{
		{42, "-p Hello.", "AGYSIM_SCRIPT=exit 42"},
		{42, "--heartbeat 1h --check=false -p Hello.", "AGYSIM_SCRIPT=exit 42"},
		{0, "-p Hello.", "AGYSIM_SCRIPT=empty"},
		{13, "--dialect gemini -p Hello.", "AGYSIM_SCRIPT=empty"},
		{13, "--dialect openclaw -p Hello.", "AGYSIM_SCRIPT=empty"},
		{13, "ask Hello.", "AGYSIM_SCRIPT=empty"},
		{13, "--dialect openai -p Hello.", "AGYSIM_SCRIPT=empty"},
		{0, "--dialect gemini --check=false -p Hello.", "AGYSIM_SCRIPT=empty"},
		{13, "-p -", "AGYSIM_DROP_STDIN_OVER=1"},

		{2, "--strip no-such-mode -p Hello.", ""},
		{2, "-p Hello.", "AGY_WRAP_CONFIG=no-such-file"},
		{2, "--prompt-file no-such-file", ""},
		{2, "--max-prompt-bytes 1 -p Hello.", ""},
		{2, "--strict-resume --conversation no-such-id -p Hello.", ""},
		{125, "--permissions read-only -p Hello.", "AGYSIM_VERSION=1.2.1"},
		{126, "--agy ./ -p Hello.", ""},
		{127, "--agy ./no-such-file -p Hello.", ""},

		{0, "sessions search no-such-text", ""},
		{2, "sessions show no-such-id", ""},
		{2, "sessions list --no-such-flag", ""},
		{2, "sessions forget no-such-name", ""},
		{1, "doctor", "AGYSIM_START=signed-out"},
		{1, "quota", "AGYSIM_START=signed-out"},
		{2, "quota --group no-such-group", ""},
		{10, "quota --min 100", ""},
		{126, "--agy ./ quota", ""},
		{127, "--agy ./no-such-file quota", ""},
	}
	for _, test := range tests {
		t.Run(test.command, func(t *testing.T) {
			t.Parallel()
			u := userWith(t, "conversations")
			if test.variable != "" {
				name, value, _ := strings.Cut(test.variable, "=")
				u.setenv(name, value)
			}
			stdin := "Hello."
			if strings.Contains(test.command, "-p Hello.") {
				stdin = ""
			}
			u.runWith(test.code, stdin, strings.Fields(test.command)...)
		})
	}
}

func TestExitCodeOfAFailedSessionsCommand(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/backup")
	writeFile(t, filepath.Join(u.data, "conversations", backedUpID+".db"), "in the way")
	u.runWith(1, "", "sessions", "restore", backedUpID)
}
