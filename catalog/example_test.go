package catalog_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/agysim/store"
)

// exampleRoot stands for ~/.gemini/antigravity-cli.
func exampleRoot() string {
	root, err := os.MkdirTemp("", "catalog")
	if err == nil {
		_, err = store.Write(root, store.Options{ID: "4acd1802", ContextLimit: 128_000},
			store.User("What is 6 times 7?"), store.Reply("It is 42.", store.Usage{Input: 17_901, Output: 9}))
	}
	if err != nil {
		log.Fatal(err)
	}
	return root
}

func ExampleOpen() {
	root := exampleRoot()
	defer os.RemoveAll(root)

	conversation, err := catalog.Open(root, "4acd1802")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer conversation.Close()
	for item, err := range conversation.Recent() {
		fmt.Println(item.Role, item.Text, err)
	}
	// Output:
	// assistant It is 42. <nil>
	// user What is 6 times 7? <nil>
}

func ExampleCatalog() {
	c := catalog.Catalog{Root: exampleRoot(), Warn: func(err error) { log.Print(err) }}
	defer os.RemoveAll(c.Root)

	for match, err := range c.Search(context.Background(), catalog.Query{Text: "TIMES"}) {
		if err != nil {
			fmt.Println(err)
			return
		}
		if status, err := c.Status(match.ID); err == nil {
			fmt.Println(match.Snippet, *status.ContextTokens, *status.ContextLimit)
		}
	}
	// Output: What is 6 times 7? 17901 128000
}
