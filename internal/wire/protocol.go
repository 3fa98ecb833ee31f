package wire

import "strings"

// The newest revision of each era. A modern request stands alone; a legacy one follows a handshake.
const (
	ModernVersion = "2026-07-28"
	LegacyVersion = "2025-11-25"
)

// Versions lists the revisions that we speak, newest first.
func Versions() []string {
	return []string{ModernVersion, LegacyVersion, "2025-06-18", "2025-03-26", "2024-11-05"}
}

// The keys of _meta that the modern era reserves.
const (
	metaPrefix         = "io.modelcontextprotocol/"
	MetaVersion        = metaPrefix + "protocolVersion"
	MetaCapabilities   = metaPrefix + "clientCapabilities"
	MetaClientInfo     = metaPrefix + "clientInfo"
	MetaLogLevel       = metaPrefix + "logLevel"
	MetaServerInfo     = metaPrefix + "serverInfo"
	MetaSubscriptionID = metaPrefix + "subscriptionId"
)

// SetMeta is Set on the _meta of params or a result. A _meta that is left empty is removed.
func SetMeta(object string, pairs ...string) string {
	meta := Set(Get(object, "_meta"), pairs...)
	if meta == "{}" {
		meta = ""
	}
	return Set(object, "_meta", meta)
}

// WithoutModernMeta removes from params what makes a request modern.
func WithoutModernMeta(params string) string {
	if !strings.Contains(params, "modelcontextprotocol") {
		return params
	}
	return SetMeta(params, MetaVersion, "", MetaCapabilities, "", MetaClientInfo, "", MetaLogLevel, "")
}
