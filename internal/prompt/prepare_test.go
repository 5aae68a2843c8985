package prompt

import (
	"slices"
	"strings"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt/frame"
)

func pastOf(items ...catalog.Item) Past {
	return Past{Recent: slices.Values(items), History: slices.Values(items)}
}

func kinds(prompt string) (all []frame.Kind) {
	blocks, _ := frame.Split(prompt)
	for _, b := range blocks {
		all = append(all, b.Kind)
	}
	return all
}

func TestOneInputIsPreparedForEachConversation(t *testing.T) {
	in := Input{Source: FromArgument, Message: "Hello.", System: func() (string, error) { return "Be brief.", nil }}
	prepare := func(past Past) string {
		got, err := Prepare(in, past, Options{}, new(note.List))
		if err != nil {
			t.Fatal(err)
		}
		return got.Text
	}
	first := prepare(Past{})
	if !slices.Equal(kinds(first), []frame.Kind{frame.Instructions}) || !strings.HasSuffix(first, "\n\nHello.") {
		t.Fatalf("a new conversation gets %q", first)
	}
	sent := catalog.Item{Role: catalog.RoleUser, Text: first}
	for name, c := range map[string]struct {
		past Past
		want string
	}{
		"one that has the instructions": {pastOf(sent), "Hello."},
		"one that was compacted since":  {pastOf(catalog.Item{Role: catalog.RoleCompaction}, sent), first},
		"one whose model echoed them":   {pastOf(catalog.Item{Role: catalog.RoleAssistant, Text: first}), first},
		"a new one again":               {Past{}, first},
	} {
		if got := prepare(c.past); got != c.want {
			t.Errorf("%s gets %q", name, got)
		}
	}
}

func TestALongMessageIsRefusedOrStaged(t *testing.T) {
	in := Input{Source: FromData, Message: strings.Repeat("x", 1001)}
	folder := func() (string, error) { return "private", nil }
	for want, o := range map[string]Options{
		"use --oversize file": {MaxBytes: 1000},
		"no tool to open it":  {MaxBytes: 1000, OversizeFile: true, Capped: true},
		"name a file in it":   {MaxBytes: 1000, OversizeFile: true, Slash: true},
		"raise the limit":     {MaxBytes: 10, OversizeFile: true, Folder: folder},
	} {
		if _, err := Prepare(in, Past{}, o, new(note.List)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	got, err := Prepare(in, Past{}, Options{MaxBytes: 1000, OversizeFile: true, Folder: folder}, new(note.List))
	if err != nil || len(got.Files) != 1 || string(got.Files[0].Data) != in.Message || !strings.Contains(got.Text, got.Files[0].Path) {
		t.Errorf("got %+v, %v", got, err)
	}
}
