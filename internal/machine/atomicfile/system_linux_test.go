package atomicfile

import (
	"fmt"
	"os"
	"os/exec"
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

func TestAKernelFileIsWrittenWhole(t *testing.T) {
	t.Setenv("XSSH_STATE_DIR", "/no/such/dir")
	for _, inPlace := range []bool{true, false} {
		name := fmt.Sprint("test-", inPlace)
		testkit.Check(t, Write("/proc/self/comm", strings.NewReader(name), Options{InPlace: inPlace}))
		wantText(t, "/proc/self/comm", name+"\n")
	}
}

func TestARunningProgramIsReplaced(t *testing.T) {
	path := t.TempDir() + "/sleep"
	testkit.Write(t, path, string(testkit.Must(os.ReadFile(testkit.NeedProgram(t, "sleep")))), 0o755)
	running := exec.Command(path, "60")
	testkit.Check(t, running.Start())
	defer func() { _, _ = running.Process.Kill(), running.Wait() }()
	runs := func(draft string) error { return exec.Command(draft).Run() }
	testkit.Check(t, Write(path, strings.NewReader("#!/bin/sh\n"), Options{InPlace: true}))
	wantText(t, path, "#!/bin/sh\n")
	// A check can run the draft, which it could not while that was open for writing.
	testkit.Check(t, Write(path, strings.NewReader("#!/bin/sh\ntrue\n"), Options{Check: runs}))
}
