package workspace

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const oneServer = `{"mcpServers": {"s": {"command": "x"}}}`

// canImitate is false where a fixture cannot stand in a Unix folder.
func canImitate(system string) bool { return runtime.GOOS != "windows" || system == "windows" }

// quoted writes text as a JSON string, with @ for the scratch folder.
func (f *fixture) quoted(text string) string {
	out, _ := json.Marshal(f.full(text))
	return string(out)
}

func TestGeminiTrustByEachSystemsPaths(t *testing.T) {
	const windowsDir, macDir = `C:\Users\Jo\App`, "/Users/Jo/App"
	for _, c := range []struct {
		system, dir, answers, environ string
		trusted, refused              bool
	}{
		{"windows", windowsDir, `"c:/users/jo/app": "DO_NOT_TRUST"`, "", false, true},
		{"windows", windowsDir, `"C:\\Users\\Jo\\": "DO_NOT_TRUST"`, "", false, true},
		{"windows", windowsDir, `"c:/": "DO_NOT_TRUST", "c:/users/jo": "TRUST_FOLDER"`, "", true, false},
		{"windows", windowsDir, `"c:/users/jo/ap": "TRUST_FOLDER"`, "", false, false},
		{"darwin", macDir, `"/users/jo/app": "DO_NOT_TRUST", "/users": "TRUST_FOLDER"`, "", false, true},
		{"darwin", macDir, `"/users/jo/other": "TRUST_PARENT"`, "", true, false},
		{"linux", macDir, `"/users/jo/app": "TRUST_FOLDER"`, "", false, false},
		{"linux", macDir, `"/": "DO_NOT_TRUST"`, "", false, true},
		{"linux", macDir, `"/": "TRUST_FOLDER" oops`, "", false, true},
		{"linux", macDir, `"/": "DO_NOT_TRUST"`, "GEMINI_CLI_TRUST_WORKSPACE=true", true, false},
		{"linux", macDir, `"/": "TRUST_FOLDER"`, "GEMINI_CLI_TRUST_WORKSPACE=false", false, true},
		{"linux", macDir, `"/": "TRUST_FOLDER"`, "GEMINI_RESTRICTED_MODE=true", false, true},
		{"linux", macDir, `"/": "TRUST_FOLDER"`, "GEMINI_CLI_TRUSTED_FOLDERS_PATH=@/other.json", false, true},
	} {
		if !canImitate(c.system) {
			continue
		}
		f := lay(t, "-- other.json --\n"+`{"/": "DO_NOT_TRUST"}`, c.environ)
		f.OS, f.Dir = c.system, c.dir
		f.write("home/.gemini/settings.json", oneServer)
		f.write("home/.gemini/trustedFolders.json", "{"+c.answers+"}")
		w := f.load(Options{})
		if trusted, _ := w.geminiTrust(); trusted != c.trusted || (w.Servers[0].State == Off) != c.refused {
			t.Errorf("%+v: trusted is %v, and the server: %v", c, trusted, summary(w))
		}
	}
}

func TestGeminiTrustFollowsLinks(t *testing.T) {
	f := lay(t, "-- project/.gemini/settings.json --\n"+oneServer)
	if err := os.Symlink(f.path("project"), f.path("link")); err != nil {
		t.Skip(err)
	}
	for key, dir := range map[string]string{"@/project": "link", "@/link": "project"} {
		f.Dir = f.path(dir)
		f.write("home/.gemini/trustedFolders.json", "{"+f.quoted(key)+`: "DO_NOT_TRUST"}`)
		f.want(summary(f.load(Options{})), "gemini project s: off: Gemini CLI is told not to trust this folder")
	}
}

