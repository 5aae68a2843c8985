package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (s *sim) runSubcommand(ctx context.Context) error {
	name, args := s.flags.command[0], s.flags.command[1:]
	action := ""
	if len(args) > 0 {
		action = args[0]
	}
	isPlugin := name == "plugin" || name == "plugins"
	switch {
	case name == "models":
		if isFlag(action) {
			flag, _, _ := splitFlag(action)
			return exitf(1, "Error: flags provided but not defined: -%s", flag)
		}
		return s.listModels(ctx)
	case name == "agent" || name == "agents":
		for _, a := range s.agents() {
			stdoutf("%s\t%s\n", a.Name, a.Description)
		}
	case name == "mcp" && action == "list":
		stdoutf("NAME\tTYPE\tSTATUS\tCOMMAND/URL\n")
		for _, c := range s.readServers(s.configDir()) {
			kind, status := "stdio", "enabled"
			if c.Command == "" {
				kind = "http"
			}
			if c.Disabled {
				status = "disabled"
			}
			stdoutf("%s\t%s\t%s\t%s\n", c.Name, kind, status, cmp.Or(c.Command, c.ServerURL, c.URL))
		}
	case isPlugin && action == "list":
		for _, p := range s.plugins() {
			stdoutf("%s\t%s\n", p.name, p.dir)
		}
	case isPlugin && action == "validate":
		dir := cmp.Or(append(slices.DeleteFunc(args[1:], isFlag), ".")...)
		if err := validatePlugin(dir); err != nil {
			return exitf(1, "Error: invalid plugin: %v", err)
		}
		stdoutf("[ok] %s\n", dir)
	case name == "acp":
		_, err := readStdin(ctx)
		return err
	default:
		stdoutf("agysim: %q does nothing here\n", strings.Join(s.flags.command, " "))
	}
	return nil
}

// validatePlugin is stricter than a run, which passes over a bad file in silence.
func validatePlugin(dir string) error {
	if _, ok := readPlugin(dir); !ok {
		return fmt.Errorf("%s is missing or not a manifest", filepath.Join(dir, "plugin.json"))
	}
	if data, err := os.ReadFile(filepath.Join(dir, "hooks.json")); err == nil {
		if err := decodeStrictly(data, &map[string]hookSet{}); err != nil {
			return fmt.Errorf("hooks.json: %w", err)
		}
	}
	if data, err := os.ReadFile(filepath.Join(dir, "mcp_config.json")); err == nil && !isObject(data) {
		return errors.New("mcp_config.json is not a JSON object")
	}
	return nil
}

// decodeStrictly refuses unknown fields, and anything after the value.
func decodeStrictly(data []byte, into any) error {
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
