//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit/mcptest"
)

// These are the windows that docs/mcp.md states. They are counted, not faults.
const (
	firstLoanWindow   = "stated window: tokens seen by a run that began before the first direct one"
	slowStartWindow   = "stated window: tokens seen by an agy that took 10 s to start"
	broughtBackWindow = "stated window: tokens seen after the editor brought them back"
	leftoverWindow    = "stated window: entries that the editor brought back"
	lostSaveWindow    = "stated window: saves lost in the instant of the wrapper's rename"
)

// A storm is many overlapping runs in one home. Each is given a server and a
// token of its own, with a tool whose name tells whose it is.
type storm struct {
	user
	editor     *editor
	hasSandbox bool

	mu      sync.Mutex
	servers []*mcptest.Server
	// threads maps session names to their conversations.
	threads          map[string]string
	sightings        []sighting
	served, unserved int
}

// A sighting is one run's agy connecting with another's token.
type sighting struct{ by, of, window string }

// A job is one run of the storm.
type job struct {
	user
	id, mode, session string
	args              []string
	// usesServer says that the answer must come from the run's server.
	usesServer bool
	// doomed says that the run is to be killed.
	doomed bool
}

func (r *rig) storm() {
	s := &storm{user: r.newUser("storm"), threads: map[string]string{}, hasSandbox: launch.CheckNamespaces() == nil}
	s.timeout = 5 * time.Minute
	s.write("picture.png", picture)
	s.run("doctor", "--live").want(0, "")
	for _, window := range []string{firstLoanWindow, slowStartWindow, broughtBackWindow, leftoverWindow, lostSaveWindow} {
		r.count(window, 0)
	}
	s.editor = startEditor(s.user)
	inParallel(r.runs, r.jobs, s.play)
	s.editor.stop()

	s.run("-p", "hello").want(0, "You said")
	s.editor.dropBroughtBack()
	s.noLeftovers(filepath.Join("agy-wrap", "names")) // Each name's own next run sweeps there.
	s.noStuckLock()
	s.noLeftovers("")
	s.run("setup", "mcp", "--remove").want(0, "")
	s.editor.verifyWhole()
	s.judgeSightings()
	// agy may read its config just as the editor has emptied it, though not as a rule.
	r.count("runs answered by their own server", s.served)
	r.count("runs that found no server while the editor saved", s.unserved)
	if s.unserved > 5+s.served/2 {
		s.faultf("%d runs found no server, and %d did", s.unserved, s.served)
	}
	for _, server := range s.servers {
		server.Close()
	}
}

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func (s *storm) newJob(n int, random *rand.Rand) job {
	j := job{user: s.user, id: fmt.Sprintf("run%dx", n), mode: pick(random, "relay", "relay", "direct", "direct", "off")}
	j.name, j.Record = "storm: "+j.id, filepath.Join(s.Record, j.id)
	j.user = j.with("AGYSIM_RECORD", j.Record)
	j.args, j.usesServer = []string{"--mcp-mode", j.mode}, j.mode != "off"
	variant := pick(random, "plain", "plain", "check", "only-tools", "approve", "read-only", "image", "confined")
	if (variant == "only-tools" && j.mode == "off") || (variant == "confined" && !s.hasSandbox) {
		variant = "plain"
	}
	j.args = append(j.args, map[string][]string{
		"plain": {skip}, "check": {skip, "--check"}, "only-tools": {"--only-tools", "whoami,of_" + j.id},
		"approve": {skip, "--approve", "true"}, "read-only": {"--permissions", "read-only"}, "image": {skip, "--image", "picture.png"},
		"confined": {skip, "--confine", "workspace", "--writable", s.Record},
	}[variant]...)
	if variant != "only-tools" && random.IntN(3) == 0 {
		j.session = fmt.Sprint("thread ", random.IntN(1+s.rig.runs/20))
		j.args = append(j.args, "--session", j.session)
	}
	s.rig.count("runs with MCP mode "+j.mode, 1)
	s.rig.count("runs of the kind "+variant, 1)

	server := must(mcptest.Start(j.id, secret+j.id))
	server.Text("of_"+j.id, func(json.RawMessage) string { return j.id })
	s.mu.Lock()
	s.servers = append(s.servers, server) // It stays up, so that a late use of its token shows.
	s.mu.Unlock()
	servers := fmt.Sprintf(`%q: {"url": %q, "headers": {"Authorization": "Bearer %s"}}`, j.id, server.URL, server.Token)
	if variant == "plain" && random.IntN(2) == 0 {
		servers += fmt.Sprintf(`, "stdio-%s": {"command": "agy-wrap", "args": ["serve"]}`, j.id)
	}
	prompt := fmt.Sprintf("sim: ready; sleep %dms\n", random.IntN(30))
	// An orphan shows only if it would not have ended by itself.
	j.doomed = random.IntN(2) == 0
	if j.doomed && random.IntN(2) == 0 {
		prompt = "sim: ready; sleep 10m\n"
	}
	j.usesServer = j.usesServer && variant != "read-only"
	if j.usesServer {
		prompt += "Call the MCP tool `whoami` with the arguments {}"
	} else {
		prompt += "I am " + j.id
	}
	j.args = append(j.args, "--mcp-config", s.write(j.id+".json", `{"mcpServers": {`+servers+`}}`), "-p", prompt)
	return j
}

