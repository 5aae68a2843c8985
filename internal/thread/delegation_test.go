package thread

import (
	"os"
	"path/filepath"
	"testing"

	"agy-wrap/catalog"
)

// A released binary deletes what an entry's "started" lists, and what agy-wrap-NAME.log names.
func TestADelegationListsNothingToDelete(t *testing.T) {
	const id = "0e01c32f-0819-46c9-afa4-f9d57d5d918a"
	store := Store{Catalog: catalog.Catalog{Root: t.TempDir()}, State: t.TempDir()}
	s := store.newScratch(t.TempDir(), false, false)
	s.DelegatedFrom = s.Dir
	if err := s.begin(); err != nil {
		t.Fatal(err)
	}
	if err := s.recordConversation(id); err != nil {
		t.Fatal(err)
	}
	e, ok := store.ledger().readEntry(s.name)
	if !ok || len(e.Started) > 0 || len(e.Kept) != 1 || filepath.Base(e.logPath()) == "agy-wrap-"+s.name+".log" {
		t.Errorf("the entry is %+v, with the log %s", e, e.logPath())
	}

	s.unlock() // As a kill does.
	const unnamed = "1e01c32f-0819-46c9-afa4-f9d57d5d918a"
	if err := os.WriteFile(e.logPath(), []byte("Created conversation "+unnamed+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if left := (Sweep{store}).Leftovers(); len(left) > 0 {
		t.Errorf("a sweep would delete %v", left)
	}
	if err := (Sweep{store}).Apply(t.Context(), nil); err != nil || len(store.ledger().entries()) > 0 || store.ledger().marks.callerDir(unnamed) != s.Dir {
		t.Errorf("the sweep gave %v, and left %v", err, store.ledger().entries())
	}
}
