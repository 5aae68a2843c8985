package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
)

const (
	maxInstructionBytes = 4 << 20
	// intro opens a full copy. Conversations store it.
	intro = "These are your standing instructions for this conversation. They replace any that were sent in this form before.\n\n"
)

// gatherInstructions returns what a conversation is told once, since agy has no system
// prompt: the chat's system messages, the system file and the workspace's files.
func gatherInstructions(in Input, o Options, notes *note.List) (string, error) {
	var parts []string
	if in.Chat != nil {
		parts = append(parts, strings.TrimSpace(in.Chat.Instructions))
	}
	if in.System != nil {
		system, err := in.System()
		if err != nil {
			return "", err
		}
		parts = append(parts, strings.TrimSpace(system))
	}
	if o.Workspace != "" {
		files, err := readWorkspace(o.Workspace, o.AgyLoadsAgentsFile, notes)
		if err != nil {
			return "", err
		}
		parts = append(parts, files...)
	}
	return strings.Join(slices.DeleteFunc(parts, blank), "\n\n"), nil
}

func readSystemFile(path string) (string, error) {
	s, err := readInstructions(path)
	if err == nil && s == "" {
		err = fmt.Errorf("%s is empty, so there are no instructions to send", path)
	}
	return s, err
}

func readInstructions(path string) (string, error) {
	s, err := text.ReadFile(path, maxInstructionBytes)
	return strings.TrimSpace(s), fileError(path, err)
}

// readWorkspace returns the instruction files in dir, in any letter case, each under its
// name. It leaves out an AGENTS.md that agy loads.
func readWorkspace(dir string, agyLoads func() bool, notes *note.List) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fileError(dir, err)
	}
	found := false
	// Not BOOTSTRAP.md, whose one-time setup an agent would repeat in every conversation.
	for _, name := range []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"} {
		saved := savedAs(entries, name)
		found = found || saved != ""
		if saved == "" || (saved == "AGENTS.md" && agyLoads()) {
			continue
		}
		s, err := readInstructions(filepath.Join(dir, saved))
		if err != nil {
			return nil, err
		}
		if s != "" {
			files = append(files, "--- "+name+" ---\n"+s)
		}
	}
	if !found {
		notes.Warnf("%s has none of AGENTS.md, SOUL.md, IDENTITY.md, USER.md and MEMORY.md", dir)
	}
	return files, nil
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

// updateInstructions returns the block that puts instructions in force in place of has,
// which may be nil. The block has no Body if there is nothing to send. It is never cut:
// room only decides between a full copy and an amendment.
func updateInstructions(instructions string, has *standing, room int, notes *note.List) frame.Block {
	if has != nil && has.is(instructions) {
		notes.Change("leave out the instructions", "the conversation has them")
		return frame.Block{}
	}
	full := frame.Block{Kind: frame.Instructions, Body: intro + instructions}
	if has != nil && has.amendments < maxAmendments {
		amendment := frame.Block{Kind: frame.Amendment, Body: has.amendment(instructions)}
		// A full copy is easier to follow, which is worth a third more bytes.
		muchShorter := 4*len(amendment.Body) < 3*len(full.Body)
		if muchShorter || len(full.String()) > max(room, len(amendment.String())) {
			notes.Change(fmt.Sprintf("put %d bytes of changes to the instructions before the prompt", len(amendment.Body)), "the conversation has the rest")
			return amendment
		}
	}
	notes.Change(fmt.Sprintf("put %d bytes of instructions before the prompt", len(full.Body)), "the conversation does not have these")
	return full
}
