package markdown

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	source "github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

// parsers are goldmark's. They know no HTML and no references, which so stay as they were written.
type parsers struct {
	block, inline parser.Parser
	emphasis      *emphasisParser
}

func newParsers() *parsers {
	emphasis := &emphasisParser{}
	return &parsers{
		block: parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(inOrder(
			parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser())...)),
		inline: parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(inOrder(parser.NewParagraphParser())...),
			parser.WithInlineParsers(inOrder[parser.InlineParser](parser.NewCodeSpanParser(), parser.NewLinkParser(), emphasis)...)),
		emphasis: emphasis,
	}
}

func inOrder[T any](parsers ...T) (list []util.PrioritizedValue[T]) {
	for i, p := range parsers {
		list = append(list, util.Prioritized(p, i))
	}
	return list
}

// firstBlock returns nil for an empty line.
func (p *parsers) firstBlock(line string) ast.Node {
	const enough = 32
	node := p.block.Parse([]byte(text.Head(line, enough) + "\n")).FirstChild()
	if len(line) <= enough {
		return node
	}
	// The start of a line tells all, but for these.
	switch node := node.(type) {
	case nil:
		return ast.NewCodeBlock(ast.CodeBlockKindIndented, source.Lines{})
	case *ast.ThematicBreak:
		if strings.Trim(line, " \t*_-") != "" {
			return ast.NewParagraph()
		}
	case *ast.CodeBlock:
		marks := strings.TrimLeft(line, " ")
		if node.CodeBlockKind == ast.CodeBlockKindFenced && marks[0] == '`' && strings.Contains(strings.TrimLeft(marks, "`"), "`") {
			return ast.NewParagraph()
		}
	}
	return node
}

// An emphasisParser is goldmark's own with ~~ added. It leaves 2*3*4 and __init__ alone,
// whose marks are part of what is said.
type emphasisParser struct {
	// seen are the runs of marks in the latest text.
	seen []*parser.Delimiter
}

func (*emphasisParser) Trigger() []byte { return []byte("*_~") }

func (e *emphasisParser) Parse(_ ast.Node, block source.Reader, pc parser.Context) ast.Node {
	before := block.PrecedingCharacter()
	line, at := block.PeekLine()
	mark, rest := line[0], bytes.TrimLeft(line, string(line[:1]))
	length, after := len(line)-len(rest), ' '
	if len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	block.Advance(length)
	marks := source.NewSingleLineValueFromSegment(at.WithStop(at.Start+length), block.Decoder())
	inWord := func(r rune) bool {
		return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/()", r))
	}
	isPath := before == '/' || after == '/' || (after == '.' && len(rest) > 1 && inWord(rune(rest[1])))
	isOperator := inWord(before) && inWord(after) && before != '(' && after != ')'
	if (mark == '~' && length != 2) || (mark == '_' && length > 1) || isOperator || (isPath && length == 1) {
		return ast.NewText(marks)
	}
	// goldmark's ParseDelimiter may pair this run with a later one, which the tests above would not see.
	opens, closes := parser.IsLeftFlankingDelimiterRun(before, after), parser.IsRightFlankingDelimiterRun(before, after)
	if mark == '_' && opens && closes {
		opens, closes = util.IsPunctRune(before), util.IsPunctRune(after)
	}
	run := parser.NewDelimiter(opens, closes, length, mark, markOf(mark))
	run.Value = marks
	pc.PushDelimiter(run)
	e.seen = append(e.seen, run)
	return run
}

// markOf pairs the runs of one character.
type markOf byte

func (m markOf) IsDelimiter(b byte) bool { return b == byte(m) }

func (markOf) CanOpenCloser(opener, closer *parser.Delimiter) bool { return opener.Char == closer.Char }

func (m markOf) OnMatch(length int) ast.Node {
	node := &emphasis{mark: strings.Repeat(string(rune(m)), length)}
	node.Init(node)
	return node
}

type emphasis struct {
	ast.Emphasis
	mark string
}

// A span is text in one style.
type span struct {
	text  string
	style view.Style
}

func join(a, b view.Style) view.Style {
	if a == "" || b == "" {
		return a + b
	}
	return a + ";" + b
}

// inline returns the spans of a line or a part of one. open says that more text could
// close something in it.
func (w *Writer) inline(s string) (spans []span, open bool) {
	r := inlineReader{color: w.screen.Color}
	for s != "" {
		piece := text.Head(s, longestPiece)
		s = s[len(piece):]
		words := strings.Trim(piece, " \t")
		before, after, _ := strings.Cut(piece, cmp.Or(words, piece))
		r.add(before, "")
		r.source, w.parser.emphasis.seen = []byte(words), nil
		r.children(w.parser.inline.Parse(r.source), "")
		if words == "" {
			after = piece
		}
		r.add(after, "")
	}
	unpaired := slices.ContainsFunc(w.parser.emphasis.seen, func(run *parser.Delimiter) bool { return run.CanOpen && run.Length > 0 })
	plain := r.plain.String()
	return r.spans, unpaired || strings.Contains(plain, "`") || strings.Contains(plain, "](") || strings.Count(plain, "[") > strings.Count(plain, "]")
}

// An inlineReader turns goldmark's tree into spans.
type inlineReader struct {
	source []byte
	// color says that styles show. Without them the marks stay.
	color bool
	spans []span
	// plain is the text that goldmark made nothing of.
	plain strings.Builder
}

func (r *inlineReader) add(s string, style view.Style) { r.spans = append(r.spans, span{s, style}) }

func (r *inlineReader) mark(s string) {
	if !r.color {
		r.add(s, "")
	}
}

func (r *inlineReader) children(parent ast.Node, style view.Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			s := node.Value.Bytes(r.source)
			r.plain.Write(s)
			if r.color {
				s = unescape(s)
			}
			r.add(string(s), style)
		case *ast.CodeSpan:
			r.mark("`")
			r.add(node.Value.Value(r.source), join(style, view.Cyan))
			r.mark("`")
		case *emphasis:
			own := []view.Style{view.Italic, view.Bold}[len(node.mark)-1]
			if node.mark[0] == '~' {
				own = view.Struck
			}
			r.mark(node.mark)
			r.children(node, join(style, own))
			r.mark(node.mark)
		case *ast.Link:
			r.link(node, "[", node.Destination.Str(r.source), node.Title.Str(r.source), style)
		case *ast.Image:
			r.link(node, "![", node.Destination.Str(r.source), node.Title.Str(r.source), style)
		default:
			r.children(node, style)
		}
	}
}

// unescape drops the backslash before punctuation. goldmark's decoder would also resolve
// entities, and &#27; is a terminal's escape.
func unescape(s []byte) (plain []byte) {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && util.IsPunct(s[i+1]) {
			i++
		}
		plain = append(plain, s[i])
	}
	return plain
}

// link shows the target, so that no label can pass for another address.
func (r *inlineReader) link(node ast.Node, opening, target, title string, style view.Style) {
	if title != "" {
		target += ` "` + title + `"`
	}
	if !strings.ContainsAny(target, ":/.#") { // More likely code, such as handlers[i](x).
		r.add(opening, style)
		r.children(node, style)
		r.add("]("+target+")", style)
		return
	}
	r.children(node, join(style, view.Underline))
	if label, ok := node.FirstChild().(*ast.Text); !ok || node.ChildCount() > 1 || label.Value.Str(r.source) != target {
		r.add(" ("+target+")", view.Dim)
	}
}
