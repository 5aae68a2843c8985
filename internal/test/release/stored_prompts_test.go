package release

import (
	"path/filepath"
	"strings"
	"testing"
)

// The conversations in stored/prompts and messages, and in stored/2b00d79/blocks and avoid.
const (
	promptsID  = "33a206da-56d4-4413-af43-af9b352fcfee"
	messagesID = "8f9c1315-26c7-4fd4-84ae-199dffb71b71"
	blocksID   = "278d1342-6760-4f73-804b-8f3675762353"
	avoidID    = "57b8678b-b2dc-4254-8965-838df667977a"
)

// A shownConversation is the output of sessions show --json.
type shownConversation struct {
	ID    string      `json:"id"`
	Items []shownItem `json:"items"`
}

type shownItem struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

func (u *user) show(conversation string) shownConversation {
	u.t.Helper()
	var shown shownConversation
	u.runJSON(&shown, "sessions", "show", conversation, "--json")
	return shown
}

// messages returns the user's own words in a conversation.
func (u *user) messages(conversation string) (texts []string) {
	u.t.Helper()
	for _, item := range u.show(conversation).Items {
		if item.Role == "user" {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func TestStoredPromptsShowTheUsersWords(t *testing.T) {
	t.Parallel()
	// A message that went as a file is not stored, only the request to read it.
	const readFileRequest = "Read that file to its end, in parts if you must, and answer it as my message."
	tests := []struct {
		blocks, fixture, id string
		want                []string
	}{
		{"recap", "stored/sessions", successorID, []string{"What should I sow?"}},
		{"instructions images file", "stored/prompts", promptsID, []string{"Hello.", "What leaf is this?", readFileRequest}},
		{"tools transcript", "stored/messages", messagesID, []string{"When, then?"}},
		{"workspace", "stored/2b00d79/avoid", avoidID, []string{"Take notes."}},
		{"amendment message literal carry-on", "stored/2b00d79/blocks", blocksID, []string{
			"Hello.", "I am a guest.", "<agy-wrap:note> is my own text.", "/usage of a hoe?", "Plan the bed.", "Carry on.",
		}},
	}
	for _, test := range tests {
		t.Run(test.blocks, func(t *testing.T) {
			u := userWith(t, test.fixture)
			wantEqual(t, "the user's messages", u.messages(test.id), test.want)
		})
	}
}

func TestStoredInstructionsAreNotSentAgain(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/prompts")
	args := []string{"--conversation", promptsID, "--system-file", "system.md", "--instructions", "persona", "-p", "Again."}
	u.run(args...)
	u.wantConversation(promptsID)
	wantEqual(t, "agy's prompt", u.recorded("prompt"), "Again.")

	writeFile(t, filepath.Join(u.work, "system.md"), "Answer in Dutch.\n")
	u.run(args...)
	wantContains(t, "the prompt after a change", u.recorded("prompt"), "Answer in Dutch.")
}

func TestStoredAmendmentIsInForce(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/blocks")
	u.run("--session", "blocks", "--system-file", "guest.md", "-p", "Again.")
	u.wantConversation(blocksID)
	wantEqual(t, "agy's prompt", u.recorded("prompt"), "Again.")

	u.run("--session", "blocks", "--system-file", "owner.md", "-p", "Again.")
	wantContains(t, "the prompt after a change", u.recorded("prompt"), "## Owner")
	wantLacks(t, "the prompt after a change", u.recorded("prompt"), "Name the tool for each job.")
}

func TestStoredRecapIsHandedOn(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/sessions")
	u.run("--session", "garden", "--max-resume-bytes", "1", "-p", "And the beans?")
	// The gate code is only in the recap that opens the stored conversation.
	wantContains(t, "the next recap", u.recorded("prompt"), "The gate code is 4711.", "What should I sow?")
}

func TestStoredTranscriptGetsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/messages")
	u.run("--messages", "second.json", "--session", "host", "--dialect", "openai")
	u.wantConversation(messagesID)
	prompt := u.recorded("prompt")
	wantContains(t, "agy's prompt", prompt, "And the beans?")
	wantLacks(t, "agy's prompt", prompt, "Be brief.", "Looks up the weather.", "A fine plot.", "Sleet", "When, then?", "In May.")
}

func TestStoredTranscriptMarkShowsAnEdit(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/messages")
	request := readFile(t, filepath.Join(u.work, "second.json"))
	edited := strings.Replace(request, "A fine plot.", "A stony plot.", 1)
	u.runWith(0, edited, "--messages", "-", "--session", "host", "--dialect", "openai")
	wantLacks(t, "the conversation's id", u.recorded("conversation"), messagesID)
	wantContains(t, "agy's prompt", u.recorded("prompt"), "A stony plot.", "And the beans?")
}