func TestGeminiExtensionSwitchesByEachSystemsPaths(t *testing.T) {
	for _, c := range []struct {
		system, dir, patterns string
		want                  State
	}{
		{"windows", `C:\Users\Jo\App`, `"!/C:/users/Jo/*"`, Off},
		{"windows", `C:\Users\Jo`, `"!/C:/Users/Jo/*"`, Off},
		{"windows", `C:\Users\Jo\App`, `"!/C:/Users/Jo/*", "/C:/Users/Jo/App/"`, Active},
		{"windows", `C:\Users\Joe`, `"!/C:/Users/Jo/*"`, Active},
		{"darwin", "/users/jo/app", `"!/Users/Jo/*"`, Off},
		{"linux", "/users/jo/app", `"!/Users/Jo/*"`, Active},
	} {
		if !canImitate(c.system) {
			continue
		}
		f := lay(t, "-- home/.gemini/extensions/e/gemini-extension.json --\n"+oneServer)
		f.OS, f.Dir = c.system, c.dir
		f.write("home/.gemini/extensions/extension-enablement.json", `{"e": {"overrides": [`+c.patterns+`]}}`)
		if w := f.load(Options{}); w.Servers[0].State != c.want {
			t.Errorf("%+v: %v", c, summary(w))
		}
	}
}

func TestCodexTrustByEachSystemsPaths(t *testing.T) {
	for _, c := range []struct {
		system, dir, key string
		want             State
	}{
		{"windows", "project", "PROJECT", Active},
		{"darwin", "PROJECT", "project", Active},
		{"darwin", "project", "PROJECT", Off},
		{"linux", "project", "PROJECT", Off},
	} {
		f := lay(t, "-- project/.codex/config.toml --\n[mcp_servers.s]\ncommand = 'x'\n")
		f.OS, f.Dir = c.system, f.path(c.dir)
		f.write("home/.codex/config.toml", fmt.Sprintf("[projects.'%s']\ntrust_level = 'trusted'\n", f.path(c.key)))
		if w := f.load(Options{}); w.Servers[0].State != c.want {
			t.Errorf("%+v: %v", c, summary(w))
		}
	}
}

func TestTheCaseOnDiskIsKeptWhereTwoFoldersDifferOnlyInIt(t *testing.T) {
	f := lay(t, "-- App/a --\n-- app/a --\n")
	if entries, _ := os.ReadDir(f.top); len(entries) < 3 {
		t.Skip("this file system ignores case")
	}
	f.want([]string{spelledAsOnDisk(f.path("app")), spelledAsOnDisk(f.path("App")), spelledAsOnDisk(f.path("PROJECT/New"))}, "@/app\n@/App\n@/project/New")
}

