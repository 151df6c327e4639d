package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

const function = "archive.extracted"

func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	os.Exit(m.Run())
}

// tarOf packs members written as "folder/", "file: text", "link -> target" and "link == target".
func tarOf(t *testing.T, members ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, member := range members {
		name, text, _ := strings.Cut(member, ": ")
		header := &tar.Header{Name: name, Mode: 0o750, Size: int64(len(text)), Uid: os.Getuid(), Gid: os.Getgid()}
		for arrow, kind := range map[string]byte{" -> ": tar.TypeSymlink, " == ": tar.TypeLink} {
			if name, target, ok := strings.Cut(member, arrow); ok {
				header.Name, header.Linkname, header.Typeflag = name, target, kind
			}
		}
		testkit.Check(t, w.WriteHeader(header))
		_, err := io.WriteString(w, text)
		testkit.Check(t, err)
	}
	testkit.Check(t, w.Close())
	return out.String()
}

func compressed[W io.WriteCloser](t *testing.T, text string, open func(io.Writer) (W, error)) string {
	var out bytes.Buffer
	w, err := open(&out)
	testkit.Check(t, err)
	_, err = io.WriteString(w, text)
	testkit.Check(t, err)
	testkit.Check(t, w.Close())
	return out.String()
}

func gzipped(t *testing.T, text string) string {
	return compressed(t, text, func(w io.Writer) (*gzip.Writer, error) { return gzip.NewWriter(w), nil })
}

func wantTree(t *testing.T, host *statetest.Host, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, host.Tree()); diff != "" {
		t.Error(diff)
	}
}

func TestCompressions(t *testing.T) {
	plain := tarOf(t, "p/", "p/run: 1", "p/same == p/run", "p/link -> /etc/motd")
	for name, content := range map[string]string{
		"a.tar": plain, "a.tgz": gzipped(t, plain), "a.tar.xz": compressed(t, plain, xz.NewWriter),
		"a.tar.zst": compressed(t, plain, func(w io.Writer) (*zstd.Encoder, error) { return zstd.NewWriter(w) }),
	} {
		host := statetest.New(t)
		host.Serve(name, content)
		host.Converge(function, "name", host.Path("o"), "source", "salt://"+name)
		wantTree(t, host, map[string]string{"o": "755 /", "o/p": "750 /", "o/p/run": "750 1", "o/p/same": "750 1", "o/p/link": "-> /etc/motd"})
	}
}

func TestZip(t *testing.T) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, mode := range map[string]os.FileMode{"bin/run": 0o700, "link": os.ModeSymlink | 0o777} {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(mode)
		member, err := w.CreateHeader(header)
		testkit.Check(t, err)
		_, err = io.WriteString(member, "bin")
		testkit.Check(t, err)
	}
	testkit.Check(t, w.Close())
	host := statetest.New(t)
	host.Serve("a.zip", out.String())
	host.Converge(function, "name", host.Dir, "source", "salt://a.zip")
	wantTree(t, host, map[string]string{"bin": "755 /", "bin/run": "700 bin", "link": "-> bin"})
}

func TestOptionsAndRepair(t *testing.T) {
	host := statetest.New(t)
	host.Serve("a.tar", tarOf(t, "p/", "p/run: 1", "p/doc/", "p/doc/x: 2", "p/lib/y: 3"))
	args := []any{"name", host.Dir, "source", "salt://a.tar", "options", "xvf --strip-components 1 --exclude=doc"}
	host.Fails("enforce_toplevel", function, args...)
	args = append(args, "enforce_toplevel", false)
	host.Write("run/in", "")
	host.Fails("set force", function, args...)
	host.Converge(function, append(args, "force", true)...)
	host.Write("lib/stale", "")
	testkit.Check(t, os.Remove(host.Path("run")))
	host.Unchanged(function, append(args, "if_missing", host.Path("lib"))...)
	host.Converge(function, append(args, "clean", true)...)
	wantTree(t, host, map[string]string{"run": "750 1", "lib": "755 /", "lib/y": "750 3"})
	host.Fails("--to-command", function, append(args, "options", "--to-command=cat")...)
}

