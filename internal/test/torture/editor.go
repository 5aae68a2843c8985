//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tailscale/hujson"
)

const usersConfig = "{\n  // My servers.\n  \"mcpServers\": {\n    %s\n  },\n}\n"

// An editor is a user who keeps changing agy's MCP config without any lock. Each
// change builds on the last, so one that is lost shows at the next.
type editor struct {
	user
	edits int
	// saved is what it last saved.
	saved string
	// displaced says that the last save went to a file that the wrapper was taking away.
	displaced bool
	// broughtBack holds the runs whose entries it saved after they had left.
	broughtBack map[string]bool
	quit, done  chan struct{}
}

func usersEntry(edit int) string {
	return fmt.Sprintf(`"mine": {"command": "edit-%d", "disabled": true}, // é`, edit)
}

func startEditor(u user) *editor {
	e := &editor{user: u, broughtBack: map[string]bool{}, quit: make(chan struct{}), done: make(chan struct{})}
	e.write(e.mcpConfig(), fmt.Sprintf(usersConfig, usersEntry(0)))
	go func() {
		defer close(e.done)
		for random := e.rig.random(-1); ; {
			select {
			case <-e.quit:
				return
			case <-time.After(time.Duration(random.IntN(20_000)) * time.Microsecond):
				e.edit(pick(random, "by rename", "in place"), random.IntN(200) == 0)
			}
		}
	}()
	return e
}

func (e *editor) stop() {
	close(e.quit)
	<-e.done
}

// load returns the config, which must be whole and hold the last edit.
func (e *editor) load() string {
	config := read(e.mcpConfig())
	// A wrapper that displaced a save puts it back at once.
	for deadline := time.Now().Add(2 * time.Second); !strings.Contains(config, usersEntry(e.edits)); config = read(e.mcpConfig()) {
		if time.Now().After(deadline) {
			return e.redo(config)
		}
		temps, _ := filepath.Glob(e.beside("tmp*"))
		for _, temp := range temps {
			e.displaced = e.displaced || strings.Contains(read(temp), usersEntry(e.edits))
		}
		time.Sleep(time.Millisecond)
	}
	if _, err := hujson.Parse([]byte(config)); err != nil {
		e.faultf("the config is torn: %v: %q", err, config)
	}
	return config
}

// redo accounts for a lost edit and makes it again.
func (e *editor) redo(config string) string {
	if e.displaced && strings.Contains(config, usersEntry(e.edits-1)) {
		e.rig.count(lostSaveWindow, 1)
		config = strings.Replace(config, usersEntry(e.edits-1), usersEntry(e.edits), 1)
	} else {
		e.faultf("edit %d is lost from %q", e.edits, config)
		config = fmt.Sprintf(usersConfig, usersEntry(e.edits))
	}
	check(os.Rename(e.write(e.mcpConfig()+".swap", config), e.mcpConfig()))
	e.saved = config
	return config
}

// loadTidy also deletes by hand what the last save brought back: entries that
// it carried along and that no journal knows any longer.
func (e *editor) loadTidy() (config, tidy string) {
	journal := read(e.beside("journal"))
	config = e.load()
	journal += read(e.beside("journal"))
	tidy = config
	for _, id := range runIDs(config) {
		if strings.Contains(e.saved, id) && !strings.Contains(journal, id) {
			if !e.broughtBack[id] {
				e.broughtBack[id] = true
				e.rig.count(leftoverWindow, 1)
			}
			tidy = regexp.MustCompile(`\n *"openclaw__[\w-]*`+id+`".*`).ReplaceAllString(tidy, "")
		}
	}
	return config, tidy
}

// edit saves as a careful editor does, only if the file has not changed. A slow
// save in place leaves the file empty for a moment.
func (e *editor) edit(how string, slow bool) {
	path := e.mcpConfig()
	config, tidy := e.loadTidy()
	next := strings.Replace(tidy, usersEntry(e.edits), usersEntry(e.edits+1), 1)
	if how == "by rename" {
		defer os.Remove(e.write(path+".swap", next))
	}
	if read(path) != config {
		return
	}
	e.displaced = false
	if how == "by rename" {
		check(os.Rename(path+".swap", path))
	} else {
		f := must(os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0))
		now, _ := os.Stat(path)
		e.displaced = !os.SameFile(now, must(f.Stat()))
		if slow {
			time.Sleep(100 * time.Millisecond)
		}
		must(f.WriteString(next))
		check(f.Close())
	}
	e.edits, e.saved = e.edits+1, next
	e.rig.count("edits of the config "+how, 1)
}

func (e *editor) dropBroughtBack() {
	if config, tidy := e.loadTidy(); tidy != config {
		e.write(e.mcpConfig(), tidy)
	}
}

// verifyWhole is for when all of the wrapper's entries are out.
func (e *editor) verifyWhole() {
	if got, want := e.load(), fmt.Sprintf(usersConfig, usersEntry(e.edits)); got != want {
		e.faultf("the config ends as %q, want %q", got, want)
	}
}
