package upstream

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

const (
	codeHeaderMismatch = -32020

	// headerMark, on a property of a tool's schema, names a header that must repeat the argument.
	headerMark = "x-mcp-header"
	// maxMarkDepth bounds the nesting of a schema that has such marks.
	maxMarkDepth = 100
)

// sendModern sends a message that belongs to no session.
func (r *remote) sendModern(ctx context.Context, message wire.Message) (wire.Message, error) {
	if message.Method == "tools/call" {
		return r.callModern(ctx, message)
	}
	response, err := r.post(ctx, modernHeader(message), message)
	if message.Method == "server/discover" && offersOurVersion(err) { // Two releases of a server may share an address.
		response, err = r.post(ctx, modernHeader(message), message)
	}
	if message.Method == "tools/list" && response.Result != "" {
		response.Result = r.tools.learn(response.Result, r.options.log)
	}
	return response, err
}

// modernHeader returns the headers in which a modern message repeats its version, its method and what it is about.
func modernHeader(message wire.Message) http.Header {
	header := http.Header{}
	header.Set(versionHeader, cmp.Or(wire.Unquote(wire.Get(message.Params, "_meta", wire.MetaVersion)), wire.ModernVersion))
	if message.Method != "" {
		header.Set("Mcp-Method", message.Method)
	}
	if key, named := map[string]string{"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}[message.Method]; named {
		name, _ := headerText(wire.Get(message.Params, key))
		header.Set("Mcp-Name", name)
	}
	return header
}

func offersOurVersion(err error) bool {
	failure, ok := errors.AsType[*httpError](err)
	return ok && failure.code() == wire.CodeUnsupportedVersion &&
		strings.Contains(wire.Get(failure.rpcError, "data", "supported"), wire.Quote(wire.ModernVersion))
}

// callModern sends a call again only when the server has turned it away for its headers, and they have changed.
func (r *remote) callModern(ctx context.Context, call wire.Message) (wire.Message, error) {
	name := wire.Unquote(wire.Get(call.Params, "name"))
	if _, known := r.tools.marksOf(name); !known {
		r.findTool(ctx, name, call.Params)
	}
	header := r.tools.header(name, call)
	response, err := r.post(ctx, header, call)
	if failure, ok := errors.AsType[*httpError](err); ok && failure.code() == codeHeaderMismatch {
		r.tools.forget(name)
		r.findTool(ctx, name, call.Params)
		if mended := r.tools.header(name, call); !maps.EqualFunc(mended, header, slices.Equal) {
			return r.post(ctx, mended, call)
		}
	}
	return response, err
}

// findTool lists tools, as the client that made the call, until it has seen this one.
func (r *remote) findTool(ctx context.Context, name, callParams string) {
	r.tools.search.Lock()
	defer r.tools.search.Unlock()
	meta := wire.Edit(wire.Get(callParams, "_meta"), func(key string) bool {
		return key != wire.MetaVersion && key != wire.MetaCapabilities && key != wire.MetaClientInfo
	})
	const maxPages = 1000
	for cursor, asked := "", map[string]bool{}; !asked[cursor] && cursor != "null" && len(asked) < maxPages; {
		if _, known := r.tools.marksOf(name); known {
			return
		}
		asked[cursor] = true
		page, _ := r.sendModern(ctx, r.ownRequest("tools/list", wire.Object("cursor", cursor, "_meta", meta)))
		cursor = wire.Get(page.Result, "nextCursor")
	}
}

// toolHeaders knows which arguments of each tool travel in headers as well.
type toolHeaders struct {
	marks  sync.Map // tool name to []mark
	search sync.Mutex
}

// A mark says that the argument at path is repeated in a header.
type mark struct {
	header string
	path   []string
}

func (t *toolHeaders) marksOf(tool string) (marks []mark, known bool) {
	stored, known := t.marks.Load(tool)
	marks, _ = stored.([]mark)
	return marks, known
}

func (t *toolHeaders) forget(tool string) { t.marks.Delete(tool) }

