//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// An errand is one way of using the wrapper.
type errand struct {
	// needsDisk allows a refusal where nothing can be written.
	needsDisk bool
	args      []string
}

func errands() []errand {
	return []errand{
		{false, nil},
		{false, []string{"--debug", "--check", "--model", "flash"}},
		{true, []string{"--mcp-config", "servers.json", "--system-file", "rules.md"}},
		{true, []string{"--mcp-config", "servers.json", "--mcp-mode", "direct"}},
		{true, []string{"--session", "mine"}},
		{true, []string{"--image", "picture.png"}},
		{true, []string{"--only-tools", ""}},
		{true, []string{"--approve", "true", skip}},
	}
}

// householder returns a user with the files that errands name. The MCP server
// has a key that the relay cannot use, so that the wrapper has something to say.
func (r *rig) householder(name string) user {
	u := r.newUser(name)
	u.write(u.mcpConfig(), fmt.Sprintf(usersConfig, usersEntry(0)))
	u.write("servers.json", `{"mcpServers": {"good": {"command": "agy-wrap", "args": ["serve"], "oauth": {}, "env": {"TOKEN": "`+secret+`"}}}}`)
	u.write("picture.png", picture)
	u.write("rules.md", "Be brief.")
	return u
}

func (u user) runErrand(e errand) *process {
	return u.run(slices.Concat(e.args, []string{"-p", "hello"})...)
}

// recovers checks that the next run finds nothing lost, and leaves nothing.
func (u user) recovers(e errand) {
	u.runErrand(e).want(0, "")
	u.run("setup", "mcp", "--remove").want(0, "")
	if config := read(u.mcpConfig()); config != fmt.Sprintf(usersConfig, usersEntry(0)) {
		u.faultf("after %q the config is %q", e.args, config)
	}
	u.noLeftovers("")
}

// These scripts run a command with the home folder mounted otherwise. The
// first puts it on a small disk with $FREE bytes left, and copies it back.
const (
	onFullDisk = `set -e
kept=$HOME.kept; mkdir -p "$kept"; mount --bind "$HOME" "$kept"
mount -t tmpfs -o size=1m tmpfs "$HOME"; cp -a "$kept/." "$HOME"
head -c "$FREE" /dev/zero >"$HOME/spare"
head -c 2000000 /dev/zero >"$HOME/filler" 2>/dev/null && exit 99
rm "$HOME/spare"
status=0; "$@" || status=$?
rm "$HOME/filler"; find "$kept" -mindepth 1 -delete; cp -a "$HOME/." "$kept"; exit $status`
	onReadOnlyDisk = `mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" && exec "$@"`
)

func shell(script string) []string { return []string{"sh", "-c", script, "sh"} }

func inNamespace(script string) []string { return append([]string{"unshare", "-rm"}, shell(script)...) }

// A hardship is a way in which the home folder lets a run down.
type hardship struct {
	name  string
	apply func(u user) user
}

func (r *rig) hardships() []hardship {
	through := func(command []string, free int) func(user) user {
		return func(u user) user {
			u.through = command
			return u.with("FREE", fmt.Sprint(free))
		}
	}
	all := []hardship{
		{"no HOME", func(u user) user { u.Env = u.Env.Without("HOME"); return u }},
		{"a HOME that cannot exist", func(u user) user { return u.with("HOME", filepath.Join(u.write("file", ""), "home")) }},
		{"a file size limit of 0", through(shell(`ulimit -f 0 && exec "$@"`), 0)},
	}
	probe := append(inNamespace(`mount -t tmpfs tmpfs "$1"`), r.dir)
	if exec.Command(probe[0], probe[1:]...).Run() != nil {
		r.count("skipped: full and read-only mounts, which need unshare -rm", 1)
		if os.Getuid() == 0 {
			return all
		}
		return append(all, hardship{"a read-only home", through(shell(`chmod -R a-w "$HOME"; "$@"; s=$?; chmod -R u+w "$HOME"; exit $s`), 0)})
	}
	all = append(all, hardship{"a read-only home", through(inNamespace(onReadOnlyDisk), 0)})
	// Each further page lets one more write succeed.
	for pages := 0; pages < 6 && (pages < 2 || !r.short); pages++ {
		all = append(all, hardship{"a full disk", through(inNamespace(onFullDisk), pages*os.Getpagesize())})
	}
	return all
}

func (r *rig) machine() {
	hardships, errands := r.hardships(), errands()
	// One at a time: a script cannot be run while a fork holds it open for writing.
	for _, h := range hardships {
		for _, e := range errands {
			u := r.householder(h.name).withStub()
			p := h.apply(u).runErrand(e)
			r.count("runs with "+h.name, 1)
			if e.needsDisk && !p.given.has("started") {
				p.want(125, "agy-wrap: error: ")
			} else {
				p.want(0, "stub answer")
			}
			u.recovers(e)
		}
	}
	r.badStderr()
	r.replacedAgy()
}

func (r *rig) badStderr() {
	gone, broken, err := os.Pipe()
	check(err)
	check(gone.Close())
	defer broken.Close()
	for name, apply := range map[string]func(*user){
		"a closed stderr":    func(u *user) { u.through = shell(`exec "$@" 2>&-`) },
		"a read-only stderr": func(u *user) { u.through = shell(`exec "$@" 2</dev/null`) },
		"a broken stderr":    func(u *user) { u.stderr = broken },
	} {
		u := r.householder(name).withStub()
		deaf := u.with("AGY_WRAP_DEBUG", "1")
		apply(&deaf)
		for _, e := range errands() {
			deaf.runErrand(e).want(0, "stub answer")
			r.count("runs with "+name, 1)
		}
		deaf.run("--strip", "wrong", "-p", "hello").want(2, "")
		deaf.run("sessions", "show", "none").want(2, "")
		u.recovers(errand{})
	}
}

// replacedAgy does what agy's updater does, and what a failed update leaves.
func (r *rig) replacedAgy() {
	for _, successor := range []struct {
		name, content string
		code          int
		says          string
	}{
		{"another release", strings.Replace(stubScript, "1.2.1", "9.0.0", 1), 0, "stub answer"},
		{"half a download", "\x7fELF", 126, "cannot run"},
		{"nothing", "", 127, "agy"},
	} {
		for _, e := range errands() {
			u := r.householder("agy replaced by " + successor.name)
			agy := filepath.Join(u.Work, "agy")
			check(os.Link(u.Agy, agy))
			u = u.with("AGY_WRAP_AGY", agy)
			p := u.start(slices.Concat(e.args, []string{"-p", "sim: ready; wait-file " + filepath.Join(u.Work, "go") + "; say done"})...)
			p.until(func() bool { return p.stderr.has("agysim: ready") })
			if successor.content == "" {
				check(os.Remove(agy))
			} else {
				check(os.Rename(u.write("next", successor.content), agy))
			}
			u.write("go", "")
			p.wait().want(0, "done")
			r.count("runs with "+u.name, 1)

			// What was proved of the old binary does not hold for the new one.
			if restricted := slices.Contains(e.args, "--only-tools") || slices.Contains(e.args, "--approve"); restricted && successor.content != "" {
				u.runErrand(e).want(125, "cannot enforce")
			} else {
				u.runErrand(e).want(successor.code, successor.says)
			}
			u.withStub().recovers(errand{})
		}
	}
}
