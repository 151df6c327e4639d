package file

import (
	"io/fs"
	"os"
	"testing"
)

func TestMknod(t *testing.T) {
	host := newHost(t, tree{"f": "text"})
	pipe := host.Path("pipe")
	for _, mode := range []struct {
		given int
		want  fs.FileMode
	}{{660, 0o660}, {640, 0o640}} {
		host.Converge("file.mknod", "name", pipe, "ntype", "p", "mode", mode.given)
		if info, err := os.Lstat(pipe); err != nil || info.Mode() != fs.ModeNamedPipe|mode.want {
			t.Errorf("mode %d: got %v, %v", mode.given, info, err)
		}
	}
	host.Fails("is not a pipe", "file.mknod", "name", host.Path("f"), "ntype", "p")
	host.Fails("is not a block device", "file.mknod", "name", pipe, "ntype", "b")
	host.Fails("must be p, c or b", "file.mknod", "name", pipe, "ntype", "s")
}
