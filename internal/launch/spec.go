// Package launch says how to reach a server, and reads and writes the command line of our proxy.
package launch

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
	// Project is the folder of the project that defines the server, or "" if it serves every project.
	Project string
	// Capabilities is the JSON object that the client declares, or "". Some servers list their tools by it.
	Capabilities string

	URL       string
	Transport Transport
	Headers   map[string]string
	// HeadersHelper is a shell command that prints more headers as a JSON object. It runs with Env in Dir.
	HeadersHelper string
	OAuth         OAuth
}

// Remote reports whether the server is reached over HTTP.
func (s Spec) Remote() bool { return s.URL != "" }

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
