// Package release holds the tests of two promises that the first release,
// commit ee2543e, makes for every later one:
//
//   - A program written against it keeps working. That covers commands, flags,
//     variables, config keys, exit codes, JSON fields, the module's name and the
//     exported API of the five libraries.
//   - What users stored with it opens whole.
//
// Additions pass. Wording for people, the order of changes in a plan and the
// order of JSON members are not pinned. The tests see only what a user sees:
// the built binary, its files and the libraries.
//
// # Fixtures
//
// Each archive in testdata/stored holds what the binary of ee2543e left in a
// new home, with the fake agy, after the commands at the top of that archive.
// Caches, logs and conversations that no test reads were left out. Paths, and
// the size and time of agy's binary, became placeholders such as @HOME@. The
// databases have their original bytes, so they name a made-up workspace,
// /tmp/project.
//
// testdata/fields.txtar lists the JSON fields that ee2543e printed for the
// cases in this package, most of them on testdata/conversations.txtar.
// testdata/api.txtar has its exported declarations.
//
// These files are never regenerated or edited, and there is no flag to do so:
// they stand for data and programs that users already have. When a test here
// fails, mend the change. A later release that promises more adds files.
package release
