package egress

import (
	"slices"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
)

// ForSignIn returns the hosts that agy itself must reach on a way of signing in. Each is
// exact, without its subdomains. An API key needs none.
func ForSignIn(way config.SignIn, env environ.Env) (hosts Hosts) {
	var addresses []string
	if way == config.Gateway {
		addresses = []string{env.Get(config.GatewayVariable)}
	}
	for _, name := range googleHosts(way, env.Get("GOOGLE_CLOUD_LOCATION")) {
		addresses = append(addresses, "https://"+name)
	}
	for _, address := range addresses {
		if h, ok := HostOf(address); ok {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func googleHosts(way config.SignIn, location string) []string {
	if way != config.Account && way != config.Cloud {
		return nil
	}
	names := []string{
		"accounts.google.com", "oauth2.googleapis.com", // Signing in, and refreshing a token.
		"www.googleapis.com", "lh3.googleusercontent.com", // agy stops without the user's profile and its picture.
		"cloudcode-pa.googleapis.com", "daily-cloudcode-pa.googleapis.com", "aicode.googleapis.com", "businessaicode.googleapis.com",
	}
	if way == config.Account {
		return names
	}
	names = append(names, "sts.googleapis.com", "iamcredentials.googleapis.com", "aiplatform.googleapis.com")
	if location != "global" && isName(location) {
		names = append(names, location+"-aiplatform.googleapis.com", "aiplatform."+location+".rep.googleapis.com")
	}
	return names
}

// isTelemetry reports whether agy asks for h at every start, and does well without it.
func isTelemetry(h Host) bool {
	return slices.Contains([]string{"play.googleapis.com", "antigravity-unleash.goog"}, h.name)
}
