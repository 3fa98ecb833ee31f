// Package launch says how to reach a server, and reads and writes the command line of our proxy.
package launch

import (
	"strconv"
	"strings"
	"time"
)

// A Spec says how to reach one server, with every variable expanded. It has a Command or a URL.
// It holds credentials: mask any text made from it with secret.Of.
type Spec struct {
	Command string
	Args    []string
	// Env is the whole environment of the process, as NAME=VALUE. Its PATH is the one that finds Command.
	Env []string
	// Vars are the variables that the entry itself sets. Unlike the rest of Env, they identify the server.
	Vars map[string]string
	// Dir is the working folder.
	Dir string
	// OwnsDir is true when the entry's author also decides what Dir holds: it is the entry's project, or a folder that it names.
	OwnsDir bool
	// Project is the folder of the project that defines the server, or "" if it serves every project.
	Project string
	// Capabilities is the JSON object that the client declares, or "". Some servers list their tools by it.
	Capabilities string
	// StopGrace is how long the client waits for a server at each step of a stop, if that is longer than usual.
	StopGrace time.Duration
	// ClientTimeout is how long the client would wait for the start. It is set only for a running proxy, and may be zero.
	ClientTimeout time.Duration

	URL       string
	Transport Transport
	Headers   map[string]string
	// HeadersHelper is a shell command that prints more headers as a JSON object. It runs with Env in Dir.
	HeadersHelper string
	OAuth         OAuth
	// ReadsAllProxy is true when the client takes ALL_PROXY for a scheme that has no HTTP proxy of its own.
	ReadsAllProxy bool
}

// Remote reports whether the server is reached over HTTP.
func (s Spec) Remote() bool { return s.URL != "" }

// StartupTimeout returns ours, or the client's own limit if that is longer. A client that takes its limit
// from MCP_TIMEOUT lets its servers inherit the variable, which counts milliseconds.
func (s Spec) StartupTimeout(ours time.Duration) time.Duration {
	text := strings.TrimSpace(s.Getenv("MCP_TIMEOUT"))
	digits := text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
	milliseconds, _ := strconv.ParseInt(digits, 10, 32) // A larger number gives the largest.
	return max(ours, s.ClientTimeout, time.Duration(milliseconds)*time.Millisecond)
}

// SetHeader adds a header, or replaces the one of that name.
func (s *Spec) SetHeader(name, value string) {
	if s.Headers == nil {
		s.Headers = map[string]string{}
	}
	s.Headers[name] = value
}

// A Transport is a way to speak to a remote server. The zero value tries Streamable HTTP and then SSE.
type Transport string

// The transports.
const (
	HTTP Transport = "http"
	SSE  Transport = "sse"
)

// OAuth holds what an entry says about signing in. The zero value registers a client dynamically.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
	CallbackPort int
	// MetadataURL, if set, is where the issuer describes itself, whichever issuer the server names.
	MetadataURL string
}
