package workspace

import (
	"slices"
	"strings"
)

// codexUnread notices the layers of settings that we do not read: profiles, an administrator's, and -c.
func codexUnread(w *Workspace) []ruleFinder {
	var finders []ruleFinder
	// Settings can restrict a server only by naming it, or through a hook.
	mentions := func(settings string) func(string) bool {
		return func(server string) bool { return containsAny(settings, server, "hooks") }
	}
	noticeFile := func(what, path string) {
		switch file, err := w.ReadFile(path); {
		case file != nil && IsTOML(path):
			finders = append(finders, unreadSource(what, mentions(string(file.Source))).at(path, 0))
		case file != nil || err != nil:
			finders = append(finders, unreadSource(what, func(string) bool { return true }).at(path, 0))
		}
	}
	for _, entry := range w.ReadDir(w.codexDir()) {
		if strings.HasSuffix(entry.Name, ".config.toml") {
			noticeFile("in a profile of Codex", under(w.codexDir(), entry.Name))
		}
	}
	// Codex writes to its folder all the time, and chooses its profile only when it starts.
	w.disk.unwatch(w.codexDir())

	const managed = "in an administrator's settings for Codex"
	system := w.codexSystemDir()
	noticeFile(managed, under(system, "managed_config.toml"))
	noticeFile(managed, under(w.codexDir(), "managed_config.toml"))
	if file, _ := w.ReadFile(under(system, "requirements.toml")); file != nil && strings.Contains(string(file.Source), "hooks") {
		noticeFile(managed, file.Path)
	}
	if w.machine.OS == "darwin" {
		noticeFile(managed, under(w.inSystem("", "/Library/Managed Preferences", ""), "com.openai.codex.plist"))
	}

	for range w.clientFlags("--profile") {
		finders = append(finders, unreadSource("--profile", mentions("")))
	}
	for _, setting := range w.clientFlags("-c", "--config") {
		key, _, isSetting := strings.Cut(setting, "=")
		if table, _, _ := strings.Cut(strings.TrimSpace(key), "."); isSetting && slices.Contains([]string{codexKey, "hooks", "profile"}, table) {
			// The value stays out of the text, since it may be a credential.
			finders = append(finders, unreadSource("-c "+table, mentions(setting)))
		}
	}
	return finders
}
