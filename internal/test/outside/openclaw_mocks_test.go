//go:build outside

package outside

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	botName = "agy_test_bot"
	ownerID = 1001
	guestID = 1002
)

type telegramUser struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username,omitempty"`
}

type telegramChat struct {
	ID    int64  `json:"id"`
	Type  string `json:"type"`
	Title string `json:"title,omitempty"`
}

type telegramPhoto struct {
	FileID   string `json:"file_id"`
	UniqueID string `json:"file_unique_id"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
}

type telegramMessage struct {
	ID    int             `json:"message_id"`
	Date  int64           `json:"date"`
	Chat  telegramChat    `json:"chat"`
	From  telegramUser    `json:"from"`
	Text  string          `json:"text,omitempty"`
	Photo []telegramPhoto `json:"photo,omitempty"`
}

type telegramUpdate struct {
	ID      int             `json:"update_id"`
	Message telegramMessage `json:"message"`
}

// telegram is as much of the Bot API as OpenClaw's channel needs.
type telegram struct {
	mu      sync.Mutex
	updates []telegramUpdate
	sent    []telegramMessage
	lastID  int
	polled  bool
}

func chatOf(id int64) telegramChat {
	if id < 0 {
		return telegramChat{id, "supergroup", "Test group"}
	}
	return telegramChat{ID: id, Type: "private"}
}

func testImage() []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, 64, 64)))
	return b.Bytes()
}

// stamp needs the lock.
func (g *telegram) stamp(m telegramMessage, chat int64) telegramMessage {
	g.lastID++
	m.ID, m.Date, m.Chat = g.lastID, time.Now().Unix(), chatOf(chat)
	return m
}

// post has a user write to a chat.
func (g *telegram) post(chat, from int64, m telegramMessage) {
	g.mu.Lock()
	defer g.mu.Unlock()
	m.From = telegramUser{ID: from, FirstName: fmt.Sprint("User", from)}
	g.updates = append(g.updates, telegramUpdate{len(g.updates) + 1, g.stamp(m, chat)})
}

// replies returns what the bot has written to a chat.
func (g *telegram) replies(chat int64) (texts []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, m := range g.sent {
		if m.Chat.ID == chat {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func (g *telegram) listening() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.polled
}

// poll waits a little for updates, as the long poll does.
func (g *telegram) poll(offset int) []telegramUpdate {
	for tries := 0; ; tries++ {
		g.mu.Lock()
		g.polled = true
		news := slices.Clone(g.updates[min(max(offset-1, 0), len(g.updates)):])
		g.mu.Unlock()
		if len(news) > 0 || tries == 100 {
			return append([]telegramUpdate{}, news...)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (g *telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/file/") {
		_, _ = w.Write(testImage())
		return
	}
	var call struct {
		Offset int
		ChatID json.Number `json:"chat_id"`
		Text   string
	}
	_ = json.NewDecoder(r.Body).Decode(&call) // Some calls have no body.
	chat, _ := call.ChatID.Int64()
	bot := telegramUser{42, true, "Bot", botName}
	var result any = true
	switch path.Base(r.URL.Path) {
	case "getMe":
		result = bot
	case "getChat":
		result = chatOf(chat)
	case "getWebhookInfo":
		result = json.RawMessage(`{"url": "", "pending_update_count": 0}`)
	case "getFile":
		result = json.RawMessage(`{"file_id": "photo", "file_unique_id": "photo", "file_path": "photos/photo.png"}`)
	case "getUpdates":
		result = g.poll(call.Offset)
	case "sendMessage":
		g.mu.Lock()
		m := g.stamp(telegramMessage{From: bot, Text: call.Text}, chat)
		g.sent, result = append(g.sent, m), m
		g.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"ok": true, "result": result})
}

const otherAnswer = "The other provider says tangerine."

// otherProvider streams one chat completion, whatever it is asked.
type otherProvider struct {
	mu       sync.Mutex
	requests strings.Builder
}

// asked returns the bodies of all requests.
func (p *otherProvider) asked() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests.String()
}

func (p *otherProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	_, _ = io.Copy(&p.requests, r.Body)
	p.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	const chunk = `data: {"id":"1","object":"chat.completion.chunk","model":"plain","choices":[{"index":0,%s}]}` + "\n\n"
	_, _ = fmt.Fprintf(w, chunk+chunk+"data: [DONE]\n\n",
		`"delta":{"role":"assistant","content":"`+otherAnswer+`"}`, `"delta":{},"finish_reason":"stop"`)
}
