package clients

import "mcpbudget/internal/policy"

// geminiUnread notices the flags that give Gemini CLI rules. It takes each in two spellings.
func geminiUnread(e *Env) []policy.Finder {
	// Other programs have flags of these names too.
	if e.Machine.Getenv("GEMINI_CLI") == "" {
		return nil
	}
	var finders []policy.Finder
	for _, flag := range []struct {
		spellings []string
		restricts bool
	}{
		{[]string{"--policy"}, true},
		{[]string{"--admin-policy", "--adminPolicy"}, true},
		{[]string{"--allowed-tools", "--allowedTools"}, false},
	} {
		if len(clientFlags(e, flag.spellings...)) > 0 {
			finders = append(finders, unreadSource(flag.spellings[0], func(string) bool { return flag.restricts }))
		}
	}
	return finders
}
