package catalog

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/test/testkit"
)

type answers = map[string]any

// TestRecordedFiles reads files that agy wrote, and wants every answer that an
// independent script computed for them. What the API has no field for is read
// with the decoders beneath it.
func TestRecordedFiles(t *testing.T) {
	samples := testkit.Samples(t, "agy-home")
	var expected struct{ Files map[string]answers }
	if err := datadir.ReadJSON(filepath.Join(samples, "EXPECTED.json"), maxSmallBytes, &expected); err != nil || len(expected.Files) == 0 {
		t.Fatal("no answers:", err)
	}
	for name, want := range expected.Files {
		t.Run(name, func(t *testing.T) {
			source := filepath.Join(samples, name)
			c := Catalog{Root: t.TempDir(), Warn: func(err error) { t.Error(err) }}
			var got answers
			var path string
			id, _ := want["conversation_id"].(string)
			switch want["kind"] {
			case "conversation_db":
				path = place(t, datadir.Database(c.Root, id), source)
				got = databaseAnswers(t, c, id, Catalog{Root: filepath.Dir(filepath.Dir(source))})
			case "transcript":
				if id == "" {
					id = "unnamed"
				}
				path = place(t, filepath.Join(datadir.Logs(c.Root, id), strings.Replace(filepath.Base(name), "_tokens", "_full", 1)), source)
				got = transcriptAnswers(t, c, id, path)
			default:
				path = place(t, filepath.Join(c.Root, "history.jsonl"), source)
				got = historyAnswers(t, c, path)
			}
			// Taken after the reading, these also show that it changed nothing.
			data := must(os.ReadFile(path))
			got["bytes"], got["sha256"], got["kind"] = len(data), fmt.Sprintf("%x", sha256.Sum256(data)), want["kind"]
			var plain answers
			check(json.Unmarshal(must(json.Marshal(got)), &plain))
			for key := range want {
				if value, ok := plain[key]; !ok || !reflect.DeepEqual(value, want[key]) {
					t.Errorf("%s is %v, want %v", key, value, want[key])
				}
			}
		})
	}
}

func place(t *testing.T, to, from string) string {
	t.Helper()
	writeFile(to, string(must(os.ReadFile(from))))
	return to
}

func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

func itemAnswers(t Transcript) answers {
	openings := map[Role][]answers{RoleUser: {}, RoleAssistant: {}}
	thinking, tools, failures := []int{}, []string{}, []int{}
	for _, item := range t.Items {
		words := strings.Fields(item.Text)
		openings[item.Role] = append(openings[item.Role], answers{"idx": item.Index, "first_words": strings.Join(words[:min(len(words), 8)], " ")})
		if item.Role == RoleThinking {
			thinking = append(thinking, item.Index)
		} else if item.Tool != nil {
			tools = append(tools, item.Tool.Name)
			if item.Tool.Failed {
				failures = append(failures, item.Index)
			}
		}
	}
	return answers{
		"user_turns": openings[RoleUser], "assistant_texts": openings[RoleAssistant], "thinking_steps": thinking,
		"tool_calls": tools, "error_steps": failures, "step_count": t.Steps, "compactions": len(openings[RoleCompaction]),
	}
}

func tokens(u Usage) answers {
	return answers{"input": u.Input, "output": u.Output, "cache_read": u.CacheRead, "thinking": u.Thinking, "response": u.Output - u.Thinking}
}

