package policy

import (
	"slices"
	"strings"
)

// Lists of words in the names of variables, with a blank on both sides of each.
const (
	secretWords = " TOKEN TOKENS SECRET SECRETS PASSWORD PASSWORDS PASSWD PASSPHRASE CREDENTIAL CREDENTIALS CREDS AUTH" +
		" AUTHORIZATION APIKEY ACCESSKEY PRIVATEKEY SECRETKEY WEBHOOK WEBHOOKS DSN COOKIE COOKIES JWT "
	// These are harmless alone, as PWD is, or at the start of a name.
	secretEndings = " KEY KEYS PASS PWD PAT "
	storeWords    = " DATABASE DB REDIS MYSQL AMQP BROKER CACHE "
	// An ending that is joined to one of these is a secret, where MONKEY and BYPASS are none.
	ownerWords = storeWords + "PG SSH GPG SMTP MAIL FTP ADMIN ROOT USER MASTER "
)

// looksSecret goes by the ends of words, so that DBPASSWORD is a secret and TOKENIZER is not.
func looksSecret(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' || r == '.' || r == ':' })
	for i, word := range words {
		word = strings.TrimRight(word, "0123456789")
		if isSecretWord(word) {
			return true
		}
		if i == 0 {
			continue
		}
		before := words[i-1]
		store := listed(storeWords, before) || strings.HasPrefix(before, "MONGO") || strings.HasPrefix(before, "POSTGRES")
		if listed(secretWords, before+word) || before+word == "CONNECTIONSTRING" ||
			(store && (word == "URL" || word == "URI")) || (i == len(words)-1 && listed(secretEndings, word)) {
			return true
		}
	}
	return false
}

func isSecretWord(word string) bool {
	endsIn := func(secret string) bool { return strings.HasSuffix(word, secret) }
	owned := func(ending string) bool {
		return endsIn(ending) && listed(ownerWords, strings.TrimSuffix(word, ending))
	}
	return strings.Contains(word, "PASSWORD") ||
		slices.ContainsFunc(strings.Fields(secretWords), endsIn) || slices.ContainsFunc(strings.Fields(secretEndings), owned)
}

// holdsSecret reports whether a value has a URL with a password or a token, a setting
// such as password=..., or a private key.
func holdsSecret(value string) bool {
	parts := strings.Split(value, "://")
	for i, rest := range parts[1:] {
		address, _, _ := strings.Cut(rest, " ")
		login, _, hasLogin := strings.Cut(address, "@")
		user, password, hasPassword := strings.Cut(login, ":")
		// Over HTTP a name alone is a token. A password may have a slash, as a port and a path do.
		overHTTP := strings.HasSuffix(parts[i], "http") || strings.HasSuffix(parts[i], "https")
		port, _, hasPath := strings.Cut(password, "/")
		isPort := hasPath && strings.Trim(port, "0123456789") == ""
		if hasLogin && !strings.Contains(user, "/") && !isPort && (hasPassword || overHTTP) {
			return true
		}
	}
	for field := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("?&;, \n", r) }) {
		name, setting, _ := strings.Cut(field, "=")
		if setting != "" && len(name) < 100 && looksSecret(strings.ToUpper(name)) {
			return true
		}
	}
	return strings.Contains(value, "PRIVATE KEY-----")
}
