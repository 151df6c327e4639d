// Package treecopy carries a file or a folder, with its modes, in a tar stream.
// The stream does not say what the top is called, and whoever unpacks it need not trust it.
package treecopy

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// top is the name of the stream's first entry. The others follow their folder.
const top = "."

// Files in /proc and /sys state a size of at most smallFile, and hold another.
const smallFile, largestKernelFile = 64 << 10, 64 << 20

// Pack writes a file or folder. If that is a link it is followed; links below it stay links.
// A file that grows meanwhile is cut at the size that it had.
func Pack(w io.Writer, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder", source)
	}
	archive := tar.NewWriter(w)
	if err := pack(archive, source, top, info); err != nil {
		return err
	}
	return archive.Close()
}

func pack(archive *tar.Writer, source, name string, info fs.FileInfo) (err error) {
	header := &tar.Header{Name: name, Mode: int64(info.Sys().(*syscall.Stat_t).Mode & 0o7777)}
	switch {
	case info.Mode().IsRegular():
		return packFile(archive, source, header)
	case info.IsDir():
		return packFolder(archive, source, header)
	case info.Mode()&fs.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(source); err != nil {
			return err
		}
	default:
		header.Typeflag = tar.TypeFifo // or a socket, or a device: only so that it can be named as left out
	}
	return archive.WriteHeader(header)
}

func packFolder(archive *tar.Writer, source string, header *tar.Header) error {
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	header.Typeflag = tar.TypeDir
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue // it has gone since the listing
		}
		if err == nil {
			err = pack(archive, source+"/"+entry.Name(), path.Join(header.Name, entry.Name()), info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func packFile(archive *tar.Writer, source string, header *tar.Header) error {
	// The file may have been swapped for a pipe or a link since it was listed.
	flags := os.O_RDONLY | syscall.O_NONBLOCK
	if header.Name != top {
		flags |= syscall.O_NOFOLLOW
	}
	file, err := os.OpenFile(source, flags, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	content := io.Reader(file)
	if header.Size <= smallFile {
		whole, err := io.ReadAll(io.LimitReader(file, largestKernelFile+1))
		if err != nil {
			return err
		}
		if len(whole) > largestKernelFile {
			return fmt.Errorf("%s holds far more than its size says", source)
		}
		header.Size, content = int64(len(whole)), bytes.NewReader(whole)
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	if _, err = io.CopyN(archive, content, header.Size); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was copied", source)
	}
	return err
}