func databaseAnswers(t *testing.T, c Catalog, id string, original Catalog) answers {
	const stamp = "2006-01-02T15:04:05.000000000Z"
	transcript, status := must(c.Read(id)), must(c.Status(id))
	got := itemAnswers(transcript)
	maps.Copy(got, answers{
		"conversation_id": status.ID, "title": status.Title, "workspace": orNull(status.Workspace),
		"created_at": status.Created.Format(stamp), "last_step_created_at": status.Updated.Format(stamp),
		"last_context_tokens": status.ContextTokens, "context_limit": status.ContextLimit, "compactions": len(status.Compactions),
		"ccusage_20_0_24": answers{
			"inputTokens": status.Usage.Input, "cacheReadTokens": status.Usage.CacheRead,
			"outputTokens": status.Usage.Output - status.Usage.Thinking, "totalTokens": status.Usage.Total(),
		},
	})

	conversation := must(Open(c.Root, id))
	defer conversation.Close()
	db := conversation.db
	got["trajectory_id"] = must(db.first("SELECT trajectory_id FROM trajectory_meta")).text(0)
	got["project_id"] = must(db.first("SELECT data FROM trajectory_metadata_blob")).message(0).text(18)
	var types, numbers []int64
	var checkpoints, calls, generations []answers
	for r, err := range db.rows("SELECT idx, step_type, status, step_payload FROM steps") {
		s := decodeStep(r.int(0), must(r, err).int(1), r.int(2), r.message(3))
		types, numbers = append(types, r.int(1)), append(numbers, s.modelNumber)
		if r.int(1) == typeCheckpoint {
			checkpoints = append(checkpoints, answers{"idx": s.index, "intent_only": s.role != RoleCompaction})
		}
	}
	ledger := collect(c.Usage(t.Context(), Filter{}))[0]
	var planner Usage
	for _, call := range ledger.Calls {
		a := tokens(call.Usage)
		a["idx"], a["model_enum"], a["type"] = call.Index, numbers[call.Index], "CHECKPOINT"
		calls = append(calls, a)
		if types[call.Index] != typePlanner {
			continue
		}
		a["type"] = "PLANNER_RESPONSE"
		planner.Add(call.Usage)
		data := must(db.first("SELECT data FROM gen_metadata WHERE idx = ?", int64(len(generations)))).message(0)
		index, _ := protowire.ConsumeVarint(data.at(2))
		generations = append(generations, answers{
			"idx": len(generations), "step_indices": []uint64{index}, "response_model": call.ModelID, "display_name": call.Model,
			"estimated_context": data.int(1, 9, 10, 1), "max_context": orNull(data.int(1, 9, 10, 4)),
			"has_full_prompt": data.at(1, 1) != nil, "bytes": len(data),
		})
	}
	all, plannerOnly := tokens(*status.Usage), tokens(planner)
	all["calls"], plannerOnly["calls"] = len(calls), len(generations)
	maps.Copy(got, answers{
		"step_types": types, "checkpoints": checkpoints, "calls": calls, "generations": generations,
		"tokens_all_calls": all, "tokens_planner_only": plannerOnly, "matches_its_transcript": nil,
	})
	if lines, _ := transcriptSteps(original.Root, id); lines != nil {
		got["matches_its_transcript"] = slices.EqualFunc(transcript.Items, items(lines), func(a, b Item) bool {
			return a.Index == b.Index && a.Role == b.Role && a.Text == b.Text && a.Time.Unix() == b.Time.Unix()
		})
	}
	if w := must(conversation.Window()); w.Tokens != *status.ContextTokens || w.Limit != *status.ContextLimit || must(conversation.Size()) != status.Bytes {
		t.Errorf("the window %+v or the size disagrees with the status", w)
	}
	return got
}

func transcriptAnswers(t *testing.T, c Catalog, id, path string) answers {
	transcript, status := must(c.Read(id)), must(c.Status(id))
	got := itemAnswers(transcript)
	order, missing, models := []int{}, []int{}, []string{}
	types, truncated := map[string]int{}, map[int][]string{}
	check(eachLine(path, func(data []byte) error {
		var l struct {
			line
			Truncated []string `json:"truncated_fields"`
		}
		err := json.Unmarshal(data, &l)
		order = append(order, int(whole(l.Index)))
		types[l.Type]++
		if l.Truncated != nil {
			truncated[int(whole(l.Index))] = l.Truncated
		}
		return err
	}))
	steps := must(one(c, id, (*reader).steps))
	for i := range steps[len(steps)-1].index + 1 {
		if s := stepAt(steps, i); s == nil {
			missing = append(missing, i)
		} else if s.model != "" {
			models = append(models, s.model)
		}
	}
	maps.Copy(got, answers{
		"conversation_id": status.ID, "lines": len(order), "step_indices_in_file_order": order, "missing_indices": missing,
		"superseded_lines": len(order) - status.Steps, "types": types, "truncated": truncated, "models": models,
		"checkpoint_lines": types["CHECKPOINT"], "compactions": len(status.Compactions), "title": status.Title, "tokens": nil,
	})
	if id == "unnamed" {
		got["conversation_id"] = nil
	}
	if status.Title == headline(transcript.Items[0].Text) { // agy gave it none.
		got["title"] = nil
	}
	if u := status.Usage; u != nil {
		calls := collect(c.Usage(t.Context(), Filter{}))[0].Calls
		got["tokens"] = answers{"input": u.Input, "cache_read": u.CacheRead, "output": u.Output, "calls": len(calls), "last_context": status.ContextTokens}
	}
	return got
}

func historyAnswers(t *testing.T, c Catalog, path string) answers {
	texts, perID := map[string][]string{}, map[string]int{}
	check(eachLine(path, func(data []byte) error {
		var l struct {
			historyLine
			Type string
		}
		err := json.Unmarshal(data, &l)
		texts[l.Type] = append(texts[l.Type], l.Display)
		perID[l.ID]++
		return err
	}))
	delete(perID, "")
	got := answers{
		"lines": len(texts[""]) + len(texts["slash_command"]), "prompts": texts[""], "slash_commands": texts["slash_command"],
		"lines_per_conversation": perID, "lines_without_conversation_id": len(newSideFiles(c.Root, "").history().openers),
	}
	for id := range perID {
		writeFile(filepath.Join(c.Root, "conversations", id+".pb"), "encrypted")
	}
	got["workspace"] = must(c.List(t.Context(), Filter{}))[0].Workspace
	return got
}
