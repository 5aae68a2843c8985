//go:build race

package testkit

// RaceDetector says that the tests run under the race detector.
const RaceDetector = true
