package gemini

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
)

// FuzzRequest checks that any body gets an error in JSON, or events in JSON.
func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"contents":[{"role":"user","parts":[{"text":"<USER_REQUEST>hi"}]}],"tools":[{"functionDeclarations":[{"name":"run_command",` +
		`"parameters":{"required":["n"],"properties":{"CommandLine":{"type":"STRING"},"n":{"enum":[1]}}}}]}]}`))
	f.Add([]byte(`{"contents":[{"role":"model","parts":[{"functionResponse":{"response":{"output":"a"}}}]}]}`))
	f.Add([]byte(`{"systemInstruction":{"parts":[{"text":"conversation title generator"}]}}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, body []byte) {
		e := &Endpoint{model: Script(Reply{Calls: []Call{Command("true", "/")}}, Say("Done."))}
		reply := httptest.NewRecorder()
		e.handle(reply, httptest.NewRequest(http.MethodPost, "/v1beta/models/m:streamGenerateContent", bytes.NewReader(body)))
		if reply.Body.Len() == 0 || (reply.Code != http.StatusBadRequest && (reply.Code != http.StatusOK || !json.Valid(body))) {
			t.Fatalf("status %d: %s", reply.Code, reply.Body)
		}
		for line := range bytes.Lines(reply.Body.Bytes()) {
			if data := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data: "))); len(data) > 0 && !json.Valid(data) {
				t.Errorf("no JSON: %s", line)
			}
		}
	})
}
