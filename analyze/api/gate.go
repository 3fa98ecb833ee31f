package api

// LockName is the name of the lock, in the project's top folder.
const LockName = "mcpbudget.lock"

// An Outcome is the gate's answer.
type Outcome string

// The outcomes. Breach also covers a stale lock and drift. Undecided means that a total could not be known.
const (
	Pass      Outcome = "pass"
	Breach    Outcome = "fail"
	Undecided Outcome = "error"
)

// A CheckResult is the result of Check. Its JSON is the output of `check --format json`.
// Its paths are relative to Root, so that it is the same in every clone.
type CheckResult struct {
	Version  int     `json:"version"`
	Outcome  Outcome `json:"outcome"`
	Encoding string  `json:"encoding"`
	Window   int     `json:"window"`
	// Budget is the limit on each client's Loaded, in tokens.
	Budget int `json:"budget"`
	// ContextBudget is the limit on each client's Context, in tokens, and nil when there is none.
	ContextBudget *int `json:"context_budget,omitempty"`
	// Locked is true when the project has a lock, and Live when the figures were measured just now.
	Locked  bool           `json:"locked"`
	Live    bool           `json:"live"`
	Clients []*CheckClient `json:"clients"`
	// Drift holds the servers that now offer other tools than the lock has.
	Drift    []ServerChange `json:"drift"`
	Base     *Base          `json:"base,omitempty"`
	Findings []Finding      `json:"findings"`

	// Root is the project's top folder. Uncounted lists the files, in Findings, whose servers the check has left out.
	Root      string   `json:"-"`
	Uncounted []string `json:"-"`
}

// A CheckClient is one client's servers, heaviest first, and their total.
type CheckClient struct {
	Client string `json:"client"`
	Title  string `json:"-"`
	Figures
	// Complete is false when the total lacks a server whose cost is unknown.
	Complete bool           `json:"complete"`
	Servers  []*CheckServer `json:"servers"`
	// Context is what the shared files add to a prompt. It is counted only for a context budget or a base.
	Context *Context `json:"context,omitempty"`
}

// A CheckServer is one entry as one client sees it.
type CheckServer struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Status Status `json:"status"`
	Mode   Mode   `json:"mode"`
	Tokens int    `json:"tokens"`
	Figures
	// Budget is the limit on Loaded, and nil when there is none.
	Budget *int `json:"budget"`
}

// A Base is what the working tree adds to the lock and the prompts at a git ref.
type Base struct {
	Ref string `json:"ref"`
	// Note says that the ref has no lock, so that every server is new, or why its lock cannot be compared with.
	Note    string         `json:"note,omitempty"`
	Clients []BaseTotal    `json:"clients"`
	Changes []ServerChange `json:"changes"`
	// Context has the totals of the prompts that hold more than servers, and Files what differs in them.
	Context []BaseTotal  `json:"context"`
	Files   []FileChange `json:"files"`
}

// A BaseTotal is what one client loads at the ref and now.
type BaseTotal struct {
	Client string `json:"client"`
	Before int    `json:"before"`
	After  int    `json:"after"`
	// Complete is false when After lacks a server whose cost is unknown.
	Complete bool `json:"complete"`
}

// A LockResult says what Lock did. Its JSON is the output of `lock --format json`.
type LockResult struct {
	Version int `json:"version"`
	// Failed is true when the lock was left as it was, because a total would have lacked something. Findings say what.
	Failed bool `json:"failed"`
	// Written is false too when the lock was already true.
	Written bool           `json:"written"`
	Clients []*CheckClient `json:"clients"`
	// Changes are from the lock that was there before, if it could be read.
	Changes  []ServerChange `json:"changes"`
	Findings []Finding      `json:"findings"`
}
