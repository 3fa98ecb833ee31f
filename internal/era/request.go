// Package era translates between the two eras of the protocol. It is pure.
//
// In the legacy era, up to revision 2025-11-25, a session begins with initialize and a server may make requests.
// In the modern era, wire.ModernVersion, each request describes its client, and a server asks for input in a result.
package era

import (
	"slices"
	"strconv"

	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// A Request is one of a client's, in either era.
type Request struct {
	Method, Params string
	Modern         bool
	// Meta is its _meta, and State its requestState.
	Meta, State string
	// Retry is true when it answers an input_required result, and Task when it asks to become a task.
	Retry, Task bool
	// Client is the party that an initialize or a modern request describes.
	Client upstream.Client
}

// Read finds the era of a request, given whether the client is known to be modern.
// refusal, if not "", is the error that the request is to be answered with.
func Read(message wire.Message, modernClient bool) (r Request, refusal string) {
	r = Request{Method: message.Method, Params: message.Params}
	if r.Params == "null" {
		r.Params = ""
	}
	if r.Params != "" && !wire.IsObject(r.Params) {
		return r, failure(wire.CodeInvalidParams, "params must be an object")
	}
	for key, value := range wire.Members(r.Params) {
		switch key {
		case "_meta":
			r.Meta = value
		case "requestState":
			r.Retry, r.State = true, value
		case "inputResponses":
			r.Retry = true
		case "task":
			r.Task = true
		}
	}
	refusal = r.identify(modernClient)
	return r, refusal
}

func (r *Request) identify(modernClient bool) (refusal string) {
	var version string
	client := upstream.Client{Modern: true}
	for key, value := range wire.Members(r.Meta) {
		switch key {
		case wire.MetaVersion:
			version = wire.Unquote(value)
		case wire.MetaCapabilities:
			client.Capabilities = value
		case wire.MetaClientInfo:
			client.Info = value
		}
	}
	switch {
	case r.Method == "initialize" && version != wire.ModernVersion:
		r.Client = legacyClient(r.Params)
	case version == "" && r.Method != "server/discover" && (!modernClient || r.Method == "ping"):
	case version != "" && !slices.Contains(wire.Versions(), version):
		data := wire.Object("supported", SupportedVersions(), "requested", wire.Quote(version))
		return wire.Object("code", strconv.Itoa(wire.CodeUnsupportedVersion), "message", `"Unsupported protocol version"`, "data", data)
	case version != "" && version != wire.ModernVersion && r.Method != "server/discover":
	case version == "" || !wire.IsObject(client.Capabilities):
		return failure(wire.CodeInvalidParams, "_meta needs "+wire.MetaVersion+" and "+wire.MetaCapabilities+", or send initialize first")
	default:
		r.Modern, r.Client = true, client
	}
	legacyOnly := []string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}
	if (r.Modern && slices.Contains(legacyOnly, r.Method)) || (!r.Modern && r.Method == "subscriptions/listen") {
		return failure(wire.CodeNoMethod, "Method not found: "+r.Method+" belongs to another revision of the protocol")
	}
	return ""
}

// legacyClient reads the params of initialize, and agrees on a version.
func legacyClient(params string) upstream.Client {
	client := upstream.Client{Version: wire.Unquote(wire.Get(params, "protocolVersion"))}
	if client.Version == wire.ModernVersion || !slices.Contains(wire.Versions(), client.Version) {
		client.Version = wire.LegacyVersion
	}
	if info := wire.Get(params, "clientInfo"); wire.IsObject(info) {
		client.Info = info
	}
	if capabilities := wire.Get(params, "capabilities"); wire.IsObject(capabilities) {
		client.Capabilities = capabilities
	}
	return client
}

func failure(code int, text string) string { return wire.Failure("", code, text).Error }

// SupportedVersions returns the revisions that we speak, as a JSON array.
func SupportedVersions() string {
	versions := wire.Versions()
	for at, version := range versions {
		versions[at] = wire.Quote(version)
	}
	return wire.Array(versions)
}

// LogLevel returns the JSON of the level from which a modern request wants log messages, or "".
func (r *Request) LogLevel() string {
	if !r.Modern {
		return ""
	}
	return wire.Get(r.Meta, wire.MetaLogLevel)
}

// NoResourceCode returns the error code for a resource that does not exist.
func (r *Request) NoResourceCode() int {
	if r.Modern {
		return wire.CodeInvalidParams
	}
	return wire.CodeNoResource
}
