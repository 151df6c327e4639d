package atomicfile

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestWriteKeepsAttributes(t *testing.T) {
	path := scene(t) + "/old"
	if err := unix.Setxattr(path, "user.label", []byte("kept"), 0); err != nil {
		testkit.Missing(t, "a temporary folder with extended attributes")
	}
	testkit.Check(t, Write(path, strings.NewReader("new"), Options{}))
	value := make([]byte, 16)
	size, err := unix.Getxattr(path, "user.label", value)
	testkit.Check(t, err)
	if string(value[:size]) != "kept" {
		t.Errorf("got %q", value[:size])
	}
}

func TestWriteToMountPoint(t *testing.T) {
	dir := scene(t)
	testkit.Check(t, os.WriteFile(dir+"/hosts", nil, 0o644))
	if err := unix.Mount(dir+"/old", dir+"/hosts", "", unix.MS_BIND, ""); err != nil {
		testkit.Missing(t, "the right to mount")
	}
	defer func() { testkit.Check(t, unix.Unmount(dir+"/hosts", 0)) }()
	testkit.Check(t, Write(dir+"/hosts", strings.NewReader("new"), Options{}))
	if files := regularFiles(t, dir); files["old"] != "640 new" || len(files) != 3 {
		t.Errorf("got %v", files)
	}
}
