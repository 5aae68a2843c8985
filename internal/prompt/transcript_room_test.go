package prompt

import (
	"strings"
	"testing"

	"agy-wrap/internal/note"
	"agy-wrap/internal/openai"
)

func TestHistoryLeavesRoomForLaterBlocks(t *testing.T) {
	chat := &openai.ChatRequest{}
	for range 500 {
		chat.Messages = append(chat.Messages, openai.Message{Role: openai.User, Text: "ping"}, openai.Message{Role: openai.Assistant, Text: "pong"})
	}
	o := Options{MaxBytes: 4000, Whereabouts: "The user's files are in /project."}
	for _, leftOut := range []bool{false, true} {
		out, err := Prepare(Input{Source: FromArgument, Message: "now", Chat: chat, ImagesLeftOut: leftOut}, Past{}, o, new(note.List))
		if err != nil || len(out.Text) > o.MaxBytes || !strings.Contains(out.Text, o.Whereabouts) || !strings.Contains(out.Text, "pong") {
			t.Errorf("with images left out %t: got %d bytes, %v", leftOut, len(out.Text), err)
		}
	}
}
