package text

import "regexp"

// Hidden takes the place of a secret.
const Hidden = "***"

// HideSecrets hides the values of JSON members, variables and headers whose names
// suggest a credential, and the passwords in URLs.
func HideSecrets(s string) string {
	const name = `(?i:[\w-]*(?:token|secret|password|key|authorization|cookie|credential)[\w-]*)`
	member := regexp.MustCompile(`("` + name + `"\s*:\s*")(?:[^"\\]|\\.)*`)
	variable := regexp.MustCompile(`^((?:-+\w+=)?` + name + `(?:=|: ?)).+`)
	s = member.ReplaceAllString(s, "${1}"+Hidden)
	s = variable.ReplaceAllString(s, "${1}"+Hidden)
	return HidePasswords(s)
}

// HidePasswords hides the user and password of each URL in s.
func HidePasswords(s string) string {
	return regexp.MustCompile(`(://)[^/\s]+@`).ReplaceAllString(s, "${1}"+Hidden+"@")
}
