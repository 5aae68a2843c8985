package policy

import (
	"testing"

	"agy-wrap/internal/environ"
)

func TestSecretsInJoinedNamesAndInValues(t *testing.T) {
	for entry, secret := range map[string]bool{
		"DBPASSWORD=x": true, "GITHUBTOKEN=x": true, "CLIENTSECRET=x": true, "DBPASS=x": true, "PGPASSWORDFILE=x": true,
		"MONKEY=x": false, "BYPASS=x": false, "SSH_ASKPASS=x": false, "SECRETARY=x": false,

		"PIP_INDEX_URL=https://kim:pw@pypi.example/simple":            true,
		"PIP_EXTRA_INDEX_URL=https://a.example https://:pw@b.example": true,
		"GOPROXY=direct,https://t0ken@proxy.example":                  true,
		"QUEUE=amqp://kim:p/w@queue.example":                          true,
		"FEED=https://a.example/feed?access_token=x":                  true,
		"CONN=Server=db;Password=pw":                                  true,
		"JAVA_OPTS=-Xmx1g -Ddb.password=pw":                           true,
		"SIGNER=-----BEGIN RSA PRIVATE KEY-----":                      true,

		"PIP_INDEX_URL=https://pypi.example:8080/simple":  false,
		"REGISTRY=https://npm.example:4873/@scope/a":      false,
		"PROFILE=https://social.example/@kim":             false,
		"REMOTE=ssh://git@git.example/a":                  false,
		"LS_COLORS=di=01;34:ln=01;36":                     false,
		"HTTPS_PROXY=http://kim:pw@agy-needs-it.example/": false,
	} {
		if _, removed := (Filter{Mode: "secrets"}).Apply(environ.Env{entry}); (len(removed) > 0) != secret {
			t.Errorf("%s: removed %q", entry, removed)
		}
	}
}
