//go:build race

package testkit

// raceDetector says that the tests run under the race detector.
const raceDetector = true
