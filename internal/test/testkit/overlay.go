package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Overlay is [Isolate] with the packages that .ci/unpack has unpacked laid over /usr and a copy of /etc, as if they were installed.
func Overlay(t *testing.T, dirs ...string) bool {
	t.Helper()
	unpacked := filepath.Join(Must(os.UserCacheDir()), "xssh-ci", "unpacked")
	if _, err := os.Stat(unpacked + "/packages"); err != nil {
		Missing(t, "the packages that .ci/unpack unpacks")
	}
	if !Isolate(t, append(dirs, "/etc")...) {
		return false
	}
	Run(t, "cp", "-a", "--no-clobber", unpacked+"/etc/.", "/etc")
	Run(t, "mount", "-t", "overlay", "-o", "lowerdir="+unpacked+"/usr:/usr", "overlay", "/usr")
	return true
}
