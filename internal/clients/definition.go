package clients

import (
	"encoding/json"
	"slices"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

// Definition returns all that the entry says about the launch and the tools, unexpanded and without our proxy.
// It is the same on every machine, for any formatting, and before and after a migration. It may hold secrets.
func (s *Server) Definition() string {
	include, exclude := s.Include, s.Exclude
	if s.Proxy != nil {
		include, exclude = slices.Concat(include, s.Proxy.Include), slices.Concat(exclude, s.Proxy.Exclude)
	}
	others := map[string]json.RawMessage{}
	for _, key := range s.Format.launchKeys {
		if value := s.field(key); value.Exists() {
			others[key] = jsondoc.Canonical(value)
		}
	}
	if s.forwardsOnlyNetwork() {
		delete(others, ForwardKey)
	}
	if s.Proxy != nil && s.Proxy.BearerEnv != "" {
		delete(others, ForwardKey)
		others[BearerKey] = json.RawMessage(jsondoc.String(s.Proxy.BearerEnv))
	}
	env := s.Own.Env
	if s.Own.URL != "" {
		env = nil
	}
	text, _ := json.Marshal(struct { // Strings, lists and maps of them always encode.
		Command    string                     `json:"command,omitempty"`
		Args       []string                   `json:"args,omitempty"`
		Env        map[string]string          `json:"env,omitempty"`
		EnvFile    string                     `json:"envFile,omitempty"`
		Cwd        string                     `json:"cwd,omitempty"`
		URL        string                     `json:"url,omitempty"`
		Transport  launch.Transport           `json:"transport,omitempty"`
		Headers    map[string]string          `json:"headers,omitempty"`
		NoTools    bool                       `json:"noTools,omitempty"`
		Include    []string                   `json:"include,omitempty"`
		Exclude    []string                   `json:"exclude,omitempty"`
		AlwaysLoad *bool                      `json:"alwaysLoad,omitempty"`
		Others     map[string]json.RawMessage `json:"others,omitempty"`
	}{
		s.Own.Command, s.Own.Args, env, s.Own.EnvFile, s.Own.Cwd, s.Own.URL, s.Launch.Transport, s.Own.Headers,
		s.Include != nil && len(s.Include) == 0, sortedSet(include), sortedSet(exclude), s.Own.AlwaysLoad, others,
	})
	return string(text)
}
