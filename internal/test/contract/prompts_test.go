package contract

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	workspace := agy.Version{1, 2, 16}
	add(
		trial{name: "prompt-cut", run: promptCut, breaks: []string{"prompt-cut", "prompt-uncut"}},
		trial{name: "characters", run: characters, breaks: []string{"keeps-invisible", "removes-marks"}},
		trial{name: "stdin-file", run: stdinFile},
		trial{name: "commands", run: commands, since: agy.Version{1, 1, 12}},
		trial{name: "text-before-slash", run: textBeforeSlash, since: agy.Version{1, 1, 11}},
		trial{name: "print-attached", run: printAttached},
		trial{name: "agents-file", run: agentsFile, since: workspace},
		trial{name: "skill-folders", run: skillFolders, since: workspace},
		trial{name: "stream-skill", run: streamSkill, since: workspace},
		trial{name: "skills-json", run: skillsJSON, since: workspace},
		trial{name: "plugin-skill", run: pluginSkill},
	)
}

// padding returns n bytes of text.
func padding(n int) string { return strings.Repeat("A sparrow flew by. ", n/19+1)[:n] }

// streamed runs one turn by stream input, which takes any size and character.
func (l *lab) streamed(prompt string) *process {
	p := l.stream(gemini.Script()).send(prompt).wait()
	l.control(p.worked(), "a turn did not work: %s", p)
	return p
}

func promptCut(l *lab) {
	p := l.streamed(padding(190_000-5) + "EARLY" + padding(5000) + "LATE")
	l.want(p.shown("EARLY"), "the cut comes before 190,000 bytes")
	l.want(!p.shown("LATE"), "195,000 bytes arrive whole")
}

func characters(l *lab) {
	const removed, kept = "\a\x1b\u200b\u200d\u202e\ufeff\ue000", "\t\n\v\f\r\u0085\u00a0é\u0301\u2028\ufe0f鳥🐦"
	between := func(r rune, text string) string { return fmt.Sprintf("(%x%s%[1]x)", r, text) }
	var prompt string
	for _, r := range removed + kept {
		prompt += between(r, string(r))
	}
	p := l.streamed(prompt)
	for _, r := range kept {
		l.want(p.shown(between(r, string(r))), "%U does not reach the model", r)
	}
	for _, r := range removed {
		l.want(p.shown(between(r, "")), "%U is not simply removed", r)
	}
}

// piped runs a turn whose prompt is stdin.
func (l *lab) piped(stdin io.Reader) *process {
	p := l.prepare(gemini.Script(), headless()...)
	p.cmd.Stdin = stdin
	return p.start().wait()
}

func stdinFile(l *lab) {
	l.firstTurn()
	prompt := padding(100_000) + "END"
	file, err := os.Open(l.write(l.beside("prompt.txt"), prompt))
	l.check(err)
	defer file.Close()
	p := l.piped(file)
	l.want(p.worked() && p.shown(prompt), "the file did not reach the model whole: %s", p)
}

func commands(l *lab) {
	l.firstTurn()
	names := "/usage /quota /credits /model /effort /skills /permissions /hooks /help /changelog /config"
	if l.agy.from(agy.Version{1, 5, 18}) {
		names += " /agents /plugin"
	}
	for name := range strings.FieldsSeq(names) {
		l.want(!l.run(gemini.Script(), name).called(), "%s went to the model", name)
	}
}

func textBeforeSlash(l *lab) {
	l.firstTurn()
	l.control(!l.run(gemini.Script(), "/model").called(), "even a bare /model goes to the model")
	p := l.run(gemini.Script(), "This is a question.\n\n/model")
	l.want(p.worked() && p.shown("/model"), "the prompt did not reach the model: %s", p)
}

func printAttached(l *lab) {
	l.firstTurn()
	const prompt = "--what is 1=1?"
	p := l.prepare(gemini.Script(), headless("--print="+prompt)...).start().wait()
	l.want(p.worked() && p.shown(prompt), "the prompt did not reach the model: %s", p)
}

// times returns how often the words are in the latest request, its system prompt included.
func (p *process) times(words string) int {
	n := strings.Count(p.last().System.Text(), words)
	for _, c := range p.last().Contents {
		n += strings.Count(c.Text(), words)
	}
	return n
}

func agentsFile(l *lab) {
	const rule = "Always name the bird in Latin."
	l.write(l.work("AGENTS.md"), rule+"\n")
	n := l.turn(gemini.Script(), "Hello.").times(rule)
	l.want(n == 1, "the model has AGENTS.md %d times", n)
}

const skillBody = "Greet the user like a blackbird."

// addSkill writes a skill in dir, and returns its command.
func (l *lab) addSkill(dir, name string) string {
	l.write(filepath.Join(dir, name, "SKILL.md"), "---\nname: "+name+"\ndescription: A skill for a test.\n---\n"+skillBody+"\n")
	return "/" + name
}

// expanded reports whether the model was given a skill, or told beside the prompt to open one.
func (p *process) expanded() bool {
	return p.times(skillBody) > 0 || strings.Contains(p.last().Prompt(), "SKILL.md")
}

// wantSkills wants each command to be expanded under -p.
func (l *lab) wantSkills(commands ...string) {
	l.control(!l.turn(gemini.Script(), "Hello.").expanded(), "the model gets a skill unasked")
	for _, command := range commands {
		p := l.run(gemini.Script(), command)
		l.want(p.expanded(), "%s was not expanded: %s", command, p)
	}
}

func skillFolders(l *lab) {
	commands := []string{l.addSkill(l.work(".agents/skills"), "local-greeting"), l.addSkill(l.home("config/skills"), "global-greeting")}
	if l.agy.from(agy.Version{1, 5, 16}) {
		commands = append(commands, l.addSkill(l.home("../.agents/skills"), "shared-greeting"))
	}
	l.wantSkills(commands...)
}

func streamSkill(l *lab) {
	command := l.addSkill(l.work(".agents/skills"), "greeting")
	l.control(!l.streamed("Hello.").expanded(), "the model gets the skill unasked")
	l.control(l.run(gemini.Script(), command).expanded(), "the skill is not expanded under -p either")
	l.want(l.stream(gemini.Script()).send(command).wait().expanded(), "the skill was not expanded")
}

func skillsJSON(l *lab) {
	l.write(l.work(".agents/skills.json"), `{"entries":[{"path":"tools/skills"}]}`)
	l.wantSkills(l.addSkill(l.work("tools/skills"), "greeting"))
}

// addPlugin writes the manifest of a plugin in dir, and returns dir.
func (l *lab) addPlugin(dir string) string {
	l.write(filepath.Join(dir, "plugin.json"), `{"name":`+quoted(filepath.Base(dir))+`,"description":"A plugin for a test."}`)
	return dir
}

func pluginSkill(l *lab) {
	l.wantSkills(l.addSkill(filepath.Join(l.addPlugin(l.home("config/plugins/context-guard")), "skills"), "context-guard"))
}
