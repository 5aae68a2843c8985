// Package datadir knows where agy keeps conversations in its data folder, and makes the
// few edits that the wrapper needs there. The package catalog reads them. It also reads and
// writes the small JSON files in that folder and in the wrapper's own.
//
// A root is that folder. For the root "" a path is relative to it.
package datadir

import (
	"path/filepath"
	"strings"
)

// Conversations returns the folder of databases.
func Conversations(root string) string { return filepath.Join(root, "conversations") }

// Database returns a conversation's SQLite file.
func Database(root, id string) string { return filepath.Join(Conversations(root), id+".db") }

// Encrypted returns the file that agy kept in place of a database before 1.0.4.
func Encrypted(root, id string) string { return filepath.Join(Conversations(root), id+".pb") }

// IDOf returns the conversation that a file in [Conversations] stores, if it stores one.
func IDOf(name string) (id string, ok bool) {
	ext := filepath.Ext(name)
	return strings.TrimSuffix(name, ext), ext == ".db" || ext == ".pb"
}

// Brain returns the folder of a conversation's artifacts and generated files. For the
// id "" it is the folder that holds all of those.
func Brain(root, id string) string { return filepath.Join(root, "brain", id) }

// RootAbove returns the root of a path in the [Brain] of id, or "".
func RootAbove(path, id string) string {
	for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if filepath.Base(path) == id {
			return filepath.Dir(filepath.Dir(path))
		}
	}
	return ""
}

// Generated returns a folder that agy fills for a conversation: "logs", "tasks" or "subagents".
func Generated(root, id, name string) string {
	return filepath.Join(Brain(root, id), ".system_generated", name)
}

// Logs returns the folder of a conversation's transcripts.
func Logs(root, id string) string { return Generated(root, id, "logs") }

// Annotation returns the file with the title that the user gave a conversation.
func Annotation(root, id string) string { return filepath.Join(root, "annotations", id+".pbtxt") }

// Presence returns the file that agy locks while it is attached to a conversation, and
// leaves behind afterwards.
func Presence(root, id string) string { return filepath.Join(root, "presence", id+".lock") }

// Summaries returns agy's cache of what its list of conversations shows.
func Summaries(root string) string { return filepath.Join(root, "conversation_summaries.db") }

// History returns the log of the prompts that were typed.
func History(root string) string { return filepath.Join(root, "history.jsonl") }

// SideFiles returns the files and folders of a conversation that do not hold its steps.
func SideFiles(root, id string) []string {
	return []string{Brain(root, id), Annotation(root, id), filepath.Join(Conversations(root), id+".meta")}
}

// Files returns all the files and folders that a conversation may have, the database last.
func Files(root, id string) []string {
	db := Database(root, id)
	return append(SideFiles(root, id), Encrypted(root, id), db+"-journal", db+"-shm", db+"-wal", db)
}

// Within reports whether a workspace is dir or lies below it. It goes by their names alone,
// since either may be gone.
func Within(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return path != "" && dir != "" && err == nil && filepath.IsLocal(rel)
}
