package datadir

import (
	"cmp"
	"path/filepath"
)

// StandIns is the name of the folder that holds the empty folders in which agy starts to
// avoid a workspace's code. agy records those as its workspaces.
const StandIns = "empty-v1"

// A standIn is stored beside an empty folder.
type standIn struct {
	Version int    `json:"version"`
	Dir     string `json:"dir"`
}

// MarkStandIn records that the empty folder stands for dir.
func MarkStandIn(empty, dir string) error {
	if UsersFolder(empty) == dir {
		return nil
	}
	return WriteJSON(empty+".json", standIn{1, dir})
}

// UsersFolder returns the folder that a workspace of agy's is known to stand for, or else that workspace.
func UsersFolder(workspace string) string {
	var mark standIn
	if filepath.Base(filepath.Dir(workspace)) != StandIns || ReadJSON(workspace+".json", 64<<10, &mark) != nil {
		return workspace
	}
	return cmp.Or(mark.Dir, workspace)
}
