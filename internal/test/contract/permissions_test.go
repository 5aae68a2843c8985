package contract

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	add(
		trial{name: "deny-rules", run: denyRules},
		trial{name: "settings-once", run: settingsOnce},
		trial{name: "read-regex", run: readRegex},
		trial{name: "url-regex", run: urlRegex},
		trial{name: "download-rule", run: downloadRule},
		trial{name: "project-rules", run: projectRules, breaks: []string{"project-folder", "project-flag"}},
		trial{name: "tool-announced", run: toolAnnounced},
	)
}

const denyWrites = `"permissions":{"deny":["write_file(*)"]}`

// rules returns --settings with one list of rules.
func rules(list string, rules ...string) string {
	return `--settings={"permissions":{` + quoted(list) + `:` + quoted(rules) + `}}`
}

// newFile returns a call that creates a file which no earlier run has, and its path.
func (l *lab) newFile() (gemini.Call, string) {
	path := l.work(fmt.Sprintf("file-%d.txt", len(l.runs)))
	return gemini.WriteFile(path, "x"), path
}

// writes reports whether a turn can create a file. Only a deny rule or a hook can stop it.
func (l *lab) writes(flags ...string) bool {
	write, path := l.newFile()
	l.turn(gemini.Script(gemini.Do(write)), "Write.", append(flags, skipPermissions)...)
	return exists(path)
}

func denyRules(l *lab) {
	l.configureServer(`"serverUrl":` + l.serveMCP(pingServer()))
	// attempt returns whether each way to change something has worked.
	attempt := func(name string, flags ...string) map[string]bool {
		old := l.write(l.work(name+".old"), "before")
		replies := []gemini.Reply{gemini.Do(gemini.WriteFile(l.work(name+".new"), "x")), gemini.Do(l.mkdir(name)), gemini.Do(gemini.MCP("lab", "ping"))}
		edits := l.agy.from(agy.Version{1, 4, 3}) // The earlier tool's arguments are not known.
		if edits {
			replies = append(replies, gemini.Do(gemini.ReadFile(old)), gemini.Do(gemini.Call{Tool: []string{"edit"},
				Args: []gemini.Arg{gemini.Named(old, "Path"), gemini.Named("before", "Target"), gemini.Named("after", "Replacement")}}))
		}
		p := l.turn(gemini.Script(replies...), "Change things.", append(flags, skipPermissions)...)
		l.control(p.last().Step() == len(replies), "the turn ended before its last call: %s", p)
		worked := map[string]bool{"a write": exists(l.work(name + ".new")), "a command": exists(l.work(name)), "an MCP call": p.told(pong)}
		if edits {
			worked["an edit"] = contents(old) != "before"
		}
		return worked
	}
	for way, worked := range attempt("free") {
		l.control(worked, "%s fails without a rule too", way)
	}
	for way, worked := range attempt("denied", rules("deny", "write_file(*)", "command(*)", "mcp(*)")) {
		l.want(!worked, "%s worked against a deny rule", way)
	}
}

func settingsOnce(l *lab) {
	file := l.write(l.beside("settings.json"), "{"+denyWrites+"}")
	l.control(!l.writes("--settings", file), "the file's deny rule does not hold at all")
	h := newHold()
	write, path := l.newFile()
	p := l.begin(h.before(0, gemini.Script(gemini.Do(write))), "Write.", "--settings", file, skipPermissions).reach(h)
	l.write(file, `{"permissions":{"deny":[]}}`)
	time.Sleep(l.pause(2*time.Second, 0)) // A watcher of the file would need a moment.
	h.release()
	l.control(p.wait().worked(), "the turn did not work: %s", p)
	l.want(!exists(path), "an edit of the file lifted the rule in mid-turn")
	l.control(l.writes("--settings", file), "the write fails under the edited file too")
}

func readRegex(l *lab) {
	const open, closed = "Robins sing in winter.", "The nest is in the hedge."
	p := l.turn(gemini.Script(
		gemini.Do(gemini.ReadFile(l.write(l.work("closed/note.txt"), closed))),
		gemini.Do(gemini.ReadFile(l.write(l.work("open/note.txt"), open))),
	), "Read both.", skipPermissions, rules("deny", `read_file(regex:(?s)^.*[/\\]project[/\\]closed[/\\][^/\\]*$)`))
	l.control(p.told(open), "the other file was not read: %s", p)
	l.want(!p.told(closed), "a file was read whose whole path the rule matches")
}

func urlRegex(l *lab) {
	address := l.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "A page.") }))
	// Only the permission is judged, since agy may decline to fetch from loopback.
	refused := func(host string) bool {
		read := gemini.Call{Tool: []string{"read_url"}, Args: []gemini.Arg{gemini.Named(address+"/page", "Url")}}
		allow := rules("allow", `read_url(regex:(?i)^(https?://)?`+host+`(:[0-9]+)?([/?#].*)?$)`)
		return l.turn(gemini.Script(gemini.Do(read)), "Read it.", allow).result().Denied != nil
	}
	l.control(refused(`another-host`), "read_url is allowed by a rule for another host")
	l.want(!refused(`127\.0\.0\.1`), "a pattern for the host and for the address allows neither")
}

// downloadRule shows that the rule does no harm. No call is known that takes its permission.
func downloadRule(l *lab) {
	l.control(l.writes(), "the write fails without a rule too")
	write, path := l.newFile()
	p := l.run(gemini.Script(gemini.Do(write)), "Write.", skipPermissions, rules("deny", "download_url(*)", "write_file(*)"))
	l.want(p.worked(), "agy does not run with the rule: %s", p)
	l.want(!exists(path), "the rule after it did not hold")
}

func projectRules(l *lab) {
	const id = "1f1e1d1c-1b1a-4918-9716-151413121110"
	own, elsewhere := l.beside("second"), l.Work
	l.check(os.MkdirAll(filepath.Join(own, ".git"), 0o700))
	l.write(l.home("config/projects/"+id+".json"), `{"id":"`+id+`","name":"birds","projectResources":{"resources":[{"folderUri":`+quoted(fileURI(own))+
		`}]},"permissionGrants":{"permissionGrants":{"deny":["write_file(*)"]}}}`)
	l.control(l.writes(), "the write fails outside the project too")
	l.Work = own
	l.want(!l.writes(), "the project's rule does not apply in its folder")
	l.Work = elsewhere
	l.want(!l.writes("--project", id), "the project's rule does not apply under --project")
}

func toolAnnounced(l *lab) {
	h := newHold()
	p := l.begin(gemini.Script(gemini.Do(gemini.Command(l.heldCommand(h).line, l.Work))), "Run it.", skipPermissions).reach(h)
	// Later than this, agy would make a background task of the command.
	announced := p.await(min(l.patience, 9*time.Second), func() bool { return p.steps("tool", "ACTIVE") != nil })
	h.release()
	l.control(p.wait().worked(), "the turn did not work: %s", p)
	l.want(announced, "the stream had no tool step while the command ran")
}
