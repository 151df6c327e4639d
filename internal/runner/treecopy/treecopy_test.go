package treecopy

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/testkit"
)

func made(t *testing.T, script string) string {
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "sh", "-ec", `umask 022; cd "$0"; `+script, dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func listing(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	testkit.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if target, notLink := os.Readlink(path); notLink == nil {
			found[name] = "-> " + target
		} else if path != dir {
			content, _ := os.ReadFile(path)
			found[name] = fmt.Sprintf("%o %s", modeOf(testkit.Must(entry.Info())), content)
		}
		return err
	}))
	return found
}

func packed(t *testing.T, source string) *bytes.Buffer {
	var stream bytes.Buffer
	testkit.Check(t, Pack(&stream, source))
	return &stream
}

func TestAFolderArrivesWithItsModesAndLinks(t *testing.T) {
	from := made(t, `mkdir -p up/bin up/empty; printf a >up/bin/tool; printf b >"up/é x"; chmod 4750 up/bin/tool; chmod 710 up/bin; chmod 750 up
		ln -s ../empty up/bin/near; ln -s /etc up/far; mkfifo up/pipe`)
	want := map[string]string{
		"up": "750 ", "up/bin": "710 ", "up/bin/tool": "4750 a", "up/bin/near": "-> ../empty", "up/empty": "755 ", "up/é x": "644 b", "up/far": "-> /etc",
	}
	for _, confined := range []bool{false, true} {
		to, leftOut := t.TempDir(), "['pipe: neither a file, a folder nor a link']"
		if confined {
			want["up/bin/tool"], leftOut = "750 a", "['far: a link to /etc, which may be outside the copy', "+leftOut[1:]
			delete(want, "up/far")
		}
		for range 2 {
			summary := testkit.Must(Destination{to + "/up", confined}.Unpack(t.Context(), packed(t, from+"/up")))
			if diff := cmp.Diff(want, listing(t, to)); diff != "" || data.Repr(summary.Get("left_out")) != leftOut || summary.Get("files") != int64(2) {
				t.Errorf("%s\n%s", data.Repr(summary), diff)
			}
		}
	}
}

func TestAFolderThatExistsKeepsItsModeAndItsOtherFiles(t *testing.T) {
	from, to := made(t, "chmod 700 .; printf new >a"), made(t, "mkdir -m 1777 tmp; printf old >tmp/a; printf own >tmp/b")
	testkit.Must(Destination{Path: to + "/tmp"}.Unpack(t.Context(), packed(t, from)))
	if diff := cmp.Diff(map[string]string{"tmp": "1777 ", "tmp/a": "644 new", "tmp/b": "644 own"}, listing(t, to)); diff != "" {
		t.Error(diff)
	}
}

func TestAKernelFileArrivesWhole(t *testing.T) {
	want, err := os.ReadFile("/proc/version")
	if err != nil {
		t.Skip(err)
	}
	to := t.TempDir() + "/version"
	testkit.Must(Destination{Path: to}.Unpack(t.Context(), packed(t, "/proc/version")))
	if got := testkit.Must(os.ReadFile(to)); !bytes.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAStreamThatBreaksOffLeavesTheOldFile(t *testing.T) {
	whole := packed(t, made(t, "head -c 100000 /dev/zero >a")).Bytes()
	for _, size := range []int{0, 512, 50000, len(whole)} {
		to, lost := made(t, "printf old >a"), errors.New("lost")
		_, err := Destination{Path: to}.Unpack(t.Context(), io.MultiReader(bytes.NewReader(whole[:size]), iotest.ErrReader(lost)))
		if got := listing(t, to); !errors.Is(err, lost) || len(got) != 1 || (got["a"] == "644 old") != (size < len(whole)) {
			t.Errorf("after %d bytes: %v, %.20q", size, err, got)
		}
	}
}

// An entry is "NAME/" for a folder, "NAME>TARGET" for a link, "NAME=TARGET" for a hard link, or a file's name.
func TestNoNameOrLinkLeadsOutside(t *testing.T) {
	for entries, want := range map[string]string{
		"./ ../outside/x":                 "not in the folder",
		"./ ..":                           "not in the folder",
		"./ ../":                          "not in the folder",
		"./ @/outside/x":                  "not in the folder",
		"./ a/ a/../../outside/x":         "not in the folder",
		"./ ./":                           "not in the folder",
		"../outside/x":                    "starts with",
		".>../outside x":                  "starts with",
		"./ a>../outside a/x":             "not in the folder",
		"./ a/ b>a b/ b/x":                "in the way",
		"./ planted/ planted/x":           "in the way",
		"./ a/ a>. a/x":                   "copy/a",
		"./ a>@/outside":                  "a link to",
		"./ a/ a/up>.. b>a/up/../outside": "a link to",
		"./ a=../outside/kept":            "neither a file, a folder nor a link",
		"./ planted":                      "'files': 1",
	} {
		dir := made(t, "mkdir copy outside; printf kept >outside/kept; ln -s ../outside copy/planted")
		var stream bytes.Buffer
		archive := tar.NewWriter(&stream)
		for entry := range strings.FieldsSeq(entries) {
			header := &tar.Header{Name: entry, Mode: 0o755}
			for mark, kind := range map[string]byte{">": tar.TypeSymlink, "=": tar.TypeLink} {
				if name, target, found := strings.Cut(entry, mark); found {
					header.Typeflag, header.Name, header.Linkname = kind, name, strings.Replace(target, "@", dir, 1)
				}
			}
			if name, found := strings.CutSuffix(entry, "/"); found {
				header.Typeflag, header.Name = tar.TypeDir, name
			}
			header.Name = strings.Replace(header.Name, "@", dir, 1)
			testkit.Check(t, archive.WriteHeader(header))
		}
		testkit.Check(t, archive.Close())
		summary, err := Destination{dir + "/copy", true}.Unpack(t.Context(), &stream)
		if said := fmt.Sprint(err) + data.Repr(summary.Copy()); !strings.Contains(said, want) {
			t.Errorf("%s: %s", entries, said)
		}
		for name := range listing(t, dir) {
			resolved, _ := filepath.EvalSymlinks(dir + "/" + name)
			if name != "outside" && name != "outside/kept" && name != "copy/planted" && !strings.Contains(resolved, "/copy") {
				t.Errorf("%s: %s leads to %s", entries, name, resolved)
			}
		}
	}
}
