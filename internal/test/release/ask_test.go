package release

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAskFlags(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{
		"-m pro-low -s Brief. -f notes.txt -o answer.txt",
		"--model pro-low --system Brief. --file notes.txt --output answer.txt",
	} {
		u := newUser(t)
		writeFile(t, filepath.Join(u.work, "notes.txt"), "Sow in March.")
		u.setenv("AGYSIM_REPLY", "Done.")
		u.runWith(0, "From stdin.", strings.Fields("ask "+flags+" -- what does -v do")...)
		wantContains(t, "agy's prompt", u.recorded("prompt"), "Brief.", "what does -v do", "Sow in March.", "From stdin.")
		wantContains(t, "agy's turn", u.recorded("turns.jsonl"), `-pro-low"`)
		wantEqual(t, "the answer", readFile(t, filepath.Join(u.work, "answer.txt")), "Done.\n")
	}
}

func TestAskChecksItsSchema(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	writeFile(t, filepath.Join(u.work, "schema.json"), `{"type": "object", "required": ["fruit"]}`)
	args := []string{"ask", "--stdin=false", "--schema", "schema.json", "Name a fruit."}
	u.setenv("AGYSIM_SCRIPT", `finish {"fruit":"pear"}`)
	wantEqual(t, "the answer", u.run(args...), `{"fruit":"pear"}`+"\n")
	u.setenv("AGYSIM_SCRIPT", `finish {"root":"beet"}`)
	wantEqual(t, "an answer that does not fit", u.runWith(19, "", args...), "")
}
