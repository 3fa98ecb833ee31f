package main

import (
	"context"
	"errors"
	"log"
	"os"
	"strings"
	"time"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Scenarios write their small servers for sh, which Windows lacks. So there the test binary plays it, and sleep.
func init() {
	programs["sh"] = shMain
	programs["sleep"] = sleepMain
}

// shMain is `sh -c SCRIPT` and `sh FILE ARG...`.
func shMain() {
	script, args := os.Args[1], os.Args[2:]
	if script == "-c" {
		script, args = args[0], nil
	} else {
		source, err := os.ReadFile(script)
		if err != nil {
			log.Fatal(err)
		}
		script = string(source)
	}
	parsed, parseErr := syntax.NewParser().Parse(strings.NewReader(script), "sh")
	shell, shellErr := interp.New(interp.StdIO(os.Stdin, os.Stdout, os.Stderr), interp.Params(append([]string{"--"}, args...)...))
	if err := errors.Join(parseErr, shellErr); err != nil {
		log.Fatal(err)
	}
	err := shell.Run(context.Background(), parsed)
	if status, exited := errors.AsType[interp.ExitStatus](err); exited {
		os.Exit(int(status))
	} else if err != nil {
		log.Fatal(err)
	}
}

// sleepMain is `sleep SECONDS`.
func sleepMain() {
	pause, err := time.ParseDuration(os.Args[1] + "s")
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(pause)
}
