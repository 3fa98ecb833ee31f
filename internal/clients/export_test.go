package clients

// These let the tests reach single steps.
var (
	GeminiTrust = geminiTrust
	GeminiName  = geminiName
	ClaudeShow  = claudeShow
)
