// Package contract tries what the wrapper assumes of agy, on agy itself and with a scripted
// model. It needs no account, network or tokens. By default it runs on the fake agy; for a
// real one:
//
//	AGY_WRAP_TEST_AGY=/path/to/agy go test ./internal/test/contract -v -count=1 -timeout 1h
//
// That ends in a report by assumption. With -keep and the absolute path of a new folder, that
// gets the report, and each case's streams, requests, logs and databases.
//
// # Adding a case
//
//  1. Register it with add, in the init function of a test file. It may use only what a real
//     agy has: flags, files, hooks, MCP servers and the endpoint. It reads agy's output and
//     databases by itself, so that it cannot share a mistake with the wrapper.
//  2. State the assumption with want, and all that it rests on with control. A case that
//     expects a block or an absence needs a control in which the thing happens.
//  3. Put its name in the last column of its row on the page of assumptions.
//  4. Give the fake agy a break of the same name, in agysim/breaks.go, under which a want fails.
package contract
