package launch

import (
	"strings"
	"syscall"
	"testing"
)

func TestKernelMustStopTruncation(t *testing.T) {
	for _, c := range []struct {
		version int
		err     error
		want    string
	}{
		{-1, syscall.ENOSYS, "has no Landlock"},
		{-1, syscall.EPERM, "a container hides it"},
		{-1, syscall.EOPNOTSUPP, "switched off"},
		{1, nil, "truncated"},
		{2, nil, "truncated"},
		{3, nil, ""},
		{99, nil, ""},
	} {
		err := checkLandlock(c.version, c.err)
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("version %d, %v: got %v, want %q", c.version, c.err, err, c.want)
		}
	}
}
