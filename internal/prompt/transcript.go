package prompt

import (
	"fmt"

	"agy-wrap/internal/note"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/prompt/frame"
)

// A transcript is the part of a host's chat request that a conversation lacks.
type transcript struct {
	source  Source
	message string
	blocks  []frame.Block
	images  []Image
}

// Diverges reports whether in is a whole transcript that does not go on from past.
func (in Input) Diverges(past Past) bool {
	return in.Chat != nil && blank(in.Message) && !in.Chat.Continues(past.History)
}

// composeTranscript catches the conversation up on in.Chat. Without a message of
// the caller's, which is stripped by now, the chat's last one is to be answered.
// instructions is the block that the turn has to make room for, if it has a Body.
func composeTranscript(in Input, stripped string, instructions frame.Block, past Past, o Options, notes *note.List) (transcript, error) {
	t := transcript{source: in.Source, message: stripped}
	var draft *openai.Draft
	switch {
	case blank(in.Message):
		var err error
		draft, err = in.Chat.Compose(past.History)
		if err != nil {
			return t, fmt.Errorf("%s: %w", in.ChatName, err)
		}
		t.source, t.message = FromData, draft.Message
	case o.Strip == "seen":
		// History lines that were dropped as seen are no more news than those kept.
		draft = in.Chat.CatchUp(in.Message, past.History)
	default:
		draft = in.Chat.CatchUp(stripped, past.History)
	}

	for i, url := range draft.Images {
		data, err := openai.DecodeImage(url)
		if err != nil {
			return t, fmt.Errorf("%s: %w", in.ChatName, err)
		}
		image, err := newImage(data, fmt.Sprintf("image %d of the new messages", i+1))
		if err != nil {
			return t, err
		}
		t.images = append(t.images, image)
	}

	images := len(t.images) + in.ImageCount
	if in.ImagesLeftOut {
		images++ // The block that says so is no longer than one that names a file.
	}
	room := transcriptRoom(len(frame.Join(nil, t.message)), images, o)
	blocks, omitted := draft.Blocks(room)
	// Instructions that are still to be sent go before old messages.
	room -= len(instructions.String())
	if instructions.Body != "" && len(frame.Join(blocks, "")) > room {
		blocks, omitted = draft.Blocks(room)
	}
	for _, b := range blocks {
		notes.Change(fmt.Sprintf("put a %s block of %d bytes before the prompt", b.Kind, len(b.Body)), "the conversation lacks this part of the request")
	}
	if omitted > 0 {
		notes.Change(fmt.Sprintf("leave out the oldest %d messages", omitted), "they do not fit")
	}
	t.blocks = blocks
	return t, nil
}

// transcriptRoom returns the bytes that a message, the names of staged files and the
// block about the workspace leave over.
func transcriptRoom(messageBytes, images int, o Options) int {
	const perFile = 1024
	if messageBytes > o.limit() && o.OversizeFile {
		messageBytes = perFile
	}
	room := o.limit() - messageBytes - perFile*images
	if o.Whereabouts != "" {
		room -= len(frame.Block{Kind: frame.Workspace, Body: o.Whereabouts}.String())
	}
	return room
}