func TestBadArchivesChangeNothing(t *testing.T) {
	host := statetest.New(t)
	host.Write("outside/secret", "mine")
	whole := gzipped(t, tarOf(t, "p/a: 1"))
	for content, fault := range map[string]string{
		tarOf(t, "p/a: 1", "p/../../outside/secret: 2"):       "leads out",
		tarOf(t, "p/a: 1", host.Path("outside/secret: 2")):    "leads out",
		tarOf(t, "p/l -> ../../outside", "p/l/secret: 2"):     "beyond its symbolic link",
		tarOf(t, "p/a: 1", "p/h == ../outside/secret"):        "which it does not hold",
		tarOf(t, "p/l -> ../../outside", "p/h == p/l/secret"): "which it does not hold",
		whole[:len(whole)-4]:                                  "not a sound tar archive",
		"<html>":                                              "not a sound tar archive",
		tarOf(t):                                              "nothing to extract",
	} {
		host.Serve("a.tar", content)
		host.Fails(fault, function, "name", host.Path("o"), "source", "salt://a.tar")
	}
	host.Serve("a.tar", tarOf(t, "p/secret: 2", "p/new: 3"))
	host.Fails("does not match", function, "name", host.Path("o"), "source", "salt://a.tar", "source_hash", strings.Repeat("0", 32))
}

func TestDownloadedOnlyWhenNeeded(t *testing.T) {
	var served atomic.Value
	var requests atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, served.Load().(string))
	}))
	defer web.Close()
	host := statetest.New(t)
	for _, version := range []string{"1", "2"} {
		content := tarOf(t, "p/v: "+version)
		served.Store(content)
		args := []any{"name", host.Dir, "source", web.URL + "/a.tar?x=1", "source_hash", fmt.Sprintf("%x", sha256.Sum256([]byte(content))), "source_hash_update", true}
		host.Change(function, args...)
		host.Want("p/v", version)
		requests.Store(0)
		host.Unchanged(function, args...)
		if requests.Load() != 0 {
			t.Error("an archive that has been extracted was downloaded again")
		}
	}
}

func TestOwner(t *testing.T) {
	testkit.NeedRoot(t)
	host := statetest.New(t)
	host.Serve("a.tar", tarOf(t, "p/", "p/run: 1", "p/out -> "+host.Write("outside", "")))
	args := []any{"name", host.Dir, "source", "salt://a.tar"}
	host.Converge(function, args...)
	if got := host.Converge(function, append(args, "user", 12)...).Changes.String(); got != "{'updated ownership': True}" {
		t.Errorf("got the changes %s", got)
	}
	for name, want := range map[string]uint32{"p": 12, "p/run": 12, "p/out": 12, "outside": 0, ".": 0} {
		var stat syscall.Stat_t
		testkit.Check(t, syscall.Lstat(host.Path(name), &stat))
		if stat.Uid != want {
			t.Errorf("%s belongs to %d", name, stat.Uid)
		}
	}
}

func TestSecondLookDownloadsNothing(t *testing.T) {
	content := tarOf(t, "p/big: "+strings.Repeat("x", 5<<20))
	var requests atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/SUM" {
			fmt.Fprintf(w, "%x", sha256.Sum256([]byte(content)))
		} else {
			_, _ = io.WriteString(w, content)
		}
	}))
	defer web.Close()
	for want, more := range map[int32][]any{1: {"use_etag", true}, 2: {"source_hash", web.URL + "/SUM"}} {
		host := statetest.New(t)
		requests.Store(0)
		result := host.Apply(function, append(more, "name", host.Dir, "source", web.URL+"/a.tar")...)
		if result.Outcome != state.Succeeded || requests.Load() != want {
			t.Errorf("%v: %d requests: %s", more, requests.Load(), result.Comment)
		}
	}
}

func TestOverwriteActsOnEveryRun(t *testing.T) {
	host := statetest.New(t)
	host.Serve("a.tar", tarOf(t, "p/v: 1"))
	for _, more := range [][]any{nil, {"clean", true}, {"clean_parent", true}} {
		host.Write("o/p/v", "edited")
		host.Change(function, append(more, "name", host.Path("o"), "source", "salt://a.tar", "overwrite", true)...)
		host.Want("o/p/v", "1")
	}
}

