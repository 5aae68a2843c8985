package plan

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
)

const wholeID = "0e01c32f-0819-46c9-afa4-f9d57d5d918a"

// A world is a home folder with an agy that cannot be run, so that no test here
// can start a process.
type world struct {
	dir   string
	env   environ.Env
	later *probe.Later
}

func newWorld(t *testing.T, version string) world {
	dir := t.TempDir()
	path := filepath.Join(dir, "agy.exe")
	if err := os.WriteFile(path, []byte("no program"), 0o700); err != nil {
		t.Fatal(err)
	}
	w := world{dir, environ.Env{"HOME=" + dir, "USERPROFILE=" + dir, "AGY_WRAP_AGY=" + path}, new(probe.Later)}
	if version != "" {
		w.later.Set("version", probe.Answer{Text: version, Fresh: true}, nil)
		w.later.Set("flags", probe.Answer{Text: "print\nsettings", Fresh: true}, nil)
		w.later.Set("models", probe.Answer{}, errors.New("signed out"))
	}
	return w
}

func (w world) spec(argv ...string) (Spec, prompt.Input, error) {
	in := Invocation{Env: w.env, Self: filepath.Join(w.dir, "agy-wrap"), Dir: w.dir, StdinIsTerminal: func() bool { return true }}
	in.Args, in.Flags = agy.Parse(argv, settings.New().Arity)
	notes := new(note.List)
	call, err := Identify(in, notes)
	if err != nil {
		return Spec{}, prompt.Input{}, err
	}
	var input prompt.Input
	if call.Kind == agy.OneShot {
		input, err = prompt.Read(call.Caller(strings.NewReader("piped")), notes)
		if err != nil {
			return Spec{}, input, err
		}
	}
	spec, err := Process(call, input, w.later, notes)
	return spec, input, err
}

func (w world) plan(argv ...string) (Plan, error) {
	spec, input, err := w.spec(argv...)
	if err != nil {
		return Plan{}, err
	}
	return planTurnOf(spec, input, new(note.List))
}

// planTurnOf plans a turn as a run does, but holds no conversation.
func planTurnOf(spec Spec, in prompt.Input, notes *note.List) (Plan, error) {
	req := spec.ThreadRequest(in)
	req.Queue = thread.NoQueue
	t, err := spec.Threads().NewLease().Open(context.Background(), req, notes, nil)
	if err != nil {
		return Plan{}, err
	}
	return Turn(spec, t, in, notes)
}

func (w world) files() (all []string) {
	_ = filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, _ error) error {
		all = append(all, path)
		return nil
	})
	return all
}

const oneServer = `{"mcpServers":{"host":{"command":"x"}}}`

func TestKinds(t *testing.T) {
	for line, want := range map[string]agy.Kind{
		"--version": agy.PassThrough, "models": agy.PassThrough, "--off -p hi": agy.PassThrough,
		"-p hi": agy.OneShot, "-p -": agy.OneShot, "-p /usage": agy.Slash, "-p /usage --disable-slash-commands": agy.OneShot,
		"--input-format stream-json": agy.StreamInput, "acp": agy.ACP, "": agy.Interactive, "-i hi": agy.Interactive,
	} {
		spec, _, err := newWorld(t, "1.5.19").spec(strings.Fields(line)...)
		if err != nil || spec.Kind != want {
			t.Errorf("%q is of kind %d (%v), want %d", line, spec.Kind, err, want)
		}
	}
}

