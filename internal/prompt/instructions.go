package prompt

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"agy-wrap/internal/plan/note"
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
)

// workspaceFiles leaves out BOOTSTRAP.md, a one-time ritual that an agent
// would repeat in every conversation.
func workspaceFiles() []string {
	return []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"}
}

// Instructions is what a conversation is told once: agy has no system prompt.
type Instructions struct {
	sections []string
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
		in.sections = append(in.sections, strings.TrimSpace(s))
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

// Body returns the instructions in at most room bytes, or "" if there are none
// or too little of them would fit.
func (in *Instructions) Body(room int) string {
	if len(in.sections) == 0 {
		return ""
	}
	const intro = "These are your standing instructions for this conversation. They replace any that were sent in this form before.\n\n"
	body := intro + strings.Join(in.sections, "\n\n")
	switch {
	case len(body) <= room:
		return body
	case room < len(intro)+leastUsefulChars:
		return ""
	}
	return text.Head(body, room-len(cutMark)) + cutMark
}

func (in *Instructions) empty() bool { return len(in.sections) == 0 }

func (in *Instructions) whole() string { return in.Body(math.MaxInt) }

// unlessKnown is [Instructions.Body] for a conversation that may have just these
// instructions already.
func (in *Instructions) unlessKnown(past Past, room int, notes *note.List) string {
	whole := in.whole()
	if past.hasInstructions(whole) {
		notes.Change("leave out the instructions", "the conversation has them")
		return ""
	}
	body := in.Body(room)
	if body != whole {
		notes.Warnf("only %d of the instructions' %d bytes fit beside this message; they will be sent again", len(body), len(whole))
	} else if len(in.cut) > 0 {
		notes.Warnf("the instruction files have more than 16,000 characters, so these are cut or left out: %s", strings.Join(in.cut, ", "))
	}
	notes.Change(fmt.Sprintf("put %d bytes of instructions before the prompt", len(body)), "the conversation does not have these")
	return body
}