func draftOf(name string) string {
	return fmt.Sprintf(".xssh-extract-%.8x", sha256.Sum256([]byte(name)))
}

func TestHalfAnUpgradeIsFinished(t *testing.T) {
	for _, next := range []string{"2", "1"} {
		for _, guard := range []string{"", "app/a"} {
			host := statetest.New(t)
			host.Serve("1.tar", tarOf(t, "./", "app/b: 1", "app/c: 1", "app/d: 1"))
			host.Serve("2.tar", tarOf(t, "./", "app/a: 2", "app/b: 2", "app/c: 2", "app/d: 2"))
			host.Serve("other.tar", tarOf(t, "./", "other/conf: shipped"))
			args := func(name string) []any {
				if guard != "" {
					return []any{"name", host.Dir, "source", "salt://" + name + ".tar", "if_missing", host.Path(guard)}
				}
				return []any{"name", host.Dir, "source", "salt://" + name + ".tar"}
			}
			host.Converge(function, args("1")...)
			host.Converge(function, args("other")...)
			host.Write("other/conf", "edited")
			obstacle := host.Write("app/"+draftOf("c")+"/in/the/way", "")
			if got := host.Apply(function, args("2")...); got.Outcome != state.Failed || got.Changes.String() != "{'extracted_files': ['.', 'app/a', 'app/b']}" {
				t.Errorf("the failure reported %s: %s", got.Changes, got.Comment)
			}
			testkit.Check(t, os.RemoveAll(strings.TrimSuffix(obstacle, "/in/the/way")))
			host.Unchanged(function, args("other")...)
			host.Converge(function, args(next)...)
			host.Want("app/b", next)
			host.Want("app/d", next)
		}
	}
}

func TestDraftOfAKilledRunIsRemoved(t *testing.T) {
	host := statetest.New(t)
	host.Serve("a.tar", tarOf(t, "p/v: 1"))
	host.Write("p/"+draftOf("v"), "half")
	host.Converge(function, "name", host.Dir, "source", "salt://a.tar")
	wantTree(t, host, map[string]string{"p": "755 /", "p/v": "750 1"})
}

func TestSparseMembersKeepTheirHoles(t *testing.T) {
	program := testkit.NeedProgram(t, "tar")
	for _, format := range []string{"--format=gnu", "--format=pax --sparse-version=0.0", "--format=pax --sparse-version=0.1", "--format=pax"} {
		host := statetest.New(t)
		file := testkit.Must(os.Create(host.Write("in/vm/disk", "")))
		testkit.Must(file.WriteAt([]byte("middle"), 3<<20-3))
		testkit.Check(t, errors.Join(file.Truncate(8<<20+1), file.Close()))
		testkit.Check(t, exec.Command(program, append(strings.Fields(format), "-C", host.Path("in"), "-Scf", host.Path("a.tar"), "vm")...).Run())
		result := host.Apply(function, "name", host.Path("out"), "source", host.Path("a.tar"))
		var stat syscall.Stat_t
		testkit.Check(t, syscall.Stat(host.Path("out/vm/disk"), &stat))
		if result.Outcome != state.Succeeded || stat.Blocks > 128 || host.Read("out/vm/disk") != host.Read("in/vm/disk") {
			t.Errorf("%s: %d bytes in %d blocks: %s", format, stat.Size, stat.Blocks, result.Comment)
		}
	}
}

func TestDownloadWithoutAHashMayHaveOtherMembersByNow(t *testing.T) {
	var served atomic.Value
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, served.Load().(string)) }))
	defer web.Close()
	host := statetest.New(t)
	for _, dir := range []string{"app-1", "app-2"} {
		served.Store(tarOf(t, dir+"/v: "+dir))
		host.Converge(function, "name", host.Dir, "source", web.URL+"/latest.tar", "skip_verify", true)
		host.Want(dir+"/v", dir)
		testkit.Check(t, os.RemoveAll(host.Path(dir)))
	}
}
