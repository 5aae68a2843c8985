// Command stdio is the test MCP server on stdin and stdout. Its argument is
// the name that the tool "whoami" answers with.
package main

import "agy-wrap/internal/test/testkit/mcptest"

func main() { mcptest.Main() }
