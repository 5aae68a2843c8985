package strip

import "strings"

// UserText returns the user's own message from a stored prompt, without the
// wrapper's blocks and the host's parts around it. Hosts do not delimit the
// message, so this is for showing and matching, not for rewriting: text that
// may be the user's is left in.
func UserText(prompt string) string {
	prompt = unwrap(prompt)
	r := parseFrom(prompt, 0)
	texts, _ := beginnings(nil, trimTrailer(prompt[r.end:]), r)
	if text := texts[len(texts)-1]; text != "" {
		return text
	}
	if n := len(r.blocks); n > 0 { // With nothing behind it, the last block is the message.
		return trimTrailer(prompt[r.blocks[n-1].start:])
	}
	return prompt
}

// unwrap returns prompt without the wrapper's blocks, and without the
// transcript that the host wraps around a message to reseed a conversation.
func unwrap(prompt string) string {
	prompt = prompt[skipFrames(prompt):]
	if !strings.HasPrefix(prompt, "Continue this conversation using the OpenClaw transcript") {
		return prompt
	}
	_, message, found := strings.Cut(prompt, "\n</conversation_history>\n\n<next_user_message>\n")
	if end := strings.LastIndex(message, "\n</next_user_message>"); found && end >= 0 {
		return message[:end]
	}
	return prompt
}

// trimTrailer returns s without the image paths and the note on the active
// computer that the host puts last.
func trimTrailer(s string) string {
	rest, last := lastParagraph(s)
	if n := strings.Count(last, "openclaw-cli-images"); n > 0 && n == strings.Count(last, "\n")+1 {
		s = rest
		rest, last = lastParagraph(s)
	}
	if strings.HasPrefix(last, "Current active computer (") && !strings.Contains(strings.TrimSuffix(last, "\n"), "\n") {
		return rest
	}
	return s
}

func lastParagraph(s string) (rest, last string) {
	if strings.Contains(s, "\n\n") { // Several times faster than a LastIndex that finds nothing.
		i := strings.LastIndex(s, "\n\n")
		return s[:i], s[i+2:]
	}
	return "", s
}

// hasMessage reports whether s, which follows the blocks, holds a message.
func hasMessage(s string) bool { return strings.TrimFunc(trimTrailer(s), isBlank) != "" }

// beginnings appends s, which follows the blocks of r, and what is left of it
// behind each of the host's unmarked parts. unbounded reports a part whose end
// cannot be found, so that the last text may still open with the host's words.
func beginnings(texts []string, s string, r run) (_ []string, unbounded bool) {
	texts = append(texts, s)
	skip := func(n int) bool {
		if n == 0 || n >= len(s) {
			return false
		}
		s = s[n:]
		texts = append(texts, s)
		return true
	}
	if len(r.blocks) == 0 {
		skip(skipPreamble(s, 0))
	}
	skip(hostGoal(s))
	if len(r.blocks) > 0 {
		skip(replyPrefix(s))
		room := skip(paragraph(s, "Treat this message as observed room activity"))
		skip(paragraph(s, "Delivery: "))
		unbounded = skip(paragraph(s, "[Thread starter - for context]")) || skip(paragraph(s, "[Thread history - for context]"))
		skip(paragraph(s, "System: ["))
		unbounded = skip(paragraph(s, "Context: "+marker)) || unbounded
		skip(mediaLines(s))
		if id := r.sections[len(r.sections)-1].id; room {
			skip(through(s, "#"+id+" ", ": "))
		}
	}
	if len(s) > len("[Fri 2026-") && s[4] == ' ' && s[9] == '-' && strings.Trim(s[5:9], digits) == "" {
		skip(through(s, "[", "] "))
	}
	if skip(through(s, "[cron:", "] ")) {
		if message, _, ok := strings.Cut(s, "\nCurrent time: "); ok {
			texts = append(texts, message)
		}
	}
	return texts, unbounded
}

// through returns the length of s up to and including end, if s opens with
// prefix and its first line holds end.
func through(s, prefix, end string) int {
	if !strings.HasPrefix(s, prefix) {
		return 0
	}
	i := strings.Index(s, end)
	if i < 0 || strings.Contains(s[:i], "\n") {
		return 0
	}
	return i + len(end)
}

// replyPrefix returns the length of what Telegram puts before a reply.
func replyPrefix(s string) int {
	rest, ok := strings.CutPrefix(s, "Current message:\n")
	if !ok {
		return 0
	}
	rest = rest[through(rest, "[Replying to: ", "]\n"):]
	n := through(rest, "#", ": ")
	if n == 0 {
		return 0
	}
	return len(s) - len(rest) + n
}

func mediaLines(s string) int {
	at := 0
	for {
		n := through(s[at:], "[media attached", "]\n")
		if n == 0 {
			return at
		}
		at += n
	}
}
