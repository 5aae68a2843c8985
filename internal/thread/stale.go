package thread

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// references are what the names and links of some state folders say of a data folder.
type references struct {
	// needed maps the conversations that they need to "named" or "linked".
	needed map[string]string
	// staleNames and staleLinks are those of the first folder that lead nowhere.
	staleNames, staleLinks []string
	anyName                bool
}

// readRefs passes over a name or link that leads only to others, which stay in any case.
// To judge one means opening its database.
func (p Pruner) readRefs(states []string, others map[string]bool) (references, error) {
	found := references{needed: map[string]string{}, staleNames: []string{}, staleLinks: []string{}}
	backedUp := backedUpIn(states)
	for i, state := range states {
		names := session.Store{Dir: state}
		refs, err := allRefs(names)
		if err != nil {
			return found, err
		}
		for _, ref := range refs {
			found.anyName = found.anyName || ref.Name != ""
			if i == 0 && p.Only.hasName(ref.Name) {
				continue
			}
			target, err := names.Resolve(ref)
			if err != nil {
				return found, err
			}
			if others[target.ID] && (target.Previous == "" || others[target.Previous]) {
				continue
			}
			needs, err := p.needs(names, ref, target, backedUp)
			if err != nil {
				return found, err
			}
			why, stale := "linked", &found.staleLinks
			if ref.Name != "" {
				why, stale = "named", &found.staleNames
			}
			if needs == nil && i == 0 {
				*stale = append(*stale, cmp.Or(ref.Name, ref.ID))
			}
			for _, id := range needs {
				found.needed[id] = cmp.Or(found.needed[id], why)
			}
		}
	}
	return found, nil
}

// backedUpIn returns the ids of the conversations that have a backup. A backup's folder is
// named for its conversation, so one that cannot be read counts too.
func backedUpIn(states []string) map[string]bool {
	ids := map[string]bool{}
	for _, state := range states {
		folders, _ := os.ReadDir(backupDir(state))
		for _, f := range folders {
			ids[f.Name()[:max(strings.LastIndex(f.Name(), "_"), 0)]] = true
		}
	}
	delete(ids, "")
	return ids
}

// allRefs returns the names, and then the links.
func allRefs(store session.Store) (refs []session.Ref, err error) {
	names, err := store.Names()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		refs = append(refs, session.Ref{Name: name})
	}
	links, err := os.ReadDir(filepath.Join(store.Dir, "links"))
	if errors.Is(err, fs.ErrNotExist) {
		return refs, nil
	}
	for _, link := range links {
		id, isRecord := strings.CutSuffix(link.Name(), ".json")
		if isRecord && catalog.ValidID(id) {
			refs = append(refs, session.Ref{ID: id})
		}
	}
	return refs, err
}

// needs returns the conversations that a name or link needs, or nil if it is stale: its
// conversation is gone, with no backup and no predecessor to recap.
func (p Pruner) needs(names session.Store, ref session.Ref, target session.Target, backedUp map[string]bool) ([]string, error) {
	root := p.Store.root()
	if hasPrompt(root, target.ID) {
		return []string{target.ID}, nil
	}
	traits, err := names.Traits(ref)
	if err != nil {
		return nil, err
	}
	needs := []string{target.ID, target.Previous}
	isThere := func(id string) bool { return p.Store.has(id) || backedUp[id] }
	files, _ := ondisk.ReadInventory(root, target.ID)
	if len(files) > 0 || slices.ContainsFunc(needs, isThere) || !safefile.Same(cmp.Or(traits.Root, p.UsualRoot), root) {
		return needs, nil
	}
	return nil, nil
}

func hasPrompt(root, id string) bool {
	db := &stored{root: root, id: id, notes: new(note.List)}
	defer db.close()
	return db.hasMessage()
}

func (p Pruner) dropIfStale(ref session.Ref, backedUp map[string]bool) error {
	names := p.Store.names()
	return whileHolding([]string{names.Dir}, []session.Ref{ref}, func() error {
		target, err := names.Resolve(ref)
		if err != nil {
			return err
		}
		needs, err := p.needs(names, ref, target, backedUp)
		switch {
		case err != nil:
			return err
		case needs != nil:
			return errUsedSince
		case ref.Name == "":
			return names.Unlink(ref.ID)
		}
		_, err = names.Forget(ref.Name)
		return err
	})
}
