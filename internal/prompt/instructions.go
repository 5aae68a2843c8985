package prompt

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

const (
	maxInstructionBytes = 4 << 20
	// workspaceChars is shared by a folder's files, earlier ones first.
	workspaceChars = 16000
	// leastUsefulChars is the shortest start of a file that is worth sending.
	leastUsefulChars = 200
	cutMark          = "\n[cut here for length]"
	// intro opens a full copy. Conversations store it.
	intro = "These are your standing instructions for this conversation. They replace any that were sent in this form before.\n\n"
)

// workspaceFiles leaves out BOOTSTRAP.md, a one-time ritual that an agent
// would repeat in every conversation.
func workspaceFiles() []string {
	return []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"}
}

// Instructions is what a conversation is told once: agy has no system prompt.
type Instructions struct {
	parts []string
	// cut names the files that did not fit whole.
	cut []string
}

// gatherInstructions joins the chat's system messages, the system file and the
// workspace's files.
func gatherInstructions(in Input, o Options, notes *note.List) (Instructions, error) {
	var all Instructions
	if in.Chat != nil {
		all.AddText(in.Chat.Instructions)
	}
	if in.System != nil {
		system, err := in.System()
		if err != nil {
			return all, err
		}
		all.AddText(system)
	}
	if o.Workspace == "" {
		return all, nil
	}
	found, err := all.addWorkspace(o.Workspace, o.AgyLoadsAgentsFile)
	if err == nil && !found {
		notes.Warnf("%s has none of AGENTS.md, SOUL.md, IDENTITY.md, USER.md and MEMORY.md", o.Workspace)
	}
	return all, err
}

// AddText adds system text.
func (in *Instructions) AddText(s string) {
	if !blank(s) {
		in.parts = append(in.parts, strings.TrimSpace(s))
	}
}

func readSystemFile(path string) (string, error) {
	s, err := readInstructions(path)
	if err == nil && s == "" {
		err = fmt.Errorf("%s is empty, so there are no instructions to send", path)
	}
	return s, err
}

func readInstructions(path string) (string, error) {
	data, err := safefile.Read(path, maxInstructionBytes)
	if err != nil {
		return "", fileError(path, err)
	}
	s, err := decode(data, path)
	return strings.TrimSpace(s), err
}

// addWorkspace adds the instruction files in dir, in any letter case, and reports
// whether dir has any. It leaves out an AGENTS.md that agy loads.
func (in *Instructions) addWorkspace(dir string, agyLoads func() bool) (found bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, fileError(dir, err)
	}
	room := workspaceChars
	var omitted []string
	for _, name := range workspaceFiles() {
		saved := savedAs(entries, name)
		found = found || saved != ""
		if saved == "" || (saved == "AGENTS.md" && agyLoads()) {
			continue
		}
		s, err := readInstructions(filepath.Join(dir, saved))
		if err != nil {
			return found, err
		}
		chars := utf8.RuneCountInString(s)
		switch {
		case chars <= room:
			room -= chars
		case room > leastUsefulChars:
			in.cut = append(in.cut, name)
			s = text.First(s, room-len(cutMark)) + cutMark
			room = 0
		default:
			in.cut = append(in.cut, name)
			omitted = append(omitted, name)
			continue
		}
		if s != "" {
			in.AddText("--- " + name + " ---\n" + s)
		}
	}
	if len(omitted) > 0 {
		in.AddText("Left out for length: " + strings.Join(omitted, ", "))
	}
	return found, nil
}

// savedAs returns the spelling of name among entries, preferring the exact one.
func savedAs(entries []os.DirEntry, name string) (saved string) {
	for _, e := range entries {
		if !e.IsDir() && strings.EqualFold(e.Name(), name) && saved != name {
			saved = e.Name()
		}
	}
	return saved
}

// Body returns the full copy in at most room bytes, or "" if there are no
// instructions or too little of them would fit.
func (in *Instructions) Body(room int) string {
	if in.empty() {
		return ""
	}
	body := intro + in.text()
	switch {
	case len(body) <= room:
		return body
	case room < len(intro)+leastUsefulChars:
		return ""
	}
	return text.Head(body, room-len(cutMark)) + cutMark
}

func (in *Instructions) empty() bool { return len(in.parts) == 0 }

func (in *Instructions) text() string { return strings.Join(in.parts, "\n\n") }

// An update brings a conversation's instructions up to date.
type update struct {
	Instructions
	// known says that the conversation has just these instructions.
	known bool
	// amendment has no Body if only a full copy will do.
	amendment frame.Block
}

// updateOf returns the update of a conversation with this past.
func (in *Instructions) updateOf(past Past) update {
	u := update{Instructions: *in}
	if in.empty() {
		return u
	}
	has := past.instructions()
	u.known = has != nil && has.is(in.text())
	if has != nil && !u.known && has.amendments < maxAmendments {
		u.amendment = frame.Block{Kind: frame.Amendment, Body: has.amendment(in.text())}
	}
	return u
}

// block returns what to send in room bytes, tags included. It has no Body if that is nothing.
func (u update) block(room int) frame.Block {
	if u.known {
		return frame.Block{}
	}
	full := frame.Block{Kind: frame.Instructions}
	full.Body = u.Body(room - len(full.String()))
	if u.amendment.Body == "" || len(u.amendment.String()) > room {
		return full
	}
	// A full copy is easier to follow, which is worth a third more bytes.
	aboutAsShort := 3*len(full.Body) <= 4*len(u.amendment.Body)
	if aboutAsShort && full.Body == u.Body(math.MaxInt) {
		return full
	}
	return u.amendment
}

// send is [update.block] that notes what it chose.
func (u update) send(room int, notes *note.List) frame.Block {
	b, whole := u.block(room), u.Body(math.MaxInt)
	switch {
	case u.known:
		notes.Change("leave out the instructions", "the conversation has them")
		return b
	case b.Kind == frame.Instructions && b.Body != whole:
		notes.Warnf("only %d of the instructions' %d bytes fit beside this message; a later turn will send what is missing", len(b.Body), len(whole))
	case len(u.cut) > 0:
		notes.Warnf("the instruction files have more than 16,000 characters, so these are cut or left out: %s", strings.Join(u.cut, ", "))
	}
	if b.Kind == frame.Amendment {
		notes.Change(fmt.Sprintf("put %d bytes of changes to the instructions before the prompt", len(b.Body)), "the conversation has the rest")
	} else {
		notes.Change(fmt.Sprintf("put %d bytes of instructions before the prompt", len(b.Body)), "the conversation does not have these")
	}
	return b
}
