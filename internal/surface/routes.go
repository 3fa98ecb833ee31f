package surface

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
)

// ErrUnknown is the error for a name that no tool on the surface has.
var ErrUnknown = errors.New("unknown tool")

// Tools returns the definitions for tools/list: the meta-tools, then the listed tools under their Route names.
func (s *Surface) Tools() []catalog.Tool {
	tools := slices.Grow(slices.Clone(s.Meta), len(s.Listed))
	for _, route := range s.Listed {
		tools = append(tools, route.Definition())
	}
	return tools
}

// IsMeta reports whether a tools/call of name is for a meta-tool.
func (s *Surface) IsMeta(name string) bool {
	return slices.ContainsFunc(s.Meta, func(tool catalog.Tool) bool { return tool.Name == name })
}

// Direct finds the listed tool that a tools/call names.
func (s *Surface) Direct(name string) (Route, bool) {
	if at, listed := s.listed[name]; listed {
		return s.Listed[at], true
	}
	return Route{}, false
}

// Through finds the hidden tool that use_tool, or with readOnly read_tool, may reach by name.
// The error tells the model what to do; it is ErrUnknown when no tool has that name.
func (s *Surface) Through(name string, readOnly bool) (Route, error) {
	if at, hidden := s.hidden[name]; hidden {
		if readOnly && !s.Hidden[at].Tool.ReadOnly {
			return Route{}, fmt.Errorf("%s is not marked read-only: call it with %s", name, launch.UseTool)
		}
		return s.Hidden[at], nil
	}
	if at, refused := s.refused[name]; refused {
		return Route{}, fmt.Errorf("%s is not available through the hub, because of the %s", name, s.Refused[at].Why)
	}
	if route, listed := s.Direct(name); listed && route.denied {
		return Route{}, fmt.Errorf("%s is not available here, because of the %s", name, route.Why)
	} else if listed || (name == s.Reader && name != "") {
		return Route{}, fmt.Errorf("%s is listed as a tool of its own: call it directly", name)
	}
	var meant []string
	for _, route := range slices.Concat(s.Hidden, s.Refused) {
		if route.Tool.Name == name {
			meant = append(meant, route.Name)
		}
	}
	for _, route := range s.Listed {
		if route.Tool.Name == name && !route.denied {
			meant = append(meant, route.Name+" (call it directly)")
		}
	}
	switch len(meant) {
	case 0:
		return Route{}, ErrUnknown
	case 1:
		return Route{}, fmt.Errorf("%s has another name here: use %s", name, meant[0])
	}
	return Route{}, fmt.Errorf("%s is ambiguous: use %s", name, strings.Join(meant, " or "))
}
