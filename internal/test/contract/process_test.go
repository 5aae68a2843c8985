package contract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/gemini"
)

// runLimit allows for a first start in a new home, and for nine slow tries of a request.
const runLimit = 6 * time.Minute

const skipPermissions = "--dangerously-skip-permissions"

// A buffer is written by one goroutine while others read it.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
	// grown, unless nil, is told of writes.
	grown chan struct{}
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case b.grown <- struct{}{}:
	default:
	}
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// A process is one run of agy, with an endpoint of its own.
type process struct {
	l        *lab
	cmd      *exec.Cmd
	endpoint *gemini.Endpoint
	// input is agy's stdin under stream input.
	input io.WriteCloser
	// requests has each request to the endpoint as it came, known to it or not.
	stdout, stderr, requests buffer
	done                     chan struct{}
	hung                     bool
}

// prepare returns a run of agy that has yet to start, so that its cmd can be changed.
func (l *lab) prepare(model gemini.Model, args ...string) *process {
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		// The flags with an underscore are hidden ones.
		if strings.HasPrefix(name, "--") && !strings.Contains(name, "_") && !strings.Contains(l.agy.help, name[1:]) {
			l.skip("agy's help has no %s", name)
		}
	}
	return l.prepareProgram(l.agy.path, model, args...)
}

// prepareProgram is prepare for any program, such as the wrapper.
func (l *lab) prepareProgram(program string, model gemini.Model, args ...string) *process {
	endpoint, err := gemini.Serve(model)
	l.check(err)
	l.t.Cleanup(endpoint.Close)
	p := &process{l: l, cmd: exec.Command(program, args...), endpoint: endpoint, done: make(chan struct{})}
	p.stdout.grown = make(chan struct{}, 1)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = l.Work, &p.stdout, &p.stderr, 5*time.Second
	p.cmd.Env = endpoint.Env(l.Env).With("PWD", l.Work).With(gemini.BaseURLVariable, l.serve(recorder(endpoint, &p.requests)))
	return p
}

// recorder passes requests on to the endpoint, and writes each to w.
func recorder(endpoint *gemini.Endpoint, w io.Writer) http.Handler {
	target, _ := url.Parse(endpoint.URL) // It was made from an address.
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorLog = &http.Transport{DisableKeepAlives: true}, log.New(io.Discard, "", 0)
	return http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The endpoint refuses a part.
		_, _ = fmt.Fprintf(w, "%s %s\n%s\n", r.Method, r.URL, bytes.TrimSpace(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(reply, r)
	})
}

func (p *process) start() *process {
	p.l.check(p.cmd.Start())
	p.l.runs = append(p.l.runs, p)
	limit := time.AfterFunc(runLimit, func() { _ = p.cmd.Process.Kill() })
	go func() {
		_ = p.cmd.Wait() // Cases look at the exit status themselves.
		p.hung = !limit.Stop()
		close(p.done)
	}()
	p.l.t.Cleanup(p.stop)
	return p
}

// stop kills agy, unless it has ended.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(os.Kill)
	<-p.done
}

// wait closes a stream's input, and waits for agy to end.
func (p *process) wait() *process {
	if p.input != nil {
		_ = p.input.Close() // agy may have gone.
	}
	<-p.done
	p.l.control(!p.hung, "agy had not ended after %s", runLimit)
	return p
}

// endsInTime reports whether agy ends within the lab's patience.
func (p *process) endsInTime() bool {
	select {
	case <-p.done:
		return true
	case <-time.After(p.l.patience):
		return false
	}
}

// headless returns args with the flags for a stream of events.
func headless(args ...string) []string {
	return append([]string{"--output-format", "stream-json"}, args...)
}

// begin starts a turn, and run also waits for its end.
func (l *lab) begin(model gemini.Model, prompt string, flags ...string) *process {
	p := l.prepare(model, headless(flags...)...)
	p.cmd.Args = append(p.cmd.Args, "-p", prompt)
	return p.start()
}

func (l *lab) run(model gemini.Model, prompt string, flags ...string) *process {
	return l.begin(model, prompt, flags...).wait()
}

// turn is run for a turn that must work.
func (l *lab) turn(model gemini.Model, prompt string, flags ...string) *process {
	p := l.run(model, prompt, flags...)
	l.control(p.worked(), "a turn did not work: %s", p)
	return p
}

// stream starts an agy that takes its turns from [process.send].
func (l *lab) stream(model gemini.Model, flags ...string) *process {
	p := l.prepare(model, headless(append(flags, "--input-format", "stream-json")...)...)
	var err error
	p.input, err = p.cmd.StdinPipe()
	l.check(err)
	return p.start()
}

// send gives a stream one turn, and waits for its result or for agy's end.
func (p *process) send(prompt string) *process {
	before := len(p.results())
	_, _ = fmt.Fprintf(p.input, `{"event":"user","message":{"content":%s}}`+"\n", quoted(prompt)) // Without agy no result comes.
	p.await(runLimit, func() bool { return len(p.results()) > before })
	return p
}

// await waits until agy's output makes ready true, agy ends, or the limit has passed.
func (p *process) await(limit time.Duration, ready func() bool) bool {
	for late := time.After(limit); !ready(); {
		select {
		case <-p.stdout.grown:
		case <-p.done:
			return ready()
		case <-late:
			return ready()
		}
	}
	return true
}

// worked reports whether the model was called, and the latest result is a success.
func (p *process) worked() bool { return p.called() && p.result().Status == "SUCCESS" }

func (p *process) called() bool { return len(p.endpoint.Requests()) > 0 }

// last returns the latest request to the model, or an empty one.
func (p *process) last() *gemini.Request {
	all := append([]*gemini.Request{{}}, p.endpoint.Requests()...)
	return all[len(all)-1]
}

// told reports whether a tool's result in the latest request has the words.
func (p *process) told(words string) bool {
	return strings.Contains(strings.Join(p.last().Results(), "\n"), words)
}

// shown reports whether a message of the latest request has the words.
func (p *process) shown(words string) bool { return mentions(p.last(), words) }

func mentions(r *gemini.Request, words string) bool {
	return slices.ContainsFunc(r.Contents, func(c gemini.Content) bool { return strings.Contains(c.Text(), words) })
}

// String says how the run went, for the report.
func (p *process) String() string {
	r := p.result()
	return fmt.Sprintf("result %s, error %.200q, requests %d, tools' results %.200q, stderr %.300q",
		cmp.Or(r.Status, "none"), r.Error, len(p.endpoint.Requests()), p.last().Results(), p.stderr.String())
}

// A hold is a place at which a model, a hook or a command waits for the case.
type hold struct {
	reached, released chan struct{}
	once              sync.Once
}

func newHold() *hold { return &hold{reached: make(chan struct{}), released: make(chan struct{})} }

func (h *hold) wait(ctx context.Context) {
	h.once.Do(func() { close(h.reached) })
	select {
	case <-h.released:
	case <-ctx.Done():
	}
}

func (h *hold) release() { close(h.released) }

// before returns model with the hold before the reply of that step.
func (h *hold) before(step int, model gemini.Model) gemini.Model {
	return func(ctx context.Context, r *gemini.Request) gemini.Reply {
		if r.Step() == step {
			h.wait(ctx)
		}
		return model(ctx, r)
	}
}

// reach waits until the run has come to the hold.
func (p *process) reach(h *hold) *process {
	select {
	case <-h.reached:
	case <-p.done:
		p.l.control(false, "agy ended early: %s", p)
	}
	return p
}
