package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/session"
)

// inOtherFolder returns the same user in a folder beside h's.
func inOtherFolder(t *testing.T, h *testkit.Home) *testkit.Home {
	other := *h
	other.Work = t.TempDir()
	return &other
}

func TestServeOffersOnlyWhatWasNamed(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	host := startServe(t, h, "serve", "--enable", "web_search,quota")
	if got := host.tools(); got != "quota web_search" {
		t.Errorf("tools: %s", got)
	}
	host.refuses("list_conversations", nil, "--enable list_conversations")
	h.Must(t, 2, "", "serve", "--enable=")
}

func TestServeSeesOnlyItsFolder(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	inOtherFolder(t, h).Must(t, 0, "", "--session", "diary", "-p", "walrus elsewhere")
	foreign := h.Recorded("conversation")
	// This agy records no workspace, and its cache knows only the folder's latest.
	h.Env = h.Env.With("AGYSIM_VERSION", "1.2.0")
	h.Must(t, 0, "", "-p", "walrus unknown")
	unknown := h.Recorded("conversation")
	h.Must(t, 0, "", "-p", "latest")

	host := startServe(t, h, "serve", "--enable", "all")
	own := host.call("ask", serveArgs{"prompt": "walrus delegated", "session": "s"}).Conversation
	for _, ref := range []string{own, own[:8], "s"} {
		if got := host.call("read_conversation", serveArgs{"conversation": ref}); got.ID != own {
			t.Errorf("%s is %s", ref, got.ID)
		}
	}
	for _, ref := range []string{foreign, foreign[:8], "diary", unknown} {
		for _, tool := range []string{"read_conversation", "context_status", "reset"} {
			host.refuses(tool, serveArgs{"conversation": ref}, "in the server's folder")
		}
		host.refuses("search_conversations", serveArgs{"query": "walrus", "conversation": ref}, "in the server's folder")
	}
	if got := host.call("list_conversations", serveArgs{"workspace": filepath.Dir(filepath.Dir(h.Work))}); len(got.Conversations) != 2 {
		t.Errorf("list: %+v", got)
	}
	for _, m := range host.call("search_conversations", serveArgs{"query": "walrus"}).Matches {
		if m.ID != own {
			t.Errorf("the search found %s", m.ID)
		}
	}
	all := startServe(t, h, "serve", "--all-folders")
	all.call("read_conversation", serveArgs{"conversation": "diary"})
	all.call("read_conversation", serveArgs{"conversation": unknown})
}

func TestServeKeepsItsSessionsApart(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Must(t, 0, "", "--session", "work", "-p", "mine")
	mine := h.Recorded("conversation")
	ask := func(h *testkit.Home) string {
		return startServe(t, h, "serve", "--enable", "ask").call("ask", serveArgs{"prompt": "hi", "session": "work"}).Conversation
	}
	first, elsewhere, again := ask(h), ask(inOtherFolder(t, h)), ask(h)
	h.Must(t, 0, "", "--session", "work", "-p", "more")
	if first == mine || elsewhere == first || again != first || h.Recorded("conversation") != mine {
		t.Errorf("the user has %s, and the servers %s, %s and %s", mine, first, elsewhere, again)
	}
}

