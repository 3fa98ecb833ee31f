// Package wire reads and writes JSON-RPC messages without decoding what they carry.
package wire

// A Message is a request, a notification or a response. Every field but Method is JSON on one line, or "" when absent.
type Message struct {
	ID            string
	Method        string
	Params        string
	Result, Error string
}
