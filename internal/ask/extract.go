package ask

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// Extract returns the contents of answer's fenced code block, or all of answer if it has
// none. Of several it takes the longest: the others tend to say how to install or run that
// one. blocks counts them.
func Extract(answer string) (code string, blocks int) {
	all := codeBlocks([]byte(answer), true)
	if len(all) == 0 {
		return answer, 0
	}
	for _, block := range all {
		if len(block) > len(code) {
			code = block
		}
	}
	return code, len(all)
}

// codeBlocks returns the contents of the fenced blocks that are not blank. With nesting, the
// first block that has fences of its own kind inside is read as [enclosing] says.
func codeBlocks(source []byte, nesting bool) (blocks []string) {
	// No parser of HTML, which would take a fence right below <details> for its own.
	reader := parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewListParser(), 1), util.Prioritized(parser.NewListItemParser(), 2),
		util.Prioritized(parser.NewCodeBlockParser(), 3), util.Prioritized(parser.NewFencedCodeBlockParser(), 4),
		util.Prioritized(parser.NewBlockquoteParser(), 5), util.Prioritized(parser.NewParagraphParser(), 6),
	))
	_ = ast.Walk(reader.Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		block, isCode := n.(*ast.CodeBlock)
		if !entering || !isCode || block.CodeBlockKind != ast.CodeBlockKindFenced {
			return ast.WalkContinue, nil
		}
		code := block.Value.Bytes(source)
		if len(bytes.TrimSpace(code)) == 0 {
			return ast.WalkContinue, nil
		}
		start := block.Value.Segments()[0].Start
		if fence := fenceAbove(source[:start]); nesting && fence != nil && bytes.Contains(code, fence) {
			nesting = false
			if whole, rest, found := enclosing(source[start:], fence); found {
				blocks = append(append(blocks, string(whole)), codeBlocks(rest, false)...)
				return ast.WalkStop, nil
			}
		}
		blocks = append(blocks, string(code))
		return ast.WalkContinue, nil
	})
	return blocks
}

// fenceAbove returns the fence with which the last line of above starts, or nil if that
// is indented or quoted.
func fenceAbove(above []byte) []byte {
	above, wholeLine := bytes.CutSuffix(above, []byte("\n"))
	line := above[bytes.LastIndexByte(above, '\n')+1:]
	if !wholeLine || len(line) == 0 || !strings.ContainsRune("`~", rune(line[0])) {
		return nil
	}
	return line[:len(line)-len(bytes.TrimLeft(line, string(line[:1])))]
}

// enclosing reads a block as a model means it when it puts a README, with its examples, in
// fences of the same length: a fence that names a language opens an inner block. Markdown
// would end the outer one with the first example. body follows the opening fence.
func enclosing(body, fence []byte) (code, rest []byte, found bool) {
	at, inner := 0, false
	for line := range bytes.Lines(body) {
		after, isFence := bytes.CutPrefix(bytes.TrimSpace(line), fence)
		language := bytes.TrimLeft(after, string(fence[:1]))
		switch {
		case !isFence || bytes.Contains(language, fence[:1]):
		case len(language) > 0:
			inner = true
		case inner:
			inner = false
		case line[0] == fence[0]:
			return body[:at], body[at+len(line):], true
		}
		at += len(line)
	}
	return nil, nil, false
}
