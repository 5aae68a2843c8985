//go:build outside

package outside

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"
)

const admin = "operator.admin"

// rpcClient makes one call on the gateway's WebSocket and prints the response. For
// chat.send it prints the events too, until the chat's last.
const rpcClient = `
const [url, token, scope, method, params] = process.argv.slice(1);
const socket = new WebSocket(url);
const send = (id, method, params) => socket.send(JSON.stringify({ type: "req", id, method, params }));
const client = { id: "gateway-client", version: "1", platform: "test", mode: "backend" };
const given = JSON.parse(params);
socket.onclose = ({ reason }) => { console.error("closed:", reason); process.exit(1); };
socket.onmessage = ({ data }) => {
  const frame = JSON.parse(data);
  if (frame.event === "connect.challenge") {
    return send("hello", "connect", { minProtocol: 1, maxProtocol: 99, client, role: "operator", scopes: [scope], auth: { token } });
  }
  if (frame.id === "hello" && frame.ok) return send("call", method, given);
  const ours = given.sessionKey && frame.payload?.sessionKey === given.sessionKey;
  if (frame.type === "res" || ours) console.log(data);
  const ended = ours && frame.event === "chat" && ["final", "error"].includes(frame.payload.state);
  if (ended || (frame.type === "res" && (method !== "chat.send" || !frame.ok))) process.stdout.write("", () => process.exit(0));
};
`

// call makes a call as the web UI does, as a client with one scope.
func (c *claw) call(t *testing.T, scope, method, params string) string {
	t.Helper()
	return c.run(t, "node", "-e", rpcClient, strings.Replace(c.url, "http", "ws", 1), gatewayToken, scope, method, params)
}

// webChat sends a message as the web UI does, and returns the events of its turn.
func (c *claw) webChat(t *testing.T, session, message string) string {
	t.Helper()
	params, _ := json.Marshal(map[string]string{"sessionKey": "agent:main:" + session, "idempotencyKey": rand.Text(), "message": message})
	return c.call(t, admin, "chat.send", string(params))
}
