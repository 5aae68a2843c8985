package contract

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
	"agy-wrap/internal/safefile"
)

func init() {
	add(
		trial{name: "layout", run: layout},
		trial{name: "stored-fields", run: storedFields, since: agy.Version{1, 2, 5}, breaks: []string{"stored-tools", "stored-level"}},
		trial{name: "fork", run: fork},
		trial{name: "log-created", run: logCreated},
		trial{name: "continue-cache", run: continueCache},
		trial{name: "summary-row", run: summaryRow},
		trial{name: "summary-fields", run: summaryFields},
		trial{name: "agent-recorded", run: agentRecorded},
		trial{name: "presence-lock", run: presenceLock},
		trial{name: "inherited-file", run: inheritedFile, unix: "inherited descriptors"},
		trial{name: "app-data-dir", run: appDataDir},
	)
}

func layout(l *lab) {
	reply := gemini.Reply{Text: []string{firstAnswer}, Usage: gemini.Usage{Prompt: 9000, Cached: 2000, Answer: 30, Thinking: 12}}
	id := l.turn(gemini.Script(reply), firstQuestion).conversation()
	named := string(lastOf(l.stored(id, "SELECT cascade_id FROM trajectory_meta")))
	l.want(named == id, "cascade_id is %q", named)
	prompt, answer := lastOf(l.storedSteps(id, userInput)), lastOf(l.storedSteps(id, planner))
	l.want(prompt.text(19, 2) == firstQuestion, "the prompt in 19.2 is %.100q", prompt.text(19, 2))
	l.want(strings.TrimSpace(answer.text(20, 1)) == firstAnswer, "the reply in 20.1 is %.100q", answer.text(20, 1))
	l.want(answer.number(4) == 3 && answer.number(5, 1, 1) > 0, "the reply has the status %d and the time %d", answer.number(4), answer.number(5, 1, 1))
	usage := [...]uint64{answer.number(5, 9, 2), answer.number(5, 9, 5), answer.number(5, 9, 3), answer.number(5, 9, 9)}
	l.want(usage == [...]uint64{7000, 2000, 42, 12}, "input, cache read, output and thinking in 5.9 are %d", usage)
}

func storedFields(l *lab) {
	const words = "Robins sing in winter."
	model := l.model(func(id string) bool { return strings.HasSuffix(id, "-low") })
	p := l.turn(gemini.Script(gemini.Do(gemini.ReadFile(l.write(l.work("note.txt"), words)))), "Read it.", skipPermissions, "--model", model)
	l.control(p.told(words), "the file was not read: %s", p)
	tool := lastOf(l.storedSteps(p.conversation(), genericTool))
	l.want(tool.text(5, 4, 2) != "" && strings.Contains(tool.text(5, 4, 3), "note.txt"), "no step of type 132 has the call in 5.4")
	l.want(strings.Contains(tool.text(140, 2, 1), words), "the output in 140.2.1 is %.100q", tool.text(140, 2, 1))
	stored := lastOf(l.stored(p.conversation(), "SELECT data FROM executor_metadata ORDER BY idx")).text(10, 1, 28)
	l.want(strings.HasSuffix(stored, "-low"), "the model %s is %q in 10.1.28", model, stored)
}

func fork(l *lab) {
	const copied = "0f0e0d0c-0b0a-4908-8706-050403020100"
	id := l.firstTurn()
	_, err := query(l.database(id), "ro", "VACUUM INTO ?", l.database(copied))
	l.check(err)
	_, err = query(l.database(copied), "rw", "UPDATE trajectory_meta SET cascade_id = ?", copied)
	l.check(err)
	if brain := filepath.Join(l.data, "brain", id); exists(brain) {
		l.check(os.CopyFS(filepath.Join(l.data, "brain", copied), os.DirFS(brain)))
	}
	p := l.run(gemini.Script(), "And by day?", "--conversation", copied)
	l.want(p.worked() && p.resumed(copied), "the copy was not resumed with its past: %s", p)
	prompts := [...]int{len(l.storedSteps(id, userInput)), len(l.storedSteps(copied, userInput))}
	l.want(prompts == [...]int{1, 2}, "the original and the copy have %d prompts", prompts)
}

func logCreated(l *lab) {
	log := filepath.Join(l.data, "log", "contract.log")
	id := l.firstTurn("--log-file", l.write(log, ""))
	l.want(strings.Contains(contents(log), "Created conversation "+id), "the log of %d bytes does not say so", len(contents(log)))
}