func TestDelegationsLeaveTheLatestConversation(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	host := startServe(t, h, "serve", "--enable", "ask")
	wantLatest := func(want string) {
		t.Helper()
		if got := session.Latest(h.Data(), h.Work); got != want {
			t.Errorf("agy's -c means %q, want %q", got, want)
		}
	}
	delegated := host.call("ask", serveArgs{"prompt": "hi", "session": "s"}).Conversation
	wantLatest("")
	h.Must(t, 0, "", "-p", "mine")
	mine := h.Recorded("conversation")
	var calls sync.WaitGroup
	for _, name := range []string{"", "", "s", "s", "t", ""} {
		calls.Go(func() {
			if result, err := host.CallTool(t.Context(), serveCall("ask", serveArgs{"prompt": "hi", "session": name})); err != nil || result.IsError {
				t.Errorf("%v, %+v", err, result)
			}
		})
	}
	calls.Wait()
	host.refuses("ask", serveArgs{"prompt": "sim: fail quota"}, "quota")
	wantLatest(mine)
	for _, resume := range []string{"--resume=last", "-c"} {
		h.Must(t, 0, "", resume, "-p", "more")
		if got := h.Recorded("conversation"); got != mine {
			t.Errorf("%s went to %s", resume, got)
		}
	}

	// One that the user resumes is theirs.
	h.Must(t, 0, "", "-r", delegated, "-p", "I take over")
	host.call("ask", serveArgs{"prompt": "hi"})
	host.call("ask", serveArgs{"prompt": "hi", "session": "s"})
	wantLatest(delegated)
}

func TestADelegationLeavesTheLatestOfAnAvoidedFolder(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mcpCheck(t, os.MkdirAll(filepath.Join(h.Work, ".agents"), 0o700))
	mcpCheck(t, os.WriteFile(filepath.Join(h.Work, ".agents", "mcp_config.json"), []byte(`{"mcpServers":{"a":{"command":"none"}}}`), 0o600))
	h.Env = h.Env.With("AGY_WRAP_WORKSPACE_CODE", "avoid")
	h.Must(t, 0, "", "ask", "mine")
	mine := h.Recorded("conversation")
	host := startServe(t, h, "serve", "--enable", "ask,read_conversation")
	host.call("read_conversation", serveArgs{"conversation": host.call("ask", serveArgs{"prompt": "hi"}).Conversation})
	host.call("read_conversation", serveArgs{"conversation": mine})
	h.Must(t, 0, "", "ask", "-c", "more")
	if got := h.Recorded("conversation"); got != mine {
		t.Errorf("-c went to %s", got)
	}
}

func TestDescribeImageReadsOnlyItsImage(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mcpCheck(t, os.WriteFile(filepath.Join(h.Work, "a.gif"), []byte("GIF89a"), 0o600))
	mcpCheck(t, os.WriteFile(filepath.Join(h.Work, ".env"), []byte("KEY=hunter2"), 0o600))
	host := startServe(t, h, "--permissions", "skip", "serve", "--enable", "describe_image,search_conversations")
	host.call("describe_image", serveArgs{"path": "a.gif"})
	host.refuses("describe_image", serveArgs{"path": ".env"}, "convert it")
	for _, tool := range []string{
		`read_file {"Path":"` + filepath.ToSlash(filepath.Join(h.Work, ".env")) + `"}`, `read_file {"Path":".env"}`, `run_command {"CommandLine":"cat .env"}`,
	} {
		host.refuses("describe_image", serveArgs{"path": "a.gif", "question": "sim: tool " + tool}, "more than the image")
	}
	if got := host.call("search_conversations", serveArgs{"query": "hunter2"}); len(got.Matches) > 0 {
		t.Errorf("the model has read the file: %+v", got)
	}
}

func TestWebToolsChangeNothing(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	startServe(t, h, "--permissions", "skip", "serve", "--enable", "web_search").call("web_search", serveArgs{"query": "q"})
	if args := h.Recorded("args"); strings.Contains(args, "skip-permissions") || !strings.Contains(args, "mcp(*)") || !strings.Contains(args, "write_file(*)") {
		t.Errorf("agy got %s", args)
	}
}

// The fake agy's tool has a canned answer, and connects to nothing.
func TestReadURLNeedsARuleForLoopback(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	page := serveArgs{"url": "http://127.0.0.1/"}
	startServe(t, h, "--allow", "read_url(*)", "serve", "--enable", "read_url").refuses("read_url", page, "not on the public internet")
	if turns := h.Recorded("turns.jsonl"); turns != "" {
		t.Errorf("a turn was spent: %s", turns)
	}
	startServe(t, h, "--allow", "read_url(127.0.0.1)", "serve", "--enable", "read_url").call("read_url", page)
}
