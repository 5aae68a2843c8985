package mcpbridge

import (
	"io/fs"

	"agy-wrap/internal/rawjson/jsonc"
)

// Abandon does to a loan what a kill does.
func (l *Loan) Abandon() { l.lock.Release() }

// AddWhile adds a server, and calls meanwhile between each read and write.
func (f File) AddWhile(name string, meanwhile func()) (bool, error) {
	return f.edit(func(doc *jsonc.Doc, _ *fs.FileMode) error {
		meanwhile()
		return doc.Add(serversKey, name, "{}")
	})
}
