// Package grains collects facts about this machine, under Salt's names and with Salt's types.
//
// Every run starts with [Collect], so it only reads files and asks the kernel.
// A grain that needs a process, a name server or a slow file is lazy.
package grains

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
)

// The release of Salt that xssh behaves as, for the formulas that check.
const saltMajor, saltMinor = 3007, 16

// lookupTimeout bounds each program or name lookup behind a lazy grain.
const lookupTimeout = 10 * time.Second

// Collect returns the core grains under those of the grains file, which need not exist.
// The grains that follow from the host's id are left to [Identify].
func Collect(grainsFile string) (*data.Map, error) {
	m := machine{hostRoot{}}
	system, err := uname()
	if err != nil {
		return nil, fmt.Errorf("asking the kernel for its name: %w", err)
	}
	grains := data.NewMap(
		"kernel", system.kernel, "nodename", system.nodename, "kernelrelease", system.release,
		"kernelversion", system.version, "cpuarch", system.arch,
		"saltversion", fmt.Sprintf("%d.%d", saltMajor, saltMinor), "saltversioninfo", []int{saltMajor, saltMinor},
		"master", "salt",
	)
	m.addPlatform(grains)
	m.addNames(grains, system.nodename)
	m.addNetwork(grains)
	m.addProcess(grains)

	own, err := ReadFile(grainsFile)
	grains.Update(own)
	return grains, err
}

// Identify sets the grains that follow from the host's id.
func Identify(grains *data.Map, id string) {
	sum := sha256.Sum256([]byte(id))
	grains.Set("id", id)
	if !grains.Has("server_id") { // sites that replicate databases set their own
		grains.Set("server_id", binary.BigEndian.Uint32(sum[len(sum)-4:])&(1<<31-1))
	}
}

// ReadFile returns the grains in a grains file, or nil if there is none.
func ReadFile(path string) (*data.Map, error) {
	content, err := textenc.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	document, err := yamlio.Load(path, content, yamlio.Salt)
	own, isMap := document.(*data.Map)
	if err == nil && document != nil && !isMap {
		err = fmt.Errorf("%s must hold a map of grains, not %s", path, data.TypeName(document))
	}
	return own, err
}

// machine is a root file system. Its methods take absolute paths, and treat what cannot be read as absent.
type machine struct{ root fs.FS }

// hostRoot is os.DirFS("/") with the cheaper [hostfs.Open].
type hostRoot struct{}

func (hostRoot) Open(name string) (fs.File, error)     { return hostfs.Open("/" + name) }
func (hostRoot) Stat(name string) (fs.FileInfo, error) { return os.Stat("/" + name) }

func (m machine) read(path string) string {
	content, _ := fs.ReadFile(m.root, path[1:])
	return strings.ToValidUTF8(strings.TrimSpace(string(content)), "\uFFFD")
}

func (m machine) exists(path string) bool {
	_, err := fs.Stat(m.root, path[1:])
	return err == nil
}

func (m machine) glob(pattern string) []string {
	paths, _ := fs.Glob(m.root, pattern[1:])
	for i := range paths {
		paths[i] = "/" + paths[i]
	}
	return paths
}

// program returns the path of a program that the system ships, or "".
func (m machine) program(name string) string {
	for _, dir := range []string{"/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/", "/usr/local/bin/"} {
		if m.exists(dir + name) {
			return dir + name
		}
	}
	return ""
}

// ask returns what a program prints, or "" if it fails.
func ask(argv ...string) string {
	out, err := shell.Command{Argv: argv, Timeout: lookupTimeout}.Output(context.Background())
	if err != nil {
		return ""
	}
	return strings.TrimSpace(out)
}

// fields reads lines of the form "key<separator>value". A later line beats an earlier one.
func fields(text, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, separator); ok {
			found[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return found
}

// FixedKey is the option that lists the grains which the roster or the config lays over the host's own, but for the id.
const FixedKey = "__fixed_grains__"

// FileOf returns the path of the grains file for a host's options.
func FileOf(opts *data.Map) string { return filepath.Join(opts.Text("config_dir"), "grains") }

// Saved returns what the host's grains file holds.
func Saved(opts *data.Map) (*data.Map, error) {
	saved, err := ReadFile(FileOf(opts))
	return saved.Copy(), err
}