func TestCommandLines(t *testing.T) {
	const skip, stream = "--dangerously-skip-permissions", "--output-format stream-json"
	for _, c := range []struct {
		given, want string
		watched     bool
	}{
		{"-p hi --unknown=1", "-p hi --unknown=1", false},
		{"-r " + wholeID + " -p hi --print-timeout 9", "-p hi --print-timeout 9s --conversation " + wholeID, false},
		{"-p hi --model gemini-3.1-pro --thinking medium", "-p hi --model gemini-3.1-pro --effort low", false},
		{"-p hi --default-timeout 1m", "-p hi --print-timeout 1m0s", false},
		{"-p /usage --default-timeout 1m", "-p /usage", false},
		{"acp --thinking high", "acp --thinking high", false},
		{"-p hi --permissions skip --sandbox", "-p hi " + skip, false},
		{"-p hi --permissions skip --mode plan", "-p hi --mode plan", false},
		{"-p hi --permissions sandbox --mode accept-edits " + skip, `-p hi --sandbox --settings {"agentMode":""} --output-format stream-json`, true},
		{"-p hi --deny command(rm)", `-p hi --settings {"permissions":{"allow":[],"ask":[],"deny":["command(rm)"]}} --output-format stream-json`, true},
		{"-p hi --check", "-p hi " + stream, true},
		{"-p hi --session new", "-p hi " + stream, true},
		{"-p -", "--input-format stream-json " + stream, true},
		{"-p hi --dialect gemini --yolo -o json", "-p hi " + stream + " " + skip, true},
		{"--input-format stream-json --retries 2 --stream-turns=false", "--input-format stream-json", false},
	} {
		p, err := newWorld(t, "1.5.19").plan(strings.Fields(c.given)...)
		got := strings.Join(p.Command.Args, " ")
		if err != nil || got != c.want || (p.Watch != nil) != c.watched {
			t.Errorf("%s\n got %s (watched: %v, %v)\nwant %s", c.given, got, p.Watch != nil, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for line, want := range map[string]exit.Code{
		"--off --deny command(*) -p hi":                 exit.Failed,
		"--permissions read-only acp":                   exit.Failed,
		"--permissions read-only remote-control start":  exit.Failed,
		"--approve true acp":                            exit.Failed,
		"--deny command -p hi":                          exit.Usage,
		"--strict-resume -r abc -p hi":                  exit.Usage,
		"--max-prompt-bytes 1 -p hi":                    exit.Usage,
		"--check --json-schema {} -p hi":                exit.Usage,
		"--input-format stream-json --image a.png -p x": exit.Usage,
	} {
		_, err := newWorld(t, "1.5.19").plan(strings.Fields(line)...)
		if got := exit.CodeOf(err, 0); got != want {
			t.Errorf("%s: exit %d (%v), want %d", line, got, err, want)
		}
	}
}

func TestTheRelayLearnsEveryDenyRule(t *testing.T) {
	p, err := newWorld(t, "1.5.19").plan("-p", "hi", "--mcp-config", oneServer,
		"--deny", "mcp(host/a)", "--settings", `{"Permissions":{"Deny":["mcp(host/b)"]}}`)
	if err != nil {
		t.Fatal(err)
	}
	handed, err := relayenv.Decode(environ.Env(p.Command.Env).Get(relayenv.Variable))
	if err != nil || !slices.Equal(handed.Deny, []string{"mcp(host/b)", "mcp(host/a)"}) {
		t.Errorf("the relay is told of %q (%v)", handed.Deny, err)
	}
}

func TestPlanningOnlyReads(t *testing.T) {
	for _, line := range []string{
		"-p hi --session new --model flash --deny command(rm)",
		"-p hi --session new -r " + wholeID + " --mcp-config " + oneServer,
		"-p hi --mcp-mode direct --mcp-config " + oneServer,
		"-p " + strings.Repeat("x", 2000) + " --max-prompt-bytes 1000 --oversize file",
		"-p hi --only-tools a --mcp-config " + oneServer,
	} {
		w := newWorld(t, "")
		before := w.files()
		p, err := w.plan(strings.Fields(line)...)
		if err != nil || !slices.Equal(w.files(), before) {
			t.Errorf("%.60s: %v, and left %q", line, err, w.files())
		}
		described := p.Binding != nil
		for _, e := range p.Effects {
			described = described || e.Describe().What != ""
		}
		if !described {
			t.Errorf("%.60s: nothing is left to do", line)
		}
	}
}

func TestAgyIsAskedOnlyWhatThePlanNeeds(t *testing.T) {
	for line, want := range map[string]bool{"-p hi --check": false, "-p hi --deny command(rm)": true, "-p hi --model flash": true} {
		w := newWorld(t, "")
		if _, err := w.plan(strings.Fields(line)...); err != nil || w.later.Open() != want {
			t.Errorf("%s: a question is open: %v (%v)", line, w.later.Open(), err)
		}
	}
}

func TestATurnCanBePlannedAgain(t *testing.T) {
	spec, input, err := newWorld(t, "1.5.19").spec("-p", "-", "--model", "pro", "-r", wholeID, "--permissions", "sandbox", "--print-timeout", "9")
	if err != nil {
		t.Fatal(err)
	}
	given := spec.Args.Argv()
	first, firstErr := planTurnOf(spec, input, new(note.List))
	second, secondErr := planTurnOf(spec, input, new(note.List))
	if err := errors.Join(firstErr, secondErr); err != nil || !reflect.DeepEqual(first, second) {
		t.Errorf("%v\n%+v\n%+v", err, first, second)
	}
	if !slices.Equal(spec.Args.Argv(), given) || given[1] != "-" {
		t.Errorf("the caller's arguments became %q", spec.Args.Argv())
	}
}
