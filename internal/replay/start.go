package replay

// A Start is what the fast start leaves to the proxy.
type Start struct {
	// Launch is nil where there is no fast start, and nothing is to be recorded.
	Launch *Launch
	// Answered holds the lines that have been dealt with, in order.
	Answered []Answered
	// Unread is the input that followed them, and Unsent the end of an answer that the client has been slow to take.
	Unread, Unsent string
}

// Answered is one use of an exchange.
type Answered struct {
	*Exchange
	ID string
}

var start Start

// Take returns what the fast start of this process has left, once.
func Take() (left Start) {
	left, start = start, Start{}
	return left
}