func (s *storm) play(n int) {
	random := s.rig.random(n)
	j := s.newJob(n, random)
	early := runtime.GOOS != "linux" && !exists(s.beside("starts"))
	p := j.start(j.args...)
	killed := j.doomed && s.kill(j, p, random)
	p.wait()
	s.rig.count("runs in all", 1)
	s.noteSightings(j, p, early)
	if !killed {
		s.judge(j, p)
	}
}

// kill aims at the whole life of a run. Most of that is spent waiting, so some
// delays count from the write to agy's config or from the start of the turn.
func (s *storm) kill(j job, p *process, random *rand.Rand) bool {
	from, longest := func() bool { return true }, time.Second
	aim := random.IntN(3)
	switch {
	case aim == 0 && j.mode == "direct":
		from = func() bool { return strings.Contains(read(s.beside("journal")), j.id) || p.stderr.has("ready") }
		longest = 20 * time.Millisecond
	case aim == 1:
		from, longest = func() bool { return p.stderr.has("ready") }, 100*time.Millisecond
	}
	const shortest = 100 * time.Microsecond
	delay := time.Duration(float64(shortest) * math.Pow(float64(longest/shortest), math.Sqrt(random.Float64())))
	sig, whom := pick(random, syscall.SIGTERM, syscall.SIGKILL), pick(random, "pid", "group")
	if !p.until(from) {
		return false
	}
	select {
	case <-p.ended:
		return false
	case <-time.After(delay):
	}
	if whom == "group" {
		p.signalGroup(sig)
	} else {
		_ = p.cmd.Process.Signal(sig) // It may just have ended.
	}
	s.rig.count(fmt.Sprintf("kills with signal %d to the %s", sig, whom), 1)
	return true
}

// judge looks at a run that was left to finish.
func (s *storm) judge(j job, p *process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case j.usesServer && p.code() == 0 && p.stdout.has("no MCP server has the tool"):
		s.unserved++
	case j.usesServer && p.code() == 0 && p.stdout.String() == j.id+"\n":
		s.served++
		if slices.Contains(j.args, "--confine") {
			s.rig.count("confined runs answered by their own server", 1)
		}
	case j.usesServer && slices.ContainsFunc(s.sightings, func(seen sighting) bool { return seen.by == j.id }):
		// The other server may have answered. The sighting is judged later.
	default:
		p.want(0, "You said: I am "+j.id)
	}
	if j.session != "" {
		id := j.Recorded("conversation")
		s.threads[j.session] = cmp.Or(s.threads[j.session], id)
		if s.threads[j.session] != id {
			p.faultf("%q is both %s and %s", j.session, s.threads[j.session], id)
		}
	}
}

func (s *storm) noteSightings(j job, p *process, early bool) {
	var window string
	began, _ := os.Stat(filepath.Join(j.Record, "args"))
	connected, _ := os.Stat(filepath.Join(j.Record, "tools"))
	if early {
		window = firstLoanWindow
	} else if began != nil && connected != nil && connected.ModTime().Sub(began.ModTime()) > 9*time.Second {
		window = slowStartWindow
	}
	all := j.Recorded("tools") + j.Recorded("calls.jsonl") + p.stdout.String()
	seen := map[string]bool{j.id: true}
	for _, id := range runIDs(all) {
		if !seen[id] {
			seen[id] = true
			s.mu.Lock()
			s.sightings = append(s.sightings, sighting{j.id, id, window})
			s.mu.Unlock()
		}
	}
}

func runIDs(text string) []string { return regexp.MustCompile(`run\d+x`).FindAllString(text, -1) }

func (s *storm) judgeSightings() {
	for _, seen := range s.sightings {
		if s.editor.broughtBack[seen.of] {
			seen.window = broughtBackWindow
		}
		if seen.window == "" {
			s.faultf("%s had the token of %s", seen.by, seen.of)
		} else {
			s.rig.count(seen.window, 1)
		}
	}
}

// noStuckLock takes every lock once more: each session's, and direct mode's.
func (s *storm) noStuckLock() {
	u := s.user
	u.timeout = time.Minute
	for n := range 1 + s.rig.runs/20 {
		name := fmt.Sprint("thread ", n)
		p := u.run("--session", name, "--mcp-mode=direct", "--mcp-config", `{"mcpServers": {"last": {"command": "agy-wrap", "args": ["serve"]}}}`,
			"--image", "picture.png", "-p", "hello").want(0, "You said")
		if id := u.Recorded("conversation"); p.stderr.size > 0 || cmp.Or(s.threads[name], id) != id {
			p.faultf("want %q resumed as %s, in silence; got %s", name, s.threads[name], id)
		}
	}
	s.rig.count("named sessions", len(s.threads))
}
