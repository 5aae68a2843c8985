package launch

import (
	"os"
	"testing"
)

func TestThrowawayChangesDoNotLast(t *testing.T) {
	needNamespaces(t)
	dir := tree(t, "data/bin/a", "data/bin/sub/b", "data/bin/key", "out,side/c")
	box := Sandbox{
		Namespaces: true, Writable: []string{dir + "/data"}, Throwaway: []string{dir + "/data/bin", dir + "/out,side"}, Hidden: []string{dir + "/data/bin/key"},
	}
	for range 2 {
		quiet(t, shell(dir, box, `
yes 'test "$(cat data/bin/a)" = data/bin/a && test -f data/bin/sub/b && test ! -e out,side/new'
yes 'echo x > data/bin/a && rm -r data/bin/sub && mkdir data/bin/sub out,side/new'
no 'grep . data/bin/key'
no 'mv data/bin data/old'
`))
	}
}

func TestAReadOnlyLinkCannotBeReplaced(t *testing.T) {
	needNamespaces(t)
	dir := tree(t, "target")
	must(t, os.Symlink("target", dir+"/link"))
	quiet(t, shell(dir, Sandbox{Namespaces: true, Writable: []string{dir}, ReadOnly: []string{dir + "/link"}}, `
yes 'grep target link'
for change in rm 'ln -sfn other' 'mv -T target'; do no "$change link"; done
`))
}

func TestAnEmptyFolderIsThrownAwayToo(t *testing.T) {
	needNamespaces(t)
	dir := tree(t)
	must(t, os.Mkdir(dir+"/bin", 0o700))
	for range 2 {
		quiet(t, shell(dir, Sandbox{Namespaces: true, Writable: []string{dir}, Throwaway: []string{dir + "/bin"}}, `
no 'test -e bin/new'
yes 'echo true > bin/new && chmod +x bin/new && bin/new'
no 'mv bin old'
`))
	}
}
