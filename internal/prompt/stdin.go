package prompt

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stdin"
	"agy-wrap/internal/text"
)

// How long stdin is given for its first byte.
const (
	// FirstByteWait is for a stdin that is probably meant to be read.
	FirstByteWait = 3 * time.Second
	// geminiWait is what Gemini CLI allows.
	geminiWait = 500 * time.Millisecond
	// pipelineWait lets the command before a shell's | get started. A host that
	// leaves a pipe open pays it on every turn.
	pipelineWait = 100 * time.Millisecond
)

// A Caller is what [Read] needs to know of how the wrapper was called.
type Caller struct {
	Settings *settings.Settings
	Args     *agy.Args
	Stdin    io.Reader
	// AsAgy says that the wrapper runs under the name agy.
	AsAgy bool
	// Question, if not nil, gives the message.
	Question *Question
	// Warn, if not nil, tells the user at once of a wait.
	Warn func(message string)
}

// readPiped returns all of a stdin that is a pipe or a file, however long that takes,
// or "" if it is blank or anything else.
func (c Caller) readPiped(notes *note.List) (string, error) {
	state := stdin.Await(c.Stdin, FirstByteWait)
	if state == stdin.Unknown || state == stdin.Ended {
		return "", nil
	}
	if state == stdin.Silent && c.Warn != nil {
		c.Warn("waiting for stdin; if nothing will come, stop this and add --stdin=false")
	}
	piped, err := promptFromStdin(c.Stdin, notes)
	if errors.Is(err, errEmpty) {
		return "", nil
	}
	return piped, err
}

// readAll returns stdin as the message, which the wrapper will have to send.
func (c Caller) readAll(why string, notes *note.List) (Input, error) {
	message, err := promptFromStdin(c.Stdin, notes)
	notes.Change("read the prompt from stdin", why)
	return Input{Source: FromData, Message: message}, err
}

// readDash is for -p - from a caller that takes the wrapper for agy. It may be a
// host whose user typed a dash, which agy would send as it is.
func (c Caller) readDash(notes *note.List) (Input, error) {
	dash := Input{Source: FromArgument, Message: "-"}
	if state, fromCommand := c.await(FirstByteWait); state == stdin.Silent && !fromCommand {
		notes.Warnf("stdin stayed silent for %s, so the prompt is the dash itself; --prompt-file - waits for as long as it takes", FirstByteWait)
		return dash, nil
	}
	in, err := c.readAll("it was asked for", notes)
	if errors.Is(err, errEmpty) {
		notes.Warnf("stdin is empty, so the prompt is the dash itself")
		return dash, nil
	}
	return in, err
}

// readPlain reads the prompt of a run without a prompt flag, to measure it. agy
// could have read it too, so nothing is refused here that agy would take.
func (c Caller) readPlain(notes *note.List) (Input, error) {
	lacksValue := slices.ContainsFunc(c.Args.Flags, func(f agy.Flag) bool { return f.Known && f.Open })
	if lacksValue || c.stdinIsNamed() {
		return Input{}, nil // agy will say what is wrong.
	}
	if settings.DryRun.In(c.Settings) != "off" && stdin.Await(c.Stdin, FirstByteWait) == stdin.Silent {
		notes.Warnf("stdin stayed silent for %s, so this plan lacks the prompt that a run would wait for", FirstByteWait)
		return Input{}, nil
	}
	data, err := safefile.ReadAll(c.Stdin, "stdin", maxSourceBytes)
	if err != nil {
		return Input{}, err
	}
	message, mended := text.Mend(data)
	if mended {
		notes.Warnf(notUTF8, "stdin")
	}
	switch {
	case blank(message):
		return Input{}, nil
	case settings.Retries.In(c.Settings) > 0 || len(settings.FallbackModels.In(c.Settings)) > 0 || settings.WaitQuota.In(c.Settings) > 0:
		notes.Change("read the prompt from stdin", "a retry must send it again")
		return Input{Source: FromData, Message: message}, nil
	}
	notes.Change("read the prompt from stdin", "agy would cut one that is too long")
	return Input{Source: FromPlainStdin, Message: message}, nil
}

