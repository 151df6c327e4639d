package treecopy

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Destination is where a stream is unpacked. Each file is replaced atomically, and what the stream lacks is left alone.
// No link below Path is followed.
type Destination struct {
	Path string // what the top becomes; a folder that exists keeps its mode
	// Confined is for a stream from a host. Path is then not followed either if it is a link, missing folders above
	// it are private, nothing is setuid or setgid, and links that lead out of Path are left out.
	Confined bool
}

type unpacker struct {
	Destination
	open         []folder // the top, and down from it to the latest entry's
	files, bytes int64
	leftOut      []string
	moreLeftOut  int
}

type folder struct {
	name string
	mode uint32
}

// Unpack reads a stream to its end, and returns the path, the counts of files and bytes, and what was left out.
func (d Destination) Unpack(ctx context.Context, r io.Reader) (*data.Map, error) {
	u := &unpacker{Destination: d}
	err := errors.Join(u.readAll(ctx, tar.NewReader(r)), u.leave(0))
	if err == nil {
		_, err = io.CopyN(io.Discard, r, 1) // the sender's last word may be an error
	}
	switch {
	case err == nil:
		return nil, errors.New("the copy is followed by unexpected data")
	case err != io.EOF: //nolint:errorlint // only the stream's own end is no failure
		return nil, err
	}
	summary := data.NewMap("path", d.Path, "files", u.files, "bytes", u.bytes)
	if u.moreLeftOut > 0 {
		u.leftOut = append(u.leftOut, fmt.Sprintf("and %d more", u.moreLeftOut))
	}
	if u.leftOut != nil {
		summary.Set("left_out", u.leftOut)
	}
	return summary, nil
}

func (u *unpacker) readAll(ctx context.Context, archive *tar.Reader) error {
	for first := true; ; first = false {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && first:
			return errors.New("the stream is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case isSparse(header):
			return fmt.Errorf("the stream has a sparse file, %.200q", header.Name)
		case first:
			err = u.begin(header)
		default:
			err = u.enterFolderOf(header.Name)
		}
		if err == nil {
			err = u.place(ctx, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

// isSparse finds an entry by which a few bytes could fill the disk.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

func (u *unpacker) begin(header *tar.Header) error {
	if header.Name != top || header.Typeflag != tar.TypeDir && header.Typeflag != tar.TypeReg {
		return fmt.Errorf("the stream starts with %.200q, and not with the file or folder that was asked for", header.Name)
	}
	mode := fs.FileMode(0o777)
	if u.Confined {
		mode = 0o700
	}
	if parent, _ := path.Split(u.Path); parent != "" {
		return os.MkdirAll(parent, mode)
	}
	return nil
}

// enterFolderOf takes only a plain name in a folder that is open. Each of those was seen to be no link.
func (u *unpacker) enterFolderOf(name string) error {
	depth := slices.IndexFunc(u.open, func(f folder) bool { return f.name == path.Dir(name) })
	if base := path.Base(name); depth < 0 || base == "." || base == ".." || name != path.Join(path.Dir(name), base) {
		return fmt.Errorf("the stream names %.200q, which is not in the folder", name)
	}
	return u.leave(depth + 1)
}

// leave gives the folders from a depth down their final modes, which may forbid writing.
func (u *unpacker) leave(depth int) (err error) {
	for _, f := range slices.Backward(u.open[depth:]) {
		err = errors.Join(err, setMode(u.pathOf(f.name), f.mode))
	}
	u.open = u.open[:depth]
	return err
}

// setMode spares a folder that has the mode already, as it may be another user's.
func setMode(path string, mode uint32) error {
	if info, err := os.Stat(path); err != nil || modeOf(info) == mode {
		return err
	}
	if err := syscall.Chmod(path, mode); err != nil {
		return &fs.PathError{Op: "chmod", Path: path, Err: err}
	}
	return nil
}

func modeOf(info fs.FileInfo) uint32 {
	return uint32(info.Sys().(*syscall.Stat_t).Mode) & 0o7777 //nolint:unconvert // narrower on BSD
}

func (u *unpacker) pathOf(name string) string {
	if name == top {
		return u.Path
	}
	return u.Path + "/" + name
}

func (u *unpacker) place(ctx context.Context, header *tar.Header, content io.Reader) error {
	target, mode := u.pathOf(header.Name), uint32(header.Mode&0o7777)
	if u.Confined {
		mode &= 0o777
	}
	follow := header.Name == top && !u.Confined
	switch {
	case header.Typeflag == tar.TypeDir:
		return u.makeFolder(header.Name, mode, follow)
	case header.Typeflag == tar.TypeReg:
		u.files, u.bytes = u.files+1, u.bytes+header.Size
		return hostfs.Write(ctx, target, content, atomicfile.Options{Mode: arg.Mode{Bits: mode, Set: true}, NoFollow: !follow})
	case header.Typeflag != tar.TypeSymlink:
		u.leaveOut(header.Name, "neither a file, a folder nor a link")
	case u.Confined && !staysInside(header.Name, header.Linkname):
		u.leaveOut(header.Name, fmt.Sprintf("a link to %.200s, which may be outside the copy", header.Linkname))
	default:
		return hostfs.Symlink(ctx, header.Linkname, target, hostfs.Perms{})
	}
	return nil
}

func (u *unpacker) makeFolder(name string, mode uint32, follow bool) error {
	target, stat := u.pathOf(name), os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.Mkdir(target, 0o700)
	case err != nil:
	case !info.IsDir():
		err = fmt.Errorf("%s is in the way of a folder", target)
	default:
		if name == top {
			mode = modeOf(info)
		}
		err = setMode(target, modeOf(info)|0o700)
	}
	if err == nil {
		u.open = append(u.open, folder{name, mode})
	}
	return err
}

func (u *unpacker) leaveOut(name, why string) {
	const mostNamed = 100
	if len(u.leftOut) == mostNamed {
		u.moreLeftOut++
		return
	}
	u.leftOut = append(u.leftOut, fmt.Sprintf("%.200s: %s", name, why))
}

// staysInside allows ".." only at the start of a link's target: after a name, which may be another link, it could lead anywhere.
func staysInside(name, target string) bool {
	room := strings.Count(name, "/")
	for step := range strings.SplitSeq(target, "/") {
		switch step {
		case "", ".":
		case "..":
			if room--; room < 0 {
				return false
			}
		default:
			room = 0
		}
	}
	return !path.IsAbs(target)
}
