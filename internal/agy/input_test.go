package agy

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func readInput(r io.Reader) (all []Input) {
	ReadInput(r, func(in Input) { all = append(all, in) })
	return all
}

func TestALineOfInput(t *testing.T) {
	for line, want := range map[string]struct{ message, err string }{
		`{"event":"user","message":{"content":"hi"}}`:                                                    {"hi", ""},
		"\ufeff " + `{"event":"user","message":{"content":"hi"}}` + "\r":                                 {"hi", ""},
		`{"event":"user","message":{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}}`: {"a\nb", ""},
		`{"event":"ping","message":7}`:                                                                   {"", ""},
		`{"event":"control_request"}`:                                                                    {"", "control_request"},
		`{"event":"user","message":{"content":[{"type":"image"}]}}`:                                      {"", `"image"`},
		`{"event":"user","message":{"content":[7]}}`:                                                     {"", "no list of text blocks"},
		`{"event":"user","message":{"content":" "}}`:                                                     {"", "no text"},
		`{"event":"user","message":"hi"}`:                                                                {"", "no text"},
		`{"event":"user"}`:                                                                               {"", "no text"},
		`{"event":7}`:                                                                                    {"", "no JSON event"},
		`{"event":"ping"} {"event":"ping"}`:                                                              {"", "no JSON event"},
		`null`:                                                                                           {"", `lacks the field "event"`},
	} {
		all := readInput(strings.NewReader(line + "\n\n \n"))
		if len(all) != 1 {
			t.Fatalf("%s is %d lines", line, len(all))
		}
		got := all[0]
		if got.Message != want.message || (got.Err == nil) != (want.err == "") || (got.Err != nil && !strings.Contains(got.Err.Error(), want.err)) {
			t.Errorf("%s: %q, %v", line, got.Message, got.Err)
		}
	}
}

func TestALineThatIsTooLongCostsOnlyItself(t *testing.T) {
	all := readInput(io.MultiReader(bytes.NewReader(make([]byte, maxLine+1<<20)), strings.NewReader("\n"+`{"event":"ping"}`)))
	if len(all) != 2 || all[0].Err == nil || !strings.Contains(all[0].Err.Error(), "32 MiB") || string(all[1].Data) != `{"event":"ping"}`+"\n" {
		t.Errorf("%d lines: %.200v", len(all), all)
	}
}

func TestAnotherMessageKeepsTheOtherFields(t *testing.T) {
	in := readInput(strings.NewReader(`{"id":12345678901234567890,"event":"user","message":{"role":"user","content":"a"}}`))[0]
	if got, want := string(in.With("b")), `{"id":12345678901234567890,"event":"user","message":{"role":"user","content":"b"}}`+"\n"; got != want {
		t.Errorf("got %s", got)
	}
}

// Each line that is passed on is one line of JSON, which reads back as the same message,
// or as the one that was put in its place.
func FuzzReadInput(f *testing.F) {
	f.Add(`{"event":"user","message":{"content":"a"}}`+"\r\n{}\n"+`{"event":"ping"}`, "b\n")
	f.Add(`{"Event":"user","message":{"content":"a"},"MESSAGE":{"content":[{"type":"text","text":"c"}]}}`, "b")
	f.Add(`{"event":"user","message":{"content":"a","Content":"c"}}`, "b")
	f.Add("\xff\xfe{\x00}\x00\n\x00", "b")
	f.Fuzz(func(t *testing.T, stream, other string) {
		for _, in := range readInput(strings.NewReader(stream)) {
			if in.Err != nil {
				continue
			}
			readsAs := func(line []byte, message string) {
				again := readInput(bytes.NewReader(line))
				if !json.Valid(line) || bytes.IndexByte(line, '\n') != len(line)-1 || again[0].Err != nil || again[0].Message != message {
					t.Errorf("%q reads as %+v, not %q", line, again, message)
				}
			}
			readsAs(in.Data, in.Message)
			if in.IsTurn() && utf8.ValidString(other) && strings.TrimSpace(other) != "" {
				readsAs(in.With(other), other)
			}
		}
	})
}
