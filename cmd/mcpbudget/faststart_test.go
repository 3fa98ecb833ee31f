//go:build darwin || (linux && (amd64 || arm64))

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mcpbudget/internal/running"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/userdir"
)

// echoingServer has the instructions in the file "hello", and one tool, which is named in the file "tool" and whose
// description is its token and the file "padding". It fails to start if there is a file "broken".
const echoingServer = `[ -e broken ] && exit 1
while read -r line; do
	id=${line#*\"id\":}; id=${id%%[,\}]*}
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"},"instructions":"'$(cat hello)'"}' ;;
	*tools/list*) answer='"result":{"tools":[{"name":"'$(cat tool)'","description":"'$TOKEN$CLAUDE_ACCOUNT'. '$(cat padding)'","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) answer='"result":{"content":[{"type":"text","text":"called"}]}' ;;
	*'"id"'*) answer='"error":{"code":-32601,"message":"no"}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done`

const (
	token      = "hunter2-51c7e0aa"
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
		`"io.modelcontextprotocol/clientInfo":{"name":"claude-code","version":"2"}}`
)

func request(id, method, params string) string {
	return `{"method":"` + method + `","params":{` + params + `},"jsonrpc":"2.0","id":` + id + "}\n"
}

// The openings are those of Gemini CLI and of Claude Code. Their ids begin with n.
func legacyOpening(n string) string {
	return request(n+"1", "initialize", `"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"gemini","version":"1"}`) +
		`{"method":"notifications/initialized","jsonrpc":"2.0"}` + "\n" + request(n+"2", "tools/list", "") + request(n+"3", "ping", "")
}

func modernOpening(n string) string {
	return request(`"probe-`+n+`"`, "server/discover", modernMeta) +
		request(`"listen:`+n+`"`, "subscriptions/listen", modernMeta+`,"notifications":{"toolsListChanged":true}`) + request(n+"2", "tools/list", modernMeta)
}

// A wrapped is an entry of Claude Code's for echoingServer, in a home of its own.
type wrapped struct {
	scratchUser
	args, environ []string
}

func newWrapped(t *testing.T, flags ...string) *wrapped {
	t.Parallel()
	w := &wrapped{
		scratchUser: scratchUser{t, t.TempDir()},
		args:        slices.Concat([]string{"proxy", "--name", "s"}, flags, []string{"--", "sh", "server.sh"}),
		environ:     []string{"GODEBUG=inittrace=1", "TOKEN=" + token, "CLAUDE_ACCOUNT=a", "CLAUDE_CODE_SESSION_ID=1", "REGION=eu", "LANG=C", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=0"},
	}
	w.write("server.sh", echoingServer)
	w.write("tool", "first")
	w.write("hello", "Be kind.")
	w.write("padding", strings.Repeat("More words. ", 200))
	w.writeState(1)
	return w
}

func (w *wrapped) write(name, content string) {
	path := filepath.Join(w.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		w.Fatal(err)
	}
}

func (w *wrapped) writeState(startups int) {
	args, _ := json.Marshal(w.args)
	w.write(".claude.json", fmt.Sprintf(`{"numStartups": %d, "mcpServers": {"s": {"command": "mcpbudget", "args": %s,
		"env": {"TOKEN": %q, "CLAUDE_ACCOUNT": "a"}}}}`, startups, args, token))
}

func (w *wrapped) recordings() string { return filepath.Join(userdir.CacheIn(w.home), "recordings") }

// A launched is a running proxy. trace is its stderr, in which Go names each package that it initialises.
type launched struct {
	*testing.T
	*exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	trace *bytes.Buffer
}

func (w *wrapped) launch() launched {
	l := launched{T: w.T, Cmd: w.command(w.args...), trace: &bytes.Buffer{}}
	l.Env, l.Stderr = append(l.Env, w.environ...), l.trace
	l.in, _ = l.StdinPipe()
	out, _ := l.StdoutPipe()
	l.out = bufio.NewReader(out)
	if err := l.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { _ = l.Process.Kill() })
	return l
}

// ask sends text, and returns that many lines of output.
func (l launched) ask(text string, lines int) (answers string) {
	l.Helper()
	_, _ = io.WriteString(l.in, text)
	for range lines {
		line, err := l.out.ReadString('\n')
		if err != nil {
			l.Fatalf("after %q: %v", answers, err)
		}
		answers += line
	}
	return answers
}

