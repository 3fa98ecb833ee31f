package workspace

import (
	"cmp"
	"path"
	"strings"
)

var geminiPaths = pathRule{anyCaseOn: []string{"windows", "darwin"}, anySlash: true}

// geminiTrust returns the user's answer for the launch folder. One that has not been asked about is neither trusted
// nor refused, and may be trusted at the next start.
func (w *Workspace) geminiTrust() (trusted, refused bool) {
	variable := func(name string) string { return w.personal(w.machine.Getenv(name)) }
	switch stated := variable("GEMINI_CLI_TRUST_WORKSPACE"); {
	case stated == "false", variable("GEMINI_RESTRICTED_MODE") == "true":
		return false, true
	case stated == "true":
		return true, false
	}
	file, problem := w.parseFile(cmp.Or(variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), under(w.geminiDir(), "trustedFolders.json")))
	if problem != nil {
		problem.Client, problem.Message = GeminiID, problem.Message+", so Gemini CLI starts no server"
		w.report(*problem)
		return false, true
	}
	system := w.machine.OS
	dir := geminiPaths.asFolder(system, w.disk.realDir(w.machine.Dir))
	// Of the keys that cover the folder, the longest decides.
	answer, longest := "", 0
	for _, member := range file.members() {
		key := path.Clean(geminiPaths.normalize(system, member.Key.Str))
		folder := key
		if member.Value.Str == "TRUST_PARENT" {
			folder = path.Dir(key)
		}
		covers := func(folder string) bool { return strings.HasPrefix(dir, geminiPaths.asFolder(system, folder)) }
		if len(key) >= longest && (covers(folder) || covers(w.disk.realDir(folder))) {
			answer, longest = member.Value.Str, len(key)
		}
	}
	return answer == "TRUST_FOLDER" || answer == "TRUST_PARENT", answer == "DO_NOT_TRUST"
}
