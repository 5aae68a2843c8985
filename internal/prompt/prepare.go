package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
	"agy-wrap/session"
	"agy-wrap/strip"
)

// Options say how a turn is prepared.
type Options struct {
	// Slash says that the message is a command of agy's, to which nothing is added.
	Slash bool
	// Strip is seen, all or off.
	Strip string
	// MaxBytes limits the prompt; 0 is no limit. With OversizeFile a message that
	// is too long by itself goes in a file.
	MaxBytes     int
	OversizeFile bool
	// Capped says that agy has no tool to open a file with.
	Capped bool
	// Lean says the same of a lean agent, whose system prompt is System.
	Lean   bool
	System string
	// Workspace is the folder of --instructions, or "". AgyLoadsAgentsFile reports
	// whether agy reads the AGENTS.md there by itself.
	Workspace          string
	AgyLoadsAgentsFile func() bool
	// Whereabouts, if not "", tells the model where to find the workspace's files.
	Whereabouts string
	// Recap, if not nil, opens a conversation that takes over from another.
	Recap *session.Recap
	// Folder returns the path of the run's private folder. It is called only if
	// there is a file to stage.
	Folder func() (string, error)
}

func (o Options) limit() int { return cmp.Or(o.MaxBytes, math.MaxInt32) }

// A Prepared is a turn as agy is to get it.
type Prepared struct {
	// Source is Nowhere if there is no Text to give.
	Source Source
	Text   string
	// Files belong in the private folder, and Images counts the pictures among them.
	Files  []stage.File
	Images int
	// MessageFile is the path of the one that holds the message, or "".
	MessageFile string
}

// Prepare makes the prompt for a conversation with this past. The same input can be
// prepared again for another conversation or attempt.
func Prepare(in Input, past Past, o Options, notes *note.List) (Prepared, error) {
	if o.Slash {
		return prepareCommand(in, o)
	}
	out := Prepared{Source: in.Source}
	draft := Draft{Message: stripMessage(in.Message, past, o.Strip, notes)}

	instructions, err := gatherInstructions(in, o, notes)
	if err != nil {
		return out, err
	}
	var update frame.Block
	switch {
	case instructions == "":
	case o.Lean:
		update = updateLean(instructions, o.System, past.instructions(in.mark), o.limit()-draft.Least(), notes)
	default:
		update = updateInstructions(instructions, past.instructions(in.mark), o.limit()-draft.Least(), notes)
	}
	if update.Body != "" {
		draft.Add(update.Kind, update.Body)
	}
	sizeIfEmpty := draft.Least() - len(draft.Message)

	var told transcript
	if in.Chat != nil {
		told, err = composeTranscript(in, draft.Message, update, past, o, notes)
		if err != nil {
			return out, err
		}
		out.Source, draft.Message = told.source, told.message
	}
	draft.blocks = append(draft.blocks, told.blocks...)

	out.Files, err = stageImages(told.images, in, o)
	if err != nil {
		return out, err
	}
	out.Images = len(out.Files)
	if out.Images > 0 {
		draft.Add(frame.Images, imagesBody(out.Files))
		notes.Change(fmt.Sprintf("name %d staged images in the prompt", out.Images), "agy takes images only as files to read")
	}
	if in.ImagesLeftOut {
		draft.Add(frame.Images, "The message below names or comes with images that you cannot see here. Say so if it matters.")
	}

	// agy knows a command only as the first word. Its flag for this would end plan mode.
	if in.Literal && strings.HasPrefix(strings.TrimSpace(text.Comparable(draft.Message)), "/") {
		draft.Add(frame.Literal, "The message below is ordinary text, and no slash command.")
		notes.Change("put a line before the message", "agy could take its first word for a command")
	}

	// A transcript tells more than a recap.
	if o.Recap != nil && len(told.blocks) == 0 {
		addRecap(&draft, o.Recap, o.recapRoom(draft.Least()), notes)
	}

	// Blocks must not hide from agy that the caller's prompt is empty.
	if out.Source == Nowhere || (out.Source == FromArgument && draft.Message == "" && draft.Least() == sizeIfEmpty) {
		return out, nil
	}
	if o.Whereabouts != "" {
		draft.Add(frame.Workspace, o.Whereabouts)
	}
	if draft.Least() > o.limit() {
		file, err := moveToFile(&draft, o, notes)
		if err != nil {
			return out, err
		}
		out.Files, out.MessageFile = append(out.Files, file), file.Path
	}
	if frame.Guard(draft.Message) != "" {
		notes.Change("mark where the user's message begins", "a line of it looks like one of the wrapper's blocks")
	}
	if update.Body != "" || o.Recap != nil || in.Chat != nil {
		out.Source = FromData // What came from a file or a database must not show in ps.
	}
	out.Text = draft.Compose(o.limit())
	return out, nil
}