// withUnasked deals with a stdin that no flag asks for, beside the prompt in. agy
// would ignore it without a word.
func (c Caller) withUnasked(in Input, notes *note.List) (Input, error) {
	s := c.Settings
	if settings.Stdin.Given(s) || settings.Messages.In(s) == "-" || c.stdinIsNamed() {
		return in, nil
	}
	if settings.Dialect.In(s) == "gemini" && settings.Messages.In(s) == "" {
		return c.joinAsGemini(in, notes)
	}
	if agy.AnswersItself(strings.TrimSpace(in.Message)) {
		return in, nil // Hosts probe with these, and no model would get the data.
	}
	return in, c.refuseUnasked(notes)
}

// refuseUnasked returns an error if stdin has data, or a command may yet put some there.
// It reads nothing, and gives a host's open pipe only [pipelineWait].
func (c Caller) refuseUnasked(notes *note.List) error {
	const choose = "add --stdin to append it to the prompt, or --stdin=false if it is not meant for agy"
	var wait time.Duration
	if stdin.IsPipe(c.Stdin) {
		wait = pipelineWait
	}
	state, fromCommand := c.await(wait)
	if fromCommand {
		state = stdin.Await(c.Stdin, FirstByteWait)
	}
	switch {
	case state == stdin.HasData:
		return errors.New("the data on stdin would not be sent; " + choose)
	case state != stdin.Silent || !fromCommand:
	case c.AsAgy: // It may be a host that passes its own stdin on, and can add no flag.
		notes.Warnf("stdin stayed silent for %s, so it is not sent; %s", FirstByteWait, choose)
	default:
		return errors.New("the command before the | is still running, and its output would not be sent; " + choose)
	}
	return nil
}

// await is [stdin.Await] that also reports whether a silent stdin comes from a command.
func (c Caller) await(limit time.Duration) (state stdin.State, fromCommand bool) {
	state = stdin.Await(c.Stdin, limit)
	if state != stdin.Silent {
		return state, false
	}
	if stdin.FromCommand(c.Stdin) {
		return state, true
	}
	return stdin.Await(c.Stdin, 0), false // The command may have just ended.
}

// joinAsGemini puts what is on stdin before the prompt, as Gemini CLI does.
func (c Caller) joinAsGemini(in Input, notes *note.List) (Input, error) {
	if state, fromCommand := c.await(geminiWait); state == stdin.Silent && !fromCommand {
		notes.Warnf("stdin stayed silent for %s, so it is not sent; add --stdin to wait for it, or --stdin=false if nothing will come", geminiWait)
		return in, nil
	}
	data, err := c.readPiped(notes)
	if data == "" {
		return in, err
	}
	data = forReview(data)
	notes.Change("join stdin to the prompt", "Gemini CLI does")
	// Only the first word can be a command, and data must not make or unmake one.
	if agy.SlashCommand(data) != "" || agy.SlashCommand(in.Message) != "" {
		return joined(in.Message, data), nil
	}
	return joined(data, in.Message), nil
}

func joined(first, second string) Input {
	if first == "" || second == "" {
		return Input{Source: FromData, Message: first + second}
	}
	return Input{Source: FromData, Message: strings.TrimRight(first, "\n") + "\n\n" + second}
}

// stdinIsNamed reports whether a flag or setting takes stdin for its file.
func (c Caller) stdinIsNamed() bool {
	s := c.Settings
	files := slices.Concat(settings.Images.In(s), settings.MCPConfig.In(s),
		[]string{settings.PromptFile.In(s), settings.Messages.In(s), settings.SystemFile.In(s), c.Args.Get("settings"), c.Args.Get("json-schema")})
	return slices.ContainsFunc(files, func(path string) bool {
		return path == "/dev/stdin" || path == "/dev/fd/0" || path == "/proc/self/fd/0"
	})
}
