package testserver

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// serveLedger is a legacy server for tests of what a stop may lose. All its tools but "write" and "erase" are marked read-only.
//
//	shaped, loose   answer with structuredContent that holds the argument "rows", under an outputSchema and without one
//	talk, mutter    go on sending notifications, or lines on stderr, until the file "until" exists
//
// It takes these options:
//
//	id=FORMAT       spells the ids of its answers
//	delay=DURATION  is the time that it takes to start
//	saves           takes 400 ms to save at the end of input or at a signal, and records which it was
//	stubborn        outlives the end of input and signals
func serveLedger(o options) {
	ended := make(chan os.Signal, 1)
	if o.has("saves") || o.has("stubborn") {
		signal.Notify(ended, os.Interrupt, syscall.SIGTERM)
	}
	delay, _ := time.ParseDuration(o["delay"])
	time.Sleep(delay)
	go func() {
		for in := bufio.NewScanner(os.Stdin); in.Scan(); {
			answerForLedger(o, gjson.Parse(in.Text()))
		}
		ended <- nil
	}()
	switch cause := <-ended; {
	case o.has("stubborn"):
		time.Sleep(time.Minute)
	case o.has("saves"):
		time.Sleep(400 * time.Millisecond)
		o.record("saved", fmt.Sprint(cause))
	}
}

func answerForLedger(o options, message gjson.Result) {
	id, name := message.Get("id").Raw, message.Get("params.name").Str
	if o.has("id") {
		id = fmt.Sprintf(o["id"], id)
	}
	switch message.Get("method").Str {
	case "initialize":
		answer(id, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"ledger","version":"1"}}`)
	case "tools/list":
		const reads = `,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`
		answer(id, `{"tools":[{"name":"write","inputSchema":{"type":"object"}},`+
			`{"name":"erase","inputSchema":{"type":"object"},"annotations":{"destructiveHint":true}},`+strings.Join([]string{
			`{"name":"read"`, `{"name":"talk"`, `{"name":"mutter"`, `{"name":"loose"`,
			`{"name":"shaped","outputSchema":{"type":"object","properties":{"rows":{}},"additionalProperties":false}`,
		}, reads+",")+reads+`]}`)
	case "tools/call":
		o.record("tools/call", name)
		switch name {
		case "shaped", "loose":
			answer(id, `{"content":[],"structuredContent":{"rows":`+cmp.Or(message.Get("params.arguments.rows").Raw, "3")+`}}`)
			return
		case "talk":
			go repeatUntil(o["until"], func() { notify("message", `{"level":"info","data":"working"}`) })
		case "mutter":
			go repeatUntil(o["until"], func() { fmt.Fprintln(os.Stderr, "working") })
		}
		say(id, name)
	}
}

func repeatUntil(file string, step func()) {
	for _, err := os.Stat(file); err != nil; _, err = os.Stat(file) {
		step()
		time.Sleep(10 * time.Millisecond)
	}
}
