package confine

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

// tokenFile, in agy's data folder, is an account's credential where there is no keyring.
const tokenFile = "antigravity-oauth-token"

// Where programs keep credentials, with blanks between the names.
const (
	inHome = ".ssh .gnupg .password-store .netrc .git-credentials .git-credential-cache .pgpass .my.cnf .vault-token" +
		" .aws .azure .boto .s3cfg .gsutil .oci .kube .docker/config.json .terraformrc .terraform.d/credentials.tfrc.json .pulumi/credentials.json .fly/config.yml" +
		" .npmrc .yarnrc.yml .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .m2/settings-security.xml" +
		" .gradle/gradle.properties .composer/auth.json .nuget/NuGet/NuGet.Config .cache/huggingface/token .cache/huggingface/stored_tokens" +
		" .claude.json .claude.json.backup .pi/agent/auth.json .pi/agent/models.json .qwen/oauth_creds.json .copilot/config.json" +
		" .gemini/oauth_creds.json .gemini/mcp-oauth-tokens.json .gemini/.env .gemini/tmp" +
		" .gemini/antigravity .gemini/antigravity-acp .gemini/antigravity-backup .gemini/antigravity-cli .gemini/antigravity-ide"
	inConfigHome = "gcloud doctl gh hub glab-cli git/credentials containers/auth.json helm/registry rclone sops op" +
		" composer/auth.json pypoetry/auth.toml pnpm/rc github-copilot configstore/firebase-tools.json"
	inDataHome = "keyrings kwalletd python_keyring gem/credentials uv/credentials opencode/auth.json com.vercel.cli"
	// These variables name a file or a folder, or a list of them.
	credentialVariables = "GNUPGHOME PASSWORD_STORE_DIR NETRC PGPASSFILE AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE" +
		" AZURE_CONFIG_DIR AZURE_FEDERATED_TOKEN_FILE CLOUDSDK_CONFIG CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG" +
		" REGISTRY_AUTH_FILE GH_CONFIG_DIR GLAB_CONFIG_DIR NPM_CONFIG_USERCONFIG npm_config_userconfig HF_TOKEN_PATH TF_CLI_CONFIG_FILE OPENCLAW_CONFIG_PATH"
	// inAgentFolder is what stays readable in another agent's folder: programs, skills and a chat's attachments.
	inAgentFolder = "bin tools hermes-agent skills plugin-skills media"
)

// credentials returns the well-known places of credentials, and the paths in them that
// hold none. They need not exist.
func credentials(env environ.Env) (places, harmless []string) {
	home := env.Home()
	variable := func(name string) string { return env.ExpandHome(env.Get(name)) }
	places = slices.Concat(under(home, inHome),
		under(filepath.Join(home, ".config"), inConfigHome), under(env.Get("XDG_CONFIG_HOME"), inConfigHome),
		under(filepath.Join(home, ".local", "share"), inDataHome), under(env.Get("XDG_DATA_HOME"), inDataHome),
		under(env.Get("XDG_RUNTIME_DIR"), "containers/auth.json"), under(env.StateDir(), "backups"),
		under(variable("DOCKER_CONFIG"), "config.json"), under(variable("CARGO_HOME"), "credentials credentials.toml"),
		under(variable("HF_HOME"), "token stored_tokens"), under(variable("PI_CODING_AGENT_DIR"), "auth.json models.json"))
	for name := range strings.FieldsSeq(credentialVariables) {
		places = append(places, filepath.SplitList(variable(name))...)
	}

	agents := under(home, ".openclaw .clawdbot .hermes .codex .claude")
	for _, name := range []string{"OPENCLAW_STATE_DIR", "HERMES_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"} {
		agents = append(agents, under(variable(name), ".")...)
	}
	openClawHome := cmp.Or(variable("OPENCLAW_HOME"), home)
	profiles, _ := fs.Glob(os.DirFS(openClawHome), ".openclaw*")
	for _, name := range profiles {
		agents = append(agents, filepath.Join(openClawHome, name))
	}
	for _, folder := range agents {
		harmless = append(harmless, under(folder, inAgentFolder)...)
	}
	return append(places, agents...), harmless
}

// neededPaths returns what agy, its hooks, the relay and a nested wrapper must be able to read.
func neededPaths(req Request, at site) []string {
	env := req.Env
	paths := slices.Concat(agy.AddedDirs(req.Args), settings.Writable.In(req.Settings), configFiles(req, at.dir), []string{
		req.Dir, at.home.Data, at.home.Settings(), filepath.Join(at.home.Gemini, "config"), req.Self, req.Agy, req.Settings.File,
		req.Args.Get("settings"), req.Args.Get("json-schema"), env.Get("SSL_CERT_FILE"), env.Get("AGY_LLM_GATEWAY_CA_CERT"),
		// The run's private folders, with its hook, lie in one of these.
		tempDir(env), "/var/tmp", env.CacheDir(), env.StateDir(),
	})
	if req.SignIn == config.Cloud {
		paths = append(paths, req.CloudCredentials)
	}
	if req.SignIn == config.Account {
		paths = append(paths, filepath.Join(at.data, tokenFile))
	}
	return paths
}

// located returns where the paths that exist lead, and the links on the way.
func located(dir string, paths []string) (targets, links Paths) {
	for _, path := range paths {
		if _, err := os.Stat(absolute(dir, path)); err == nil && path != "" {
			target, onTheWay := walk(absolute(dir, path))
			targets, links = append(targets, target), append(links, onTheWay...)
		}
	}
	return targets, links
}

// hiddenPaths returns what a run with these writable roots cannot read, and the paths in
// those that it can all the same.
func hiddenPaths(req Request, at site, roots Paths, notes *note.List) (hidden, shown Paths, err error) {
	s := req.Settings
	chosen, err := chosenPaths(s, settings.Hide, at.dir)
	if err != nil {
		return nil, nil, err
	}
	needed, links := located(at.dir, neededPaths(req, at))
	needed = slices.Concat(needed, links, roots)
	for _, path := range chosen {
		if slices.Contains(needed, path) || path == "/" {
			return nil, nil, exit.Usage.Errorf("%s: the run needs %s; hide what is in it, or leave it out", settings.Hide.Named(s), path)
		}
	}

	places, harmless := credentials(req.Env)
	known, _ := located(at.dir, append(places, filepath.Join(at.data, tokenFile)))
	kept, links := located(at.dir, append(harmless, filepath.SplitList(req.Env.Get("PATH"))...))
	needed = append(needed, slices.DeleteFunc(append(kept, links...), chosen.Cover)...)
	for _, path := range append(known, chosen...).sorted() {
		switch {
		case slices.Contains(at.workspaces(), path):
			notes.Warnf("%s is a workspace, so the credentials in it are not hidden; name their files with --hide", path)
		case slices.Contains(needed, path), path == "/", path == os.DevNull: // A variable may name anything.
		case hidden.deepest(path) <= needed.deepest(path):
			hidden = append(hidden, path)
		}
	}
	for _, path := range needed.sorted() {
		if hidden.deepest(path) > shown.deepest(path) || (slices.Contains(roots, path) && hidden.Cover(path)) {
			shown = append(shown, path)
		}
	}
	return hidden, shown, nil
}
