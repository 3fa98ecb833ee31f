package workspace

// geminiUnread notices the flags that give Gemini CLI rules. It takes each in two spellings.
func geminiUnread(w *Workspace) []ruleFinder {
	// Other programs have flags of these names too.
	if w.machine.Getenv("GEMINI_CLI") == "" {
		return nil
	}
	var finders []ruleFinder
	for _, flag := range []struct {
		spellings []string
		restricts bool
	}{
		{[]string{"--policy"}, true},
		{[]string{"--admin-policy", "--adminPolicy"}, true},
		{[]string{"--allowed-tools", "--allowedTools"}, false},
	} {
		if len(w.clientFlags(flag.spellings...)) > 0 {
			finders = append(finders, unreadSource(flag.spellings[0], func(string) bool { return flag.restricts }))
		}
	}
	return finders
}