func TestEditorsNameAFolderByEachSystemsPaths(t *testing.T) {
	for _, c := range []struct {
		system, folder, uri string
		want                bool
	}{
		{"windows", `C:\Users\Jo Ann\App`, "file:///c%3A/Users/Jo%20Ann/App", true},
		{"windows", `\\Host\Share\App`, "file://host/Share/App", true},
		{"windows", `\\Other\Share\App`, "file://host/Share/App", false},
		{"darwin", "/Users/Jo/App", "file:///users/jo/app/", true},
		{"linux", "/Users/Jo/App", "file:///users/jo/app", false},
		{"linux", "/Users/Jo/App", "vscode-remote://host/Users/Jo/App", false},
	} {
		w := &Workspace{machine: Machine{OS: c.system}, folders: []string{c.folder}, disk: newDisk(nil)}
		w.disk.realDirs[c.folder] = c.folder // No share is to be looked for on the network.
		if w.isProjectURI(c.uri) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestVSCodeSwitches(t *testing.T) {
	f := lay(t, `
-- project/.vscode/mcp.json --
{"servers": {"db": {"command": "project"}, "on": {"command": "x"}}}
-- project/.mcp.json --
{"mcpServers": {"both": {"command": "x"}}}
-- home/.config/Code/User/mcp.json --
{"servers": {"db": {"command": "personal"}, "off": {"command": "x"}, "here": {"command": "x"}}}
-- home/.config/Code/User/workspaceStorage/1/workspace.json --
{"folder": "file://@/project"}
-- home/.config/Code/User/workspaceStorage/2/workspace.json --
{"folder": "file://@/other"}
-- home/.copilot/mcp-config.json --
{"mcpServers": {"cli": {"command": "x"}, "kept": {"command": "x"}}}
-- home/.copilot/settings.json --
{"disabledMcpServers": ["cli", "both", "on"]}
`)
	const user = "home/.config/Code/User/"
	if !canImitate(f.OS) {
		f.OS, f.Environ = "windows", []string{"APPDATA=" + f.path("home/.config")}
	}
	f.writeState(user+vscodeGlobalState, map[string]string{
		vscodeEnablement:     `[["mcp.config.usrlocal.off", false], ["mcp.config.usrlocal.here", false], ["mcp.config.usrlocal.on", false]]`,
		vscodeMergedProfiles: `["merged"]`,
	})
	f.writeState(user+"workspaceStorage/1/state.vscdb", map[string]string{
		vscodeEnablement: `[["mcp.config.ws0.db", false], ["workspace-dot-mcp.0.both", false], ["mcp.config.usrlocal.here", true], 7, ["mcp.config.ws0.on"]]`,
	})
	f.writeState(user+"workspaceStorage/2/state.vscdb", map[string]string{vscodeEnablement: `[["mcp.config.ws0.on", false]]`})
	f.want(summary(f.load(Options{})), `
		claude-code project both: x
		vscode project db: off: switched off in VS Code
		vscode project on: x
		vscode project both: off: switched off in VS Code
		vscode user db: personal
		vscode user off: off: switched off in VS Code
		vscode user here: x
		vscode user cli: off: listed in the Copilot CLI's disabledMcpServers
		vscode user kept: x`)
	if slices.ContainsFunc(f.load(Options{SharedOnly: true}).Servers, func(server *Server) bool { return server.State != Active }) {
		t.Error("a personal switch has reached the gate")
	}

	for profile, want := range map[string]State{"own": Active, "merged": Off} {
		f.write(user+"globalStorage/storage.json", `{"profileAssociations": {"workspaces": {`+f.quoted("file://@/project")+`: "`+profile+`"}}}`)
		f.writeState(user+"profiles/"+profile+"/"+vscodeGlobalState, map[string]string{vscodeEnablement: `[["mcp.config.ws0.on", false]]`})
		if w := f.load(Options{}); f.server(w, "off").State != want || f.server(w, "on").State == want {
			t.Errorf("in the profile %s: %v", profile, summary(w))
		}
	}

	f.write(user+vscodeGlobalState, strings.Repeat("not a database", 100))
	if problems := f.load(Options{}).Problems; len(problems) != 1 || !strings.HasPrefix(problems[0].Message, "cannot read VS Code's switches") {
		t.Errorf("got %v", problems)
	}
}

func TestGeminiMergesAnEntryWithAnExtensionsServer(t *testing.T) {
	f := lay(t, `
-- home/.gemini/extensions/e/gemini-extension.json --
{"mcpServers": {
  "db": {"command": "${extensionPath}/run", "args": ["a"], "env": {"A": "1", "B": "1"}, "includeTools": ["get", "list", "drop"], "excludeTools": ["drop"]},
  "none": {"command": "x", "includeTools": ["get"]}}}
-- project/.gemini/settings.json --
{"mcpServers": {
  "db": {"env": {"B": "2"}, "includeTools": ["list", "drop", "more"], "excludeTools": ["wipe"]},
  "none": {"includeTools": ["list"]},
  "typo": {"cmd": "x", "excludeTools": ["wipe"]}}}
`)
	const typo = `gemini project typo: broken: invalid entry: the entry has neither a command nor a URL`
	servers := func(w *Workspace) []string { return summary(w)[:len(w.Servers)] }
	w := f.load(Options{})
	db, none := f.server(w, "db"), f.server(w, "none")
	f.want(append(servers(w), fmt.Sprint(db.Launch.Vars, db.Include, db.Exclude), db.Uneditable), `
		gemini project db: @/home/.gemini/extensions/e/run a
		gemini project none: x
		`+typo+`
		gemini plugin db: shadowed: the project entry "db" takes its place
		gemini plugin none: shadowed: the project entry "none" takes its place
		map[A:1 B:2] [list drop] [drop wipe]
		Gemini CLI merges it with the server of the extension e`)
	if none.Include == nil || len(none.Include) > 0 || len(w.Problems) != 1 {
		t.Errorf("two lists with nothing in common let %#v through; problems: %v", none.Include, w.Problems)
	}

	// Without the extension, the entries start nothing and are no mistake.
	const idle = "off: it only adjusts the server of an extension, and applies to none here"
	f.write("home/.gemini/extensions/extension-enablement.json", `{"e": {"overrides": ["!/*"]}}`)
	for _, options := range []Options{{}, {SharedOnly: true}} {
		f.want(servers(f.load(options))[:3], "gemini project db: "+idle+"\ngemini project none: "+idle+"\n"+typo)
	}
}
