package release

import (
	"path/filepath"
	"testing"
)

// The conversations in stored/2b00d79/names.
const (
	oldGardenID = "2b59cd93-4c49-4c6f-8195-31a753d10c41"
	gardenID    = "b7f11c6a-f0ff-4075-b624-e00327dea340"
	oldShedID   = "7441ed28-2e7f-4c23-968a-8ef931d491b6"
	shedID      = "a803fa80-1574-4d22-bcee-77a6b1e1939c"
)

func TestStoredNameKeepsItsModel(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/names")
	u.run("--session", "garden", "-p", "Go on.")
	u.wantConversation(gardenID)
	wantContains(t, "agy's turn", u.recorded("turns.jsonl"), `"selected":"gemini-3.1-pro-high"`)
}

func TestStoredNamesAreListedWhole(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/names")
	type name struct{ Name, ID, Model, Effort, Dir, Root string }
	var listed []name
	u.runJSON(&listed, "sessions", "names", "--json")
	wantEqual(t, "names", listed, []name{
		{"garden", gardenID, "gemini-3.1-pro", "high", u.work, u.data},
		{"shed", shedID, "", "", u.work, filepath.Join(u.home, "gemini", "antigravity-cli")},
	})
}

// Without their data folder, the name and the link would seem to lead nowhere.
func TestStoredRootKeepsANameAndALinkFromPrune(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/names")
	u.run("sessions", "prune", "--before", "0s", "--yes")
	for _, flag := range []string{"--session=shed", "--conversation=" + oldShedID} {
		u.run("--gemini_dir", filepath.Join(u.home, "gemini"), flag, "-p", "Go on.")
		u.wantConversation(shedID)
	}
}