func prepareCommand(in Input, o Options) (Prepared, error) {
	switch {
	case in.ImageCount > 0:
		return Prepared{}, errors.New("an image cannot go with a slash command; remove --image, or add --disable-slash-commands")
	case len(in.Message) > o.limit():
		return Prepared{}, tooLong(len(in.Message), o, "shorten it, or name a file in it")
	}
	return Prepared{Source: in.Source, Text: in.Message}, nil
}

func stripMessage(message string, past Past, mode string, notes *note.List) string {
	stripped, why := message, "strip is all"
	switch mode {
	case "all":
		stripped = strip.All(message)
	case "seen":
		var lines int
		stripped, lines = strip.Seen(message, past.messages())
		why = fmt.Sprintf("the conversation has seen these %d history lines", lines)
	}
	if len(stripped) >= len(message) {
		return message
	}
	notes.Change(fmt.Sprintf("take %d bytes of host context out of the prompt", len(message)-len(stripped)), why)
	return stripped
}

// RecapFits reports whether in leaves room for any of recap.
func (o Options) RecapFits(in Input, recap *session.Recap) bool {
	return recap.Text(o.recapRoom(len(in.Message))) != "" || recap.Text(math.MaxInt) == ""
}

// recapRoom returns how many bytes are left for a recap when used bytes are taken.
func (o Options) recapRoom(used int) int {
	limit := o.limit()
	if used > limit && o.OversizeFile {
		used = 0 // The message will go in a file.
	}
	return max(limit-used-len(frame.Block{Kind: frame.Recap}.String()), 0)
}

func addRecap(draft *Draft, recap *session.Recap, most int, notes *note.List) {
	draft.AddRecap(func(room int) string {
		body := recap.Text(min(room, most))
		notes.Change(fmt.Sprintf("put a recap of %d bytes before the prompt", len(body)), "the new conversation knows nothing of the old")
		return body
	})
}

// moveToFile deals with a message that is too long even without a recap.
// agy would cut it without a word.
func moveToFile(draft *Draft, o Options, notes *note.List) (stage.File, error) {
	size := draft.Least()
	if added := size - len(draft.Message); added > o.limit() {
		return stage.File{}, tooLong(size, o, fmt.Sprintf("its instructions, tools and new tool results alone have %d, so shorten those", added))
	}
	switch {
	case o.Capped:
		return stage.File{}, tooLong(size, o, "shorten it, since a tool cap leaves agy no tool to open it as a file")
	case o.Lean:
		return stage.File{}, tooLong(size, o, "shorten it, since a lean agent has no tool to open it as a file")
	case !o.OversizeFile:
		return stage.File{}, tooLong(size, o, "shorten it, or use --oversize file")
	}
	folder, err := o.Folder()
	if err != nil {
		return stage.File{}, err
	}
	file := stage.File{Path: filepath.Join(folder, "message.txt"), Data: []byte(draft.Message)}
	notes.Change("hand agy the message as a file", fmt.Sprintf("the prompt has %d bytes, and max-prompt-bytes is %d", size, o.limit()))
	draft.Add(frame.File, fmt.Sprintf("The user's message is too long to send (%d bytes), so it is in this file:\n%s", len(file.Data), file.Path))
	draft.Message = "Read that file to its end, in parts if you must, and answer it as my message."
	if draft.Least() > o.limit() {
		return stage.File{}, tooLong(draft.Least(), o, "raise the limit")
	}
	return file, nil
}

func tooLong(size int, o Options, fix string) error {
	return fmt.Errorf("the prompt is too long: it has %d bytes, and max-prompt-bytes is %d (agy silently cuts a prompt near 192000); %s", size, o.limit(), fix)
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
