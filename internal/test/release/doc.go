// Package release holds the tests of two promises that each release makes for
// every later one. The releases are the commits ee2543e and 2b00d79.
//
//   - A program that follows its manual keeps working. That covers the commands,
//     flags, settings, variables, exit codes and JSON fields that the manual
//     shows, and in Go the names and the program of docs/libraries.md.
//   - What users stored with it opens whole, and a run of it that is still going
//     is respected.
//
// Additions pass. Other exported Go names, wording for people, the order of
// changes in a plan and the order of JSON members are not pinned. The tests see
// only what a user sees: the built binary, its files and the libraries.
//
// # Fixtures
//
// Each archive in testdata/stored holds what the binary of ee2543e left in a
// new home, with the fake agy, after the commands at the top of that archive.
// Those in testdata/stored/2b00d79 do the same for what that release added.
// Caches, logs and conversations that no test reads were left out. Paths, their
// hashes, and the size and time of agy's binary became placeholders such as
// @HOME@. The databases have their original bytes, so they name a made-up
// workspace and home, /tmp/project and /tmp/user.
//
// testdata/fields.txtar and fields-2b00d79.txtar list the JSON fields that the
// releases printed for the cases in this package, most of them on
// testdata/conversations.txtar. testdata/libraries.txtar has the Go program.
//
// These files are never regenerated, and there is no flag to do so: they stand
// for data and programs that users already have. When a test here fails, mend
// the change. Only a break from which users gain, with its upgrade step in
// CHANGELOG.md, changes an expectation, and never one about what they stored.
// A later release adds files.
package release