// midTurn returns a run that waits in its call of the model until the hold is released.
func (l *lab) midTurn() (*process, *hold) {
	model, h := silent()
	p := l.begin(model, "Hello.").reach(h)
	l.control(p.await(l.patience+time.Minute, func() bool { return p.conversation() != "" }), "agy named no conversation")
	return p, h
}

func continueCache(l *lab) {
	p, h := l.midTurn()
	cached := func() bool {
		var latest map[string]string
		err := json.Unmarshal([]byte(contents(filepath.Join(l.data, "cache", "last_conversations.json"))), &latest)
		return err == nil && latest[l.Work] == p.conversation()
	}
	l.found(cached(), "written before the turn", "written at the exit")
	h.release()
	l.control(p.wait().worked(), "the turn did not work: %s", p)
	l.want(cached(), "the cache does not name the conversation for this folder")
	l.want(l.turn(gemini.Script(), "Go on.", "-c").conversation() == p.conversation(), "-c did not resume it")
}

// needRow skips the case if the summaries lack the conversation, as they may.
func (l *lab) needRow(id string) {
	if rows, _ := query(l.summaries(), "ro", "SELECT 1 FROM conversation_summaries WHERE conversation_id = ?", id); rows == nil {
		l.skip("agy gave the conversation no row in the summaries")
	}
}

func summaryRow(l *lab) {
	kept, dropped := l.firstTurn(), l.firstTurn()
	l.needRow(dropped)
	_, err := query(l.summaries(), "rw", "DELETE FROM conversation_summaries WHERE conversation_id = ?", dropped)
	l.check(err)
	p := l.run(gemini.Script(), "And by day?", "--conversation", kept)
	l.want(p.worked() && p.resumed(kept), "another conversation cannot be resumed: %s", p)
	p = l.run(gemini.Script(), "Hello.")
	l.want(p.worked(), "no conversation can be started: %s", p)
}

func summaryFields(l *lab) {
	l.needRow(l.firstTurn())
	for column := range strings.FieldsSeq("title preview workspace_uris parent_conversation_id step_count agent_name") {
		_, err := query(l.summaries(), "ro", "SELECT "+column+" FROM conversation_summaries")
		l.want(err == nil, "%v", err)
	}
}

func agentRecorded(l *lab) {
	const body = "You are a birdwatcher."
	l.write(l.home("config/agents/watcher.md"), "---\nname: watcher\ndescription: An agent for a test.\nmainAgent: true\n---\n"+body+"\n")
	p := l.turn(gemini.Script(), "Hello.", "--agent", "watcher")
	l.control(p.times(body) > 0, "the agent was not used")
	names, err := query(l.summaries(), "ro", "SELECT agent_name FROM conversation_summaries WHERE conversation_id = ?", p.conversation())
	l.want(string(lastOf(names)) == "watcher", "the summaries have the agent %q (%v)", names, err)
}

func presenceLock(l *lab) {
	p, h := l.midTurn()
	held := func() bool {
		lock, err := safefile.Acquire(filepath.Join(l.data, "presence", p.conversation()+".lock"), 0)
		if err == nil {
			lock.Release()
		}
		return errors.Is(err, safefile.ErrBusy)
	}
	l.want(held(), "the lock is free during a turn")
	h.release()
	p.wait()
	l.want(!held(), "the lock is still held after agy's exit")
}

func inheritedFile(l *lab) {
	r, w, err := os.Pipe()
	l.check(err)
	defer w.Close()
	model, h := silent()
	p := l.prepare(model, headless("-p", "Hello.")...)
	p.cmd.ExtraFiles = []*os.File{r}
	p.start()
	l.check(r.Close())
	p.reach(h)
	_, err = w.WriteString("x") // It fails once the pipe has no reader.
	l.want(err == nil, "agy has closed the descriptor: %v", err)
	h.release()
	p.wait()
}

// settingsIn saves settings for a key, with more members, in a data folder. With those in
// each folder that agy might read, it never looks for an account.
func (l *lab) settingsIn(dir, more string) {
	l.write(filepath.Join(dir, "settings.json"), `{"modelProvider":"gemini"`+more+`}`)
}

func appDataDir(l *lab) {
	l.settingsIn(l.home("other"), ","+denyWrites)
	l.control(l.writes(), "the write fails with the usual settings too")
	l.want(!l.writes("--app_data_dir", "other"), "the folder's deny rule did not hold")
	l.want(exists(l.home("other/conversations")), "the conversation is not in that folder")
}
