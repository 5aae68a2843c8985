package catalog

import (
	"encoding/json"
	"fmt"
	"testing"

	"agy-wrap/internal/test/agysim/store"
)

func TestEveryAttemptAtACallCountsOnce(t *testing.T) {
	cut, whole := number(2, 900), number(2, 1000)
	cutID, wholeID := cut+field(11, "a"), whole+field(11, "b")
	for name, c := range map[string]struct {
		last             string
		step, generation []string
		want             int64
	}{
		"in both lists":           {wholeID, []string{cutID, wholeID}, []string{cutID, wholeID}, 1900},
		"without ids":             {whole, []string{cut, whole}, []string{cut, whole}, 1900},
		"lists without the last":  {whole, []string{cut}, []string{cut}, 1900},
		"only with the step":      {wholeID, []string{cutID, wholeID}, nil, 1900},
		"only in the generation":  {wholeID, nil, []string{cutID, wholeID}, 1900},
		"only in the step's list": {"", []string{cut, whole}, nil, 1900},
		"of the same size":        {wholeID, []string{whole + field(11, "a"), wholeID}, nil, 2000},
		"not retried":             {wholeID, []string{wholeID}, []string{wholeID}, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			metadata, request := field(9, c.last), field(4, c.last)
			for _, usage := range c.step {
				metadata += field(28, field(2, usage))
			}
			for _, usage := range c.generation {
				request += field(17, field(2, usage))
			}
			f := newFixture(t)
			f.write("c", 0, store.User("a"), reply("b", 1000))
			f.sql("UPDATE steps SET metadata = ?, step_payload = ? WHERE idx = 1", []byte(metadata), []byte(field(5, metadata)))
			f.sql("UPDATE gen_metadata SET data = ?", []byte(field(1, request)+field(2, "\x01")))
			status := must(f.Status("c"))
			equal(t, status.Usage.Input, c.want)
			equal(t, *status.ContextTokens, 1000)
		})
	}
}

func TestASummaryMayFollowTheRequests(t *testing.T) {
	const opening = "# Resuming from a compaction\n\nGo on.\n\n# User Requests\n1. Fix <summary>this</summary>\n"
	for content, want := range map[string]int{
		opening + "2. /compact\n\n<summary>\nAll of it.\n</summary>":            1,
		opening + "2. /compact\n\n<summary>\nAll of it.\n</summary>\n\nResume.": 1,
		opening + "2. More\n\n<summary>\nAll of it.\n</summary>\n":              1,
		opening + "2. Use\n<details>\n<summary>\nx\n</summary>\n</details>":     0,
	} {
		const reply = `{"step_index":%d,"type":"PLANNER_RESPONSE","content":"ok","input_tokens":%d}` + "\n"
		checkpoint := fmt.Sprintf(`{"step_index":1,"type":"CHECKPOINT","status":"DONE","content":%s}`+"\n", must(json.Marshal(content)))
		equal(t, newFixture(t).compactionsIn(fmt.Sprintf(reply, 0, 9000)+checkpoint+fmt.Sprintf(reply, 2, 9500)), want)
		if want == 1 {
			equal(t, must(parseLine([]byte(checkpoint), false)).text, "All of it.")
		}
	}
}

func TestAnOutputHasNoTimeLines(t *testing.T) {
	const times = "Created At: 2026-06-01T10:00:00Z\nCompleted At: 2026-06-01T12:00:01+02:00\n"
	for content, want := range map[string]string{
		times + "out":                        "out",
		times + times + "out":                "out",
		times + "\n" + times + "\nout":       "out",
		times + "Created At: the workshop\n": "Created At: the workshop\n",
	} {
		line := fmt.Sprintf(`{"step_index":1,"type":"GENERIC","content":%s}`, must(json.Marshal(content)))
		equal(t, must(parseLine([]byte(line), false)).text, want)
	}
	equal(t, toolOutput(message(field(140, field(2, field(1, times+"out"))))), "out")
}
