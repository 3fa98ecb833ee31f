package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// longestLine is the most that one message may take, in bytes.
const longestLine = 256 << 20

type entry struct {
	Command string
	Args    []string
	Env     map[string]string
}

// A session is the least that a client can be, so that it adds little to what is measured.
type session struct {
	process *exec.Cmd
	stdin   io.WriteCloser
	lines   *bufio.Scanner
	lastID  int
}

// openAll launches a config's entries together, and returns the time until each has listed its tools.
func openAll(config string) ([]*session, time.Duration, error) {
	source, err := os.ReadFile(config)
	if err != nil {
		return nil, 0, err
	}
	var file struct{ MCPServers map[string]entry }
	if err := json.Unmarshal(source, &file); err != nil || len(file.MCPServers) == 0 {
		return nil, 0, errors.Join(err, fmt.Errorf("%s holds no mcpServers", config))
	}
	var sessions []*session
	var group sync.WaitGroup
	failures := make([]error, len(file.MCPServers))
	began := time.Now()
	for name, entry := range file.MCPServers {
		s, at := &session{}, len(sessions)
		sessions = append(sessions, s)
		group.Go(func() {
			if err := s.open(entry); err != nil {
				failures[at] = fmt.Errorf("%s: %w", name, err)
			}
		})
	}
	group.Wait()
	return sessions, time.Since(began), errors.Join(failures...)
}

func (s *session) open(entry entry) error {
	s.process = exec.Command(entry.Command, entry.Args...)
	s.process.Env = os.Environ()
	for name, value := range entry.Env {
		s.process.Env = append(s.process.Env, name+"="+value)
	}
	stdin, inErr := s.process.StdinPipe()
	stdout, outErr := s.process.StdoutPipe()
	if err := errors.Join(inErr, outErr, s.process.Start()); err != nil {
		return err
	}
	s.stdin, s.lines = stdin, bufio.NewScanner(stdout)
	s.lines.Buffer(nil, longestLine)
	s.lines.Split(splitLines())
	if _, err := s.request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`); err != nil {
		return err
	}
	fmt.Fprintln(s.stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	for params := "{}"; ; {
		answer, err := s.request("tools/list", params)
		if err != nil {
			return err
		}
		if !gjson.GetBytes(answer, "result.tools.0").Exists() {
			return errors.New("it lists no tools")
		}
		if !bytes.Contains(answer, []byte(`"nextCursor":"`)) {
			return nil
		}
		cursor := gjson.GetBytes(answer, "result.nextCursor")
		if cursor.Str == "" {
			return nil
		}
		params = `{"cursor":` + cursor.Raw + "}"
	}
}

// splitLines is bufio.ScanLines without its search from the start of the line after every read.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, _ bool) (int, []byte, error) {
		end := bytes.IndexByte(data[searched:], '\n')
		if end < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end, searched = end+searched, 0
		return end + 1, data[:end], nil
	}
}

// request returns the answer's line, which is valid until the next request.
func (s *session) request(method, params string) ([]byte, error) {
	s.lastID++
	id := strconv.Itoa(s.lastID)
	if _, err := fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`+"\n", id, method, params); err != nil {
		return nil, err
	}
	for s.lines.Scan() {
		if gjson.GetBytes(s.lines.Bytes(), "id").Raw == id {
			return s.lines.Bytes(), nil
		}
	}
	return nil, errors.Join(fmt.Errorf("no answer to %s", method), s.lines.Err())
}

func failure(answer []byte) error {
	if !gjson.GetBytes(answer, "result").Exists() || gjson.GetBytes(answer, "result.isError").Bool() {
		return fmt.Errorf("the call failed: %.300s", answer)
	}
	return nil
}

// closeAll also kills what a subject leaves behind, so that it does not weigh on the next.
func closeAll(sessions []*session) {
	var group sync.WaitGroup
	for _, s := range sessions {
		if s.stdin == nil {
			continue
		}
		group.Go(func() {
			tree := processTree(s.process.Process.Pid)
			kill := func() {
				for _, member := range tree {
					if alive, _ := member.IsRunning(); alive {
						_ = member.Kill()
					}
				}
			}
			s.stdin.Close()
			timer := time.AfterFunc(time.Second, kill)
			_ = s.process.Wait()
			if timer.Stop() {
				kill()
			}
		})
	}
	group.Wait()
}
