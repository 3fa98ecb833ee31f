package testserver

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// Faithful is the result of the tool "faithful": all that a relay which decodes would lose.
const Faithful = `{"z":1,"content":[{"type":"image","data":"AAAA","mimeType":"image/png"},{"type":"hologram","text":"<\u00e9>"}],` +
	`"structuredContent":{"id":9007199254740993,"ratio":1.10},"_meta":{"trace":18446744073709551615}}`

// A raw is a legacy server that writes its own JSON, one message at a time.
type raw struct {
	options
	tools        []string
	capabilities gjson.Result
	// waiting holds the ids of calls to "wait", and asking those of calls that wait for the client, by our own request's id.
	waiting []string
	asking  map[string]string
	roots   string
	child   *exec.Cmd
}

// serveRaw takes these options:
//
//	tools=FILE      the names of more tools, read at the start
//	name=NAME       goes before the text of plain answers
//	page=N          tools for each page; cursor=same, endless or inventive spoils the paging
//	hang=METHOD     never answer it; refuse=METHOD answers an error; exit=METHOD exits with status 4
//	banner          write text and a JSON log line first
//	roots           ask for roots after the handshake
//	channel         declare a channel, and push a message after the handshake
//	slow            take 700 ms to start
//	stubborn        outlive the end of input and signals
//	quiet           record only starts
func serveRaw(o options) {
	s := &raw{options: o, asking: map[string]string{}}
	more, _ := os.ReadFile(o["tools"])
	s.tools = strings.Fields("echo faithful wait release crash big garble ask roots grow spawn reap strict log " + string(more))
	if o.has("banner") {
		fmt.Println("Listening on stdio\n" + `{"level":"info","id":1}` + "\n" + `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"?"}}`)
	}
	if o.has("slow") {
		time.Sleep(700 * time.Millisecond)
	}
	if o.has("stubborn") {
		signal.Ignore(os.Interrupt, syscall.SIGTERM)
		defer time.Sleep(time.Minute)
	}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadString('\n')
		if err != nil {
			return
		}
		s.serve(gjson.Parse(line))
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// The id comes last, as the TypeScript SDK writes it.
func answer(id, result string) { fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", result, id) }
func say(id, text string)      { answer(id, `{"content":[{"type":"text","text":`+quote(text)+`}]}`) }

func refuse(id string, code int, text string) {
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", id, code, quote(text))
}

func notify(method, params string) {
	fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`+"\n", method, params)
}

func (s *raw) ask(caller, method, params string) {
	id := strconv.Itoa(len(s.asking))
	s.asking[id] = caller
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`+"\n", id, method, params)
}

func (s *raw) serve(message gjson.Result) {
	id, method, params := message.Get("id").Raw, message.Get("method").Str, message.Get("params")
	if !s.has("quiet") {
		s.record(method, params.Raw)
	}
	switch method {
	case "":
		if response := cmp.Or(message.Get("result").Raw, message.Get("error").Raw); s.asking[id] != "" {
			say(s.asking[id], response)
		} else {
			s.roots = response
		}
	case s.options["hang"]:
	case s.options["refuse"]:
		refuse(id, -32000, "refused with "+os.Getenv("TOKEN"))
	case s.options["exit"]:
		fmt.Fprintf(os.Stderr, "Error: bad token %s\n    at main (index.js:1)\n\nNode.js v24\n", os.Getenv("TOKEN"))
		os.Exit(4)
	case "initialize":
		s.capabilities = params.Get("capabilities")
		channel := ""
		if s.has("channel") {
			channel = `"experimental":{"claude/channel":{}},`
		}
		answer(id, `{"protocolVersion":"2025-06-18","capabilities":{`+channel+`"tools":{},"prompts":{},"resources":{"subscribe":true},"logging":{}},`+
			`"serverInfo":{"name":"raw","version":"1"},"instructions":"Mind the gap.\nTwice."}`)
	case "notifications/initialized":
		if s.has("channel") {
			notify("claude/channel", `{"content":"hello"}`)
		}
		if s.has("roots") && s.capabilities.Get("roots").Exists() {
			s.ask("", "roots/list", "{}")
		}
	case "tools/list":
		s.list(id, params.Get("cursor").Str)
	case "tools/call":
		s.call(id, params)
	default:
		if id != "" {
			s.other(id, method, params)
		}
	}
}

func (s *raw) other(id, method string, params gjson.Result) {
	name := s.options["name"]
	switch method {
	case "prompts/list":
		answer(id, `{"prompts":[{"name":"greet"}]}`)
	case "resources/list":
		answer(id, `{"resources":[{"uri":"raw://`+name+`/doc","name":"doc"}]}`)
	case "resources/templates/list":
		answer(id, `{"resourceTemplates":[{"uriTemplate":"raw://`+name+`/rows/{id}","name":"row"}]}`)
	case "prompts/get", "resources/read", "completion/complete":
		if strings.HasSuffix(params.Get("uri").Str, "missing") {
			refuse(id, -32002, "Resource not found")
		} else {
			answer(id, `{"from":`+quote(name)+`,"got":`+params.Raw+`}`)
		}
	case "resources/subscribe", "resources/unsubscribe", "logging/setLevel":
		answer(id, "{}")
	default:
		refuse(id, -32601, "Method not found")
	}
}

func (s *raw) list(id, cursor string) {
	names := s.tools
	if s.capabilities.Get("sampling").Exists() {
		names = append([]string{"sample"}, names...)
	}
	start, _ := strconv.Atoi(cursor)
	size, _ := strconv.Atoi(s.options["page"])
	end, next := min(start+cmp.Or(size, len(names)), len(names)), ""
	switch {
	case s.options["cursor"] == "same":
		start, end, next = 0, len(names), `,"nextCursor":"again"`
	case s.options["cursor"] == "endless":
		start, end, next = 0, size, fmt.Sprintf(`,"nextCursor":"%d"`, start+1)
	case s.options["cursor"] == "inventive":
		names, start, end, next = []string{"tool" + cursor}, 0, 1, fmt.Sprintf(`,"nextCursor":"%d"`, start+1)
	case end < len(names):
		next = fmt.Sprintf(`,"nextCursor":"%d"`, end)
	}
	var tools []string
	for _, name := range names[start:end] {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"description":%s,"inputSchema":{"type":"object","properties":{"count":{"type":"integer","maximum":9223372036854775807}}},"annotations":{"readOnlyHint":%t,"destructiveHint":%t}}`,
			name, quote("The "+name+" tool. "+os.Getenv("TOKEN")), name == "echo", name == "destroy"))
	}
	answer(id, `{"tools":[`+strings.Join(tools, ",")+`]`+next+`}`)
}

func (s *raw) call(id string, params gjson.Result) {
	name := params.Get("name").Str
	switch name {
	case "echo":
		say(id, params.Raw)
		return
	case "faithful":
		answer(id, Faithful)
		return
	case "wait":
		s.waiting = append(s.waiting, id)
		if token := params.Get("_meta.progressToken"); token.Exists() {
			notify("progress", `{"progressToken":`+token.Raw+`,"progress":1}`)
		}
		return
	case "big":
		answer(id, `{"content":[{"type":"text","text":"`+strings.Repeat("x", int(params.Get("arguments.count").Int()))+`"}]}`)
		return
	case "garble":
		answer(id, `{"ratio":NaN}`)
		return
	case "ask":
		s.ask(id, "elicitation/create", `{"message":"Name?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`)
		return
	case "roots":
		say(id, s.roots)
		return
	case "visit":
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32042,"message":"Sign in","data":{"elicitations":[{"mode":"url","url":"u"}]}}}`+"\n", id)
		return
	case "strict":
		refuse(id, -32602, "count is wrong")
		return
	}
	s.act(name)
	say(id, s.options["name"]+"/"+name)
}

// act does the work of the tools that have a plain answer.
func (s *raw) act(name string) {
	switch name {
	case "crash":
		fmt.Fprint(os.Stderr, "out of cheese")
		os.Exit(3)
	case "release":
		for _, id := range s.waiting {
			say(id, "released")
		}
		s.waiting = nil
	case "grow":
		s.tools = append(s.tools, "grown")
		notify("tools/list_changed", "{}")
	case "announce":
		notify("tools/list_changed", "{}")
	case "spawn":
		s.child = exec.Command(os.Args[0], marker, "child", "log="+s.options["log"])
		_ = s.child.Start()
	case "reap":
		_ = s.child.Process.Kill()
		_ = s.child.Wait()
	case "log":
		notify("message", `{"level":"debug","data":"small"}`)
		notify("message", `{"level":"error","data":"large"}`)
		notify("resources/updated", `{"uri":"raw:///doc"}`)
	}
}