// learn reads a page of tools, and returns it without those whose marks are invalid, as the specification demands.
func (t *toolHeaders) learn(page string, log func(string)) string {
	listed := slices.Collect(wire.Items(wire.Get(page, "tools")))
	var valid []string
	for _, tool := range listed {
		name := wire.Unquote(wire.Get(tool, "name"))
		var finder markFinder
		if strings.Contains(tool, headerMark) {
			finder.walk(wire.Get(tool, "inputSchema"), nil, true, 0)
		}
		if finder.err != nil {
			log(plain.Line(fmt.Sprintf("dropped the tool %q: %v", name, finder.err)))
			continue
		}
		t.marks.Store(name, finder.marks)
		valid = append(valid, tool)
	}
	if len(valid) == len(listed) {
		return page
	}
	return wire.Set(page, "tools", wire.Array(valid))
}

// header returns the headers for a call of a tool, with its marked arguments.
func (t *toolHeaders) header(tool string, call wire.Message) http.Header {
	header, arguments := modernHeader(call), wire.Get(call.Params, "arguments")
	marks, _ := t.marksOf(tool)
	for _, mark := range marks {
		if text, ok := headerText(wire.Get(arguments, mark.path...)); ok {
			header.Set("Mcp-Param-"+mark.header, text)
		}
	}
	return header
}

// headerText reports false for a value that is absent, null or not a scalar.
func headerText(value string) (string, bool) {
	const opening, closing = "=?base64?", "?="
	if value == "" || strings.ContainsAny(value[:1], "n{[") {
		return "", false
	}
	if value[0] != '"' {
		if number, err := strconv.ParseFloat(value, 64); err == nil && strings.ContainsAny(value, ".eE") {
			return strconv.FormatFloat(number, 'f', -1, 64), true
		}
		return value, true
	}
	text := wire.Unquote(value)
	if strings.ContainsFunc(text, func(char rune) bool { return char < ' ' || char > '~' }) || text != strings.TrimSpace(text) ||
		(strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing)) {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing, true
	}
	return text, true
}

// A markFinder collects the marks in a schema, or says why they are invalid.
type markFinder struct {
	marks []mark
	err   error
}

// walk visits a schema. direct is true if only "properties" lead to it, and then path holds their names.
func (f *markFinder) walk(schema string, path []string, direct bool, depth int) {
	if f.err != nil || !strings.Contains(schema, headerMark) {
		return
	}
	if depth > maxMarkDepth {
		f.err = fmt.Errorf("its schema is nested over %d levels deep", maxMarkDepth)
		return
	}
	for item := range wire.Items(schema) {
		f.walk(item, nil, false, depth+1)
	}
	for keyword, value := range wire.Members(schema) {
		switch keyword {
		case headerMark:
			f.add(mark{wire.Unquote(value), path}, wire.Unquote(wire.Get(schema, "type")), direct)
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			for name, member := range wire.Members(value) {
				f.walk(member, append(slices.Clip(path), name), direct && keyword == "properties", depth+1)
			}
		case "const", "default", "enum", "examples": // These hold data.
		default:
			f.walk(value, nil, false, depth+1)
		}
	}
}

func (f *markFinder) add(found mark, kind string, direct bool) {
	notInName := func(char rune) bool {
		return char <= ' ' || char > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, char)
	}
	problem := ""
	switch {
	case !direct || len(found.path) == 0:
		problem = "is not on a property that is reached through properties alone"
	case kind != "string" && kind != "integer" && kind != "boolean":
		problem = "is on a property that is not a string, an integer or a boolean"
	case found.header == "" || strings.ContainsFunc(found.header, notInName):
		problem = "is not a header's name"
	case slices.ContainsFunc(f.marks, func(other mark) bool { return strings.EqualFold(other.header, found.header) }):
		problem = "is used twice"
	default:
		f.marks = append(f.marks, found)
		return
	}
	f.err = fmt.Errorf("%s %q %s", headerMark, found.header, problem)
}
