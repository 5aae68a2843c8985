package setup

import "agy-wrap/mcpbridge"

// A RelayChange is what setup does to the relay's entry in agy's MCP config. Its
// JSON is public.
type RelayChange struct {
	File string `json:"file"`
	// Action is add, update, remove or none.
	Action string `json:"action"`
	// Command is the program that the entry names, or named until its removal.
	Command string `json:"command"`
	// Swept is whether a killed run's servers were in the file.
	Swept bool `json:"swept"`
	// Disabled is whether the user has switched the entry off.
	Disabled bool `json:"-"`
}

// PlanRelay returns the change that points the entry in the file at path at the
// binary self, or that removes it. It only reads.
func PlanRelay(path, self string, remove bool) (RelayChange, error) {
	file := mcpbridge.File{Path: path}
	entry, err := file.Entry()
	if err != nil {
		return RelayChange{}, err
	}
	c := RelayChange{File: path, Action: "none", Command: self, Swept: file.Abandoned(), Disabled: entry.Disabled}
	switch {
	case remove:
		c.Command = entry.Command
		if entry.Installed {
			c.Action = "remove"
		}
	case !entry.Installed:
		c.Action = "add"
	case entry.Command != self:
		c.Action = "update"
	}
	return c, nil
}

// Apply takes out what a killed run left in the file, then makes the change.
func (c RelayChange) Apply() error {
	file := mcpbridge.File{Path: c.File}
	err := file.Sweep()
	if err != nil || c.Action == "none" {
		return err
	}
	if c.Action == "remove" {
		_, err = file.Uninstall()
	} else {
		_, err = file.Install(c.Command)
	}
	return err
}
