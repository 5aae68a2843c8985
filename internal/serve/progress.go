package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// pulse is how often a quiet call says that it is alive, for hosts that start
// their timeout anew on progress.
const pulse = 10 * time.Second

// A progress tells the host how a call is going. If the host is slow to read,
// messages are dropped, so that say never blocks.
type progress struct {
	messages chan string
	done     chan struct{}
	// counted is when count last reported.
	counted time.Time
}

// startProgress reports to session under token, or to nobody if token is nil.
func startProgress(ctx context.Context, session *mcp.ServerSession, token json.RawMessage) *progress {
	p := &progress{messages: make(chan string, 64), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		began := time.Now()
		for n := 1; token != nil && ctx.Err() == nil; n++ {
			var message string
			select {
			case message = <-p.messages:
			case <-time.After(pulse):
				message = fmt.Sprintf("still working after %s", time.Since(began).Round(time.Second))
			}
			if message == "" {
				return
			}
			// A failure means that the host is gone, and ctx about to end.
			_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(n), Message: message})
		}
	}()
	return p
}

func (p *progress) say(message string) {
	select {
	case p.messages <- message:
	default:
	}
}

// count reports on a scan of conversations, at most four times a second.
func (p *progress) count(done, total int) {
	if time.Since(p.counted) > 250*time.Millisecond {
		p.counted = time.Now()
		p.say(fmt.Sprintf("read %d of %d conversations", done, total))
	}
}

// stop sends what is left, since no progress may follow the result.
func (p *progress) stop() {
	close(p.messages)
	<-p.done
}
