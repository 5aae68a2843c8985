package confine

import (
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

const fileTokenVariable = "AGY_CLI_FORCE_FILE_TOKEN_STORAGE"

// keyringSocket returns the session bus if agy's credential can only be in the keyring.
func keyringSocket(req Request, data string, namespaces bool, notes *note.List) (Paths, error) {
	const waysOut = "use --sign-in key, or sign in again with " + fileTokenVariable + "=1"
	inFile, _ := settings.ParseBool(req.Env.Get(fileTokenVariable))
	if req.SignIn != config.Account || inFile || exists(filepath.Join(data, tokenFile)) {
		return nil, nil
	}
	socket, found := sessionBus(req.Env)
	switch {
	case !found, socket == "" && !namespaces:
		return nil, nil
	case !namespaces:
	case socket == "" || !launch.CanOpenSockets():
		return nil, errors.New("the account's keyring is on D-Bus, which cannot be opened alone here; " + waysOut)
	}
	notes.Warnf("D-Bus stays open for the account's keyring, and a command can leave the confinement by it; %s", waysOut)
	return Paths{socket}, nil
}

// sessionBus returns the socket of the session bus, which is "" if it has no path.
func sessionBus(env environ.Env) (socket string, found bool) {
	addresses := env.Get("DBUS_SESSION_BUS_ADDRESS")
	if dir := env.Get("XDG_RUNTIME_DIR"); addresses == "" && dir != "" {
		addresses = "unix:path=" + url.PathEscape(dir+"/bus")
	}
	for address := range strings.SplitSeq(addresses, ";") {
		transport, keys, _ := strings.Cut(address, ":")
		for pair := range strings.SplitSeq(keys, ",") {
			key, value, _ := strings.Cut(pair, "=")
			path, _ := url.PathUnescape(value) // What cannot be read is no path.
			if transport == "unix" && key == "path" && filepath.IsAbs(path) && exists(path) {
				return Resolved(path), true
			}
			found = found || key == "abstract" || key == "port"
		}
	}
	return "", found
}
