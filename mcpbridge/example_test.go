package mcpbridge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/mcpbridge"
)

func ExampleLoad() {
	config, err := mcpbridge.Load([]string{"TOKEN=abc"}, `{"mcpServers": {
		"notes": {"url": "http://127.0.0.1:8080/mcp", "headers": {"Authorization": "Bearer ${TOKEN}"}, "excludeTools": ["delete"]},
	}}`)
	if err != nil {
		log.Fatal(err)
	}
	notes, _ := config.Server("notes")
	fmt.Println(notes.Headers["Authorization"], notes.Offers("read"), notes.Offers("delete"))
	// Output: Bearer abc true false
}

func ExampleFile_Lend() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	file := mcpbridge.File{Path: filepath.Join(dir, "mcp_config.json")}
	_ = os.WriteFile(file.Path, []byte(`{"mcpServers": {}} // mine`), 0o600)
	show := func() {
		data, _ := os.ReadFile(file.Path)
		fmt.Printf("%s\n", data)
	}

	loan, err := file.Lend([]mcpbridge.Server{{Name: "notes", Command: "notes-server"}}, time.Minute)
	if err != nil {
		fmt.Println(err)
		return
	}
	show() // This is when agy runs.
	if err := loan.Return(); err != nil {
		fmt.Println(err)
	}
	show()
	// Output:
	// {"mcpServers": {"openclaw__notes": {"command":"notes-server"}}} // mine
	// {"mcpServers": {}} // mine
}

func ExampleRelay_Serve() {
	agy := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	if err := (mcpbridge.Relay{}).Serve(context.Background(), agy, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"jsonrpc":"2.0","id":1,"result":{"capabilities":{"tools":{"listChanged":true}},"protocolVersion":"2025-11-25","serverInfo":{"name":"agy-wrap","version":"unknown"}}}
	// {"jsonrpc":"2.0","id":2,"result":{"tools":[]}}
}
