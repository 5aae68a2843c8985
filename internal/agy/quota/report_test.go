package quota

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

func TestRecordedUsage(t *testing.T) {
	data, err := os.ReadFile(testkit.Samples(t, "agy-output/04-usage-1.2.11.json"))
	if err != nil {
		t.Fatal(err)
	}
	groups, err := parse(string(data))
	if err != nil || len(groups) != 2 {
		t.Fatalf("%v, %v", groups, err)
	}
	got, _ := json.Marshal(groups[1].Windows)
	const want = `[{"id":"3p-weekly","name":"Weekly Limit Remaining","window":"weekly","remaining_fraction":0,"reset_time":"2026-09-28T07:40:27Z","disabled":false},` +
		`{"id":"3p-5h","name":"Five Hour Limit Remaining","window":"5h","remaining_fraction":0.41568121314048767,"reset_time":null,"disabled":true}]`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestLeft(t *testing.T) {
	groups, err := parse(`A notice.` + "\n" + `{"command":{"data":{"groups":[{"buckets":[
		{"id":"ahead","remaining_fraction":0.25,"reset_time":"2030-01-03T00:00:00Z"},
		{"id":"reset since","remaining_fraction":0.25,"reset_time":"2030-01-01T13:00:00+01:00"},
		{"id":"reset before the report","remaining_fraction":0.25,"reset_time":"2029-01-01T00:00:00Z"},
		{"id":"over","remaining_fraction":7,"reset_time":"soon"},
		{"id":"disabled","remaining_fraction":0,"disabled":true},
		{"id":"unknown"}]}]}}}`)
	if err != nil {
		t.Fatal(err)
	}
	r := Report{Fetched: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	for i, want := range []float64{0.25, 1, 0.25, 1, -1, -1} {
		w := groups[0].Windows[i]
		if left, ok := r.Left(w, r.Fetched.Add(24*time.Hour)); ok != (want >= 0) || (ok && left != want) {
			t.Errorf("%s: got %v, %v", w.ID, left, ok)
		}
	}
}

func TestBadOutput(t *testing.T) {
	for output, want := range map[string]string{
		"":                             "no JSON",
		`{"error":"not on API keys"}`:  "not on API keys",
		`{"conversation_id":"c"}`:      "a model answered",
		`{}`:                           "no quota groups",
		strings.Repeat(`{"a":`, 20000): "no JSON",
	} {
		if _, err := parse(output); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", output, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"command":{"data":{"groups":[{"buckets":[{"remaining_fraction":-1,"reset_time":"9999-12-31T23:59:59-23:00"}]}]}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		groups, err := parse(output)
		if _, bad := json.Marshal(groups); bad != nil || (err == nil) != (len(groups) > 0) {
			t.Errorf("got %v, %v, %v", groups, err, bad)
		}
	})
}