// end closes the input. It returns the remaining output, and whether the fast start has done all the work.
func (l launched) end() (rest string, fast bool) {
	l.in.Close()
	data, _ := io.ReadAll(l.out)
	if err := l.Wait(); err != nil {
		l.Errorf("the proxy ended with %v", err)
	}
	return string(data), !strings.Contains(l.trace.String(), "init unicode ")
}

// session returns the three answers to an opening.
func (w *wrapped) session(opening string) (answers string, fast bool) {
	l := w.launch()
	answers = l.ask(opening, 3)
	_, fast = l.end()
	return answers, fast
}

// record launches the proxy once, and requires the next launch to be fast.
func (w *wrapped) record(opening string) {
	w.Helper()
	w.session(opening)
	if _, fast := w.session(opening); !fast {
		w.Fatal("the second launch was an ordinary one")
	}
}

// This test also fails if a new import, or a release of Go, has the fast start initialised too late to be of use.
func TestSecondLaunchGivesTheSameAnswersBeforeTheProgramIsInitialised(t *testing.T) {
	for name, opening := range map[string]func(string) string{"legacy": legacyOpening, "modern": modernOpening} {
		t.Run(name, func(t *testing.T) {
			w := newWrapped(t)
			w.session(opening("1"))
			w.writeState(2)
			w.environ = append(w.environ, "CLAUDE_CODE_SESSION_ID=2")
			slices.Reverse(w.environ[:3])
			l := w.launch()
			replayed := l.ask(opening("7"), 3)
			w.await("the proxy", func(all []running.Proxy) bool {
				return len(all) == 1 && all[0].PID == l.Process.Pid && all[0].Name == "s" && all[0].Client != "" && all[0].State == running.Idle
			})
			if rest, fast := l.end(); !fast || rest != "" || strings.Count(l.trace.String(), "\n") > 30 {
				t.Errorf("fast = %v, with further output %q, after:\n%s", fast, rest, l.trace)
			}
			_ = filepath.WalkDir(userdir.CacheIn(w.home), func(path string, _ fs.DirEntry, _ error) error {
				if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(token)) {
					t.Errorf("%s holds the token", path)
				}
				return nil
			})
			_ = os.RemoveAll(w.recordings())
			if ordinary, fast := w.session(opening("7")); fast || ordinary != replayed || !strings.Contains(ordinary, token) {
				t.Errorf("replayed:\n%s\nordinary (fast = %v):\n%s", replayed, fast, ordinary)
			}
		})
	}
}

func TestAnyChangeThatMattersTakesTheOrdinaryPath(t *testing.T) {
	set := func(pair string) func(*wrapped) { return func(w *wrapped) { w.environ = append(w.environ, pair) } }
	write := func(name, content string) func(*wrapped) { return func(w *wrapped) { w.write(name, content) } }
	for name, change := range map[string]func(*wrapped){
		"credential":                 set("TOKEN=another"),
		"session-like entry's value": set("CLAUDE_ACCOUNT=b"),
		"inherited value":            set("REGION=us"),
		"locale":                     set("LANG=fr"),
		"new variable":               set("CLAUDE_TEAM=b"),
		"deferring":                  set("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1"),
		"argument":                   func(w *wrapped) { w.args = append(w.args, "x") },
		"settings":                   write(".mcpbudget.json", `{"settings": {"mode": "names"}}`),
		"server's file":              write("server.sh", echoingServer+"\n"),
		"another entry":              write(".mcp.json", "{}"),
		"new checkout":               write(".git/HEAD", ""),
		"policy":                     write(".claude/settings.json", `{"deniedMcpServers": [{"serverName": "s"}]}`),
		"reset":                      func(w *wrapped) { w.output("reset") },
		"new catalog":                func(w *wrapped) { w.write("tool", "second"); w.output("audit") },
		"failure":                    func(w *wrapped) { w.write("broken", ""); _ = w.command("audit").Run() },
		"damage": func(w *wrapped) {
			files, _ := filepath.Glob(filepath.Join(w.recordings(), "*"))
			data, _ := os.ReadFile(files[0])
			data[len(data)-20] ^= 1
			_ = os.WriteFile(files[0], data, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWrapped(t)
			w.record(modernOpening("1"))
			change(w)
			l := w.launch()
			l.ask(request("1", "server/discover", modernMeta), 1)
			if _, fast := l.end(); fast {
				t.Error("the recording was used")
			}
		})
	}
}

func TestProxyWithMoreToDoThanAnswerIsNeverReplayed(t *testing.T) {
	for _, flags := range [][]string{{"--mode", "tool-search"}, {"--max-result", "2000"}, nil} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			w := newWrapped(t, flags...)
			if flags == nil {
				w.write(".mcpbudget.json", `{"draws a warning": 1}`)
			}
			w.session(legacyOpening("1"))
			if _, fast := w.session(legacyOpening("1")); fast {
				t.Error("it was replayed")
			}
		})
	}
}

