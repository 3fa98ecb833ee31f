// Package splice edits JSON and TOML files and keeps every byte that an edit does not name.
//
// A file is cut into pieces that join to give it back, and only along the keys that are asked for.
// Each edit has an inverse that restores the bytes, even after the file is saved and opened again.
package splice

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mcpbudget/internal/jsondoc"
)

// A Syntax is a file format.
type Syntax int

// The syntaxes. JSON may have comments and trailing commas.
const (
	JSON Syntax = iota
	TOML
)

const byteOrderMark = "\ufeff"

// A Doc is a file being edited.
type Doc struct {
	Root   *Node
	Syntax Syntax
	style
	// prefix and suffix surround the root.
	prefix, suffix string
	// statements is the head, itself empty, of a ring that holds a TOML file's statements in order.
	statements *statement
	// unterminated is true for a TOML file whose last statement has no line ending.
	unterminated bool
}

// A style is how a file lays out what we add to it.
type style struct {
	newline, indent string
	// space follows a colon or a comma, and is empty in a minified file.
	space string
}

// Open reads a file whose root is a table, and whose bytes must not change afterwards. Its error quotes nothing from the file.
func Open(source []byte, syntax Syntax) (*Doc, error) {
	text, hasMark := strings.CutPrefix(jsondoc.Shared(source), byteOrderMark)
	doc := &Doc{Syntax: syntax, style: style{newline: "\n", indent: "  ", space: " "}}
	if hasMark {
		doc.prefix = byteOrderMark
	}
	if at := strings.IndexByte(text, '\n'); at > 0 && text[at-1] == '\r' {
		doc.newline = "\r\n"
	}
	if syntax == TOML {
		if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
			return nil, tomlError(err)
		}
		doc.readStatements(text)
		return doc, nil
	}
	parsed, err := jsondoc.Parse(source)
	if err != nil {
		return nil, err
	}
	if !parsed.Root.IsObject() {
		return nil, errors.New("the file holds no JSON object")
	}
	doc.readObject(text)
	return doc, nil
}

func tomlError(err error) error {
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decode.Position()
		return fmt.Errorf("line %d: not valid TOML", line)
	}
	return errors.New("not valid TOML")
}

func (d *Doc) readObject(text string) {
	start := d.Syntax.skipTrivia(text, 0)
	end := d.Syntax.valueEnd(text, start)
	d.prefix, d.suffix = d.prefix+text[:start], text[end:]
	d.Root = &Node{doc: d, text: text[start:end]}
	if items := d.Root.open(); len(items) > 0 {
		if indent, ownLine := lastLine(items[0].before); ownLine {
			d.indent = indent
		} else if items[0].separator == ":" {
			d.space = ""
		}
	}
}

// Blank returns an empty file with d's syntax, indentation and line ending.
func (d *Doc) Blank() *Doc {
	blank := &Doc{Syntax: d.Syntax, style: d.style}
	if d.Syntax == TOML {
		blank.readStatements("")
	} else {
		blank.readObject("{}" + d.newline)
		if d.Root.spansLines() {
			blank.Root.tail = d.newline
		}
	}
	return blank
}

// Bytes returns the file with the edits made so far.
func (d *Doc) Bytes() []byte {
	out := append(make([]byte, 0, len(d.Root.text)+4096), d.prefix...)
	if d.Syntax == TOML {
		out = d.appendStatements(out)
	} else {
		out = d.Root.appendTo(out)
	}
	return append(out, d.suffix...)
}
