package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// recorder is the folder where the fake agy notes what it received. Empty records nothing.
type recorder string

type callRecord struct {
	PID  int      `json:"pid"`
	Args []string `json:"args"`
	Cwd  string   `json:"cwd"`
	Env  []string `json:"env"`
}

type turnRecord struct {
	Conversation string `json:"conversation"`
	Prompt       string `json:"prompt"`
	Model        string `json:"model"`
	Effort       string `json:"effort"`
	Selected     string `json:"selected"`
}

func (r recorder) process(args []string, cwd string, probe bool) {
	if r == "" {
		return
	}
	r.report(os.MkdirAll(string(r), 0o755))
	r.add("calls.jsonl", string(jsonLine(callRecord{os.Getpid(), args, cwd, os.Environ()})))
	if probe {
		r.add("probes", strings.Join(args, " ")+"\n")
		return
	}
	r.set("args", lines(args))
	r.set("env", lines(os.Environ()))
	r.set("tools", "")
	r.set("injected", "")
}

func (r recorder) turn(t turnRecord) {
	r.add("turns.jsonl", string(jsonLine(t)))
	r.set("prompt", t.Prompt)
}

// set replaces a file by rename, so that a test which polls it never sees half.
func (r recorder) set(name, text string) {
	if r == "" {
		return
	}
	temp := filepath.Join(string(r), fmt.Sprintf(".%s.%d", name, os.Getpid()))
	r.report(os.WriteFile(temp, []byte(text), 0o644))
	if os.Rename(temp, filepath.Join(string(r), name)) != nil {
		r.report(os.Remove(temp)) // on Windows, an overlapping run has the file open
	}
}

func (r recorder) add(name, text string) {
	if r != "" {
		r.report(appendFile(filepath.Join(string(r), name), text))
	}
}

// amongFirst reports whether this process is one of the first n to ask.
func (r recorder) amongFirst(n int) (bool, error) {
	if r == "" {
		return false, errors.New("AGYSIM_START_FAILURES counts in the record folder; set AGYSIM_RECORD")
	}
	for i := range n {
		err := os.Mkdir(filepath.Join(string(r), fmt.Sprintf("start-failure-%d", i+1)), 0o755)
		if !errors.Is(err, fs.ErrExist) {
			return err == nil, err
		}
	}
	return false, nil
}

func (recorder) report(err error) {
	if err != nil {
		stderrf("agysim: recording: %v", err)
	}
}

func appendFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}