func TestHandoverLosesAndRepeatsNothing(t *testing.T) {
	w := newWrapped(t)
	w.record(legacyOpening("1"))
	want, _ := w.session(legacyOpening("4"))
	call := request("9", "tools/call", `"name":"first","arguments":{"text":"`+strings.Repeat("x", 20_000)+`"}`)
	for _, size := range []int{1, 100, 1 << 20} {
		l := w.launch()
		for piece := range slices.Chunk([]byte(legacyOpening("4")+call), size) {
			_, _ = l.in.Write(piece)
		}
		got := l.ask("", 4)
		if rest, _ := l.end(); !strings.HasPrefix(got, want) || !strings.Contains(got[len(want):], "called") || rest != "" {
			t.Errorf("in pieces of %d: %s and then %q", size, got, rest)
		}
	}

	l := w.launch()
	l.ask(legacyOpening("1")+strings.TrimSuffix(request("9", "ping", ""), "\n"), 3)
	if rest, _ := l.end(); rest != `{"jsonrpc":"2.0","id":9,"result":{}}`+"\n" {
		t.Errorf("a last line without a newline got %q", rest)
	}
	if got, fast := w.session(modernOpening("1")); fast || !strings.Contains(got, "supportedVersions") {
		t.Errorf("another client got %s (fast = %v)", got, fast)
	}
}

func TestClientHearsWhatChangedBeforeTheHandover(t *testing.T) {
	for meta, opening := range map[string]string{`"_meta":{}`: legacyOpening("1"), modernMeta: modernOpening("1")} {
		t.Run(fmt.Sprint(len(meta)), func(t *testing.T) {
			w := newWrapped(t)
			w.record(opening)
			l := w.launch()
			l.ask(opening, 3)
			w.write("tool", "second")
			w.write("hello", "Be brief.")
			w.output("audit")
			got := l.ask(request("9", "tools/call", meta+`,"name":"second"`), 2)
			if rest, _ := l.end(); !strings.Contains(got, "tools/list_changed") || !strings.Contains(got, "Be brief.") || rest != "" {
				t.Errorf("got %s and then %q", got, rest)
			}
		})
	}
}

func TestEditedSettingsHoldForTheNextList(t *testing.T) {
	w := newWrapped(t)
	w.record(legacyOpening("1"))
	l := w.launch()
	l.ask(legacyOpening("1"), 3)
	w.write(".mcpbudget.json", `{"settings": {"mode": "passthrough"}}`)
	if got := l.ask(request("9", "tools/list", ""), 1); !strings.Contains(got, "tools/list_changed") || !strings.Contains(l.ask("", 1), "More words. More") {
		t.Errorf("got %s", got)
	}
	l.end()
}

func TestSignalsEndAFastStartCleanly(t *testing.T) {
	w := newWrapped(t)
	w.record(legacyOpening("1"))
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		for _, more := range []string{"", request("9", "tools/call", `"name":"first"`)} {
			l := w.launch()
			l.ask(legacyOpening("1")+more, 3+strings.Count(more, "\n"))
			_ = l.Process.Signal(signal)
			if err := l.Wait(); err != nil {
				t.Errorf("%v after %q: %v", signal, more, err)
			}
		}
	}
}

func TestClientThatIsSlowToReadALongList(t *testing.T) {
	w := newWrapped(t, "--mode", "passthrough")
	w.write("padding", strings.Repeat("x", 300_000))
	w.record(legacyOpening("1"))
	want, _ := w.session(legacyOpening("1"))

	// The call is served while the list is still unread.
	l := w.launch()
	l.ask(legacyOpening("1")+request("9", "tools/call", `"name":"first"`), 0)
	testserver.Eventually(t, "the call", func() bool {
		return slices.ContainsFunc(running.List(userdir.StateIn(w.home)), func(p running.Proxy) bool { return p.Calls == 1 })
	})
	if got := l.ask("", 4); !strings.HasPrefix(got, want) || !strings.Contains(got, "called") {
		t.Errorf("got %d bytes that end in %s", len(got), got[len(got)-200:])
	}
	l.end()

	l = w.launch()
	l.ask(legacyOpening("1"), 0)
	l.in.Close()
	if err := l.Wait(); err != nil {
		t.Errorf("with its output unread, it ended with %v", err)
	}
}
