package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
)

// relay passes bytes between its own streams and a server's, without looking at them.
func relay(command []string) error {
	server := exec.Command(command[0], command[1:]...)
	server.Stderr = os.Stderr
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(in, os.Stdin)
		in.Close()
	}()
	_, err := io.Copy(os.Stdout, out)
	return errors.Join(err, server.Wait())
}
