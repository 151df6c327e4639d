// Package unpack lists and extracts tar and zip archives, and never writes outside its [Target].
package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/xssh/xssh/internal/base/arg"
)

// Format is a kind of archive. How a tar archive is compressed is told from its content.
type Format string

// The formats.
const (
	Tar Format = "tar"
	Zip Format = "zip"
)

// GuessFormat goes by a file's name, and returns "" if that says nothing.
func GuessFormat(name string) Format {
	name = strings.ToLower(name)
	for _, ending := range []string{"tar", "tar.gz", "tgz", "tar.bz2", "tbz2", "tbz", "tar.xz", "txz", "tar.lzma", "tlz", "tar.zst", "tzst"} {
		if strings.HasSuffix(name, "."+ending) {
			return Tar
		}
	}
	if strings.HasSuffix(name, ".zip") {
		return Zip
	}
	return ""
}

// Kind is what a member is.
type Kind byte

// The kinds.
const (
	File     Kind = 'f'
	Folder   Kind = 'd'
	Symlink  Kind = 'l'
	Hardlink Kind = 'h'
)

// Entry is a member of an archive, by the name that it has there.
type Entry struct {
	Kind Kind
	Name string
}

type member struct {
	Entry
	link        string
	mode        arg.Mode
	modified    time.Time    // zero in a zip archive
	uid, gid    arg.Opt[int] // unset in a zip archive
	user, group string
	sparse      bool
	content     io.Reader
}

// List reads a whole archive, so that one that is damaged fails before anything is extracted.
func List(archive *os.File, format Format) ([]Entry, error) {
	var entries []Entry
	held := map[string]bool{}
	err := scan(archive, format, func(m member) error {
		if m.Kind == Hardlink && !held[path.Clean(m.link)] {
			return fmt.Errorf("%s is a hard link to %s, which it does not hold", m.Name, m.link)
		}
		held[path.Clean(m.Name)] = true
		entries = append(entries, m.Entry)
		if format == Tar {
			return nil // its reader passes through the content anyway, and does not spell out the holes
		}
		_, err := io.Copy(io.Discard, m.content)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("it is not a sound %s archive: %w", format, err)
	}
	return entries, nil
}

func scan(archive *os.File, format Format, visit func(member) error) error {
	info, err := archive.Stat()
	if err != nil {
		return err
	}
	if format == Zip {
		return scanZip(archive, info.Size(), visit)
	}
	stream, err := decompress(bufio.NewReaderSize(io.NewSectionReader(archive, 0, info.Size()), 64<<10))
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := scanTar(tar.NewReader(stream), visit); err != nil {
		return err
	}
	// A compressor's checksum comes after the archive's end. Padding may follow it.
	if _, err := io.Copy(io.Discard, stream); !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func decompress(raw *bufio.Reader) (io.ReadCloser, error) {
	head, _ := raw.Peek(262)
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case len(head) == 262 && string(head[257:]) == "ustar":
	case starts("\x1f\x8b"):
		return gzip.NewReader(raw)
	case starts("BZh"):
		return io.NopCloser(bzip2.NewReader(raw)), nil
	case starts("\xfd7zXZ\x00"):
		reader, err := xz.NewReader(raw)
		return io.NopCloser(reader), err
	case starts("\x5d\x00\x00"):
		reader, err := lzma.NewReader(raw)
		return io.NopCloser(reader), err
	case starts("\x28\xb5\x2f\xfd"):
		reader, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	}
	return io.NopCloser(raw), nil
}

func scanTar(reader *tar.Reader, visit func(member) error) error {
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		m := member{
			Entry: Entry{Name: header.Name}, link: header.Linkname, content: reader,
			mode: arg.Mode{Bits: uint32(header.Mode & 0o7777), Set: true}, modified: header.ModTime,
			uid: arg.Some(header.Uid), gid: arg.Some(header.Gid), user: header.Uname, group: header.Gname,
		}
		m.sparse = header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.size"] != ""
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeDir:
			m.Kind = Folder
		case tar.TypeSymlink:
			m.Kind = Symlink
		case tar.TypeLink:
			m.Kind = Hardlink
		case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
			m.Kind = File
		default:
			return fmt.Errorf("%s is a device or a pipe, which xssh does not extract", header.Name)
		}
		if err := visit(m); err != nil {
			return err
		}
	}
}

func scanZip(archive io.ReaderAt, size int64, visit func(member) error) error {
	reader, err := zip.NewReader(archive, size)
	if err != nil {
		return err
	}
	const bzip2Method = 12
	reader.RegisterDecompressor(bzip2Method, func(raw io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(raw)) })
	for _, file := range reader.File {
		if err := visitZipped(file, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(file *zip.File, visit func(member) error) error {
	if file.Flags&1 != 0 {
		return fmt.Errorf("%s is encrypted, which xssh does not support", file.Name)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	unixMode := file.ExternalAttrs >> 16
	m := member{Entry: Entry{File, file.Name}, mode: arg.Mode{Bits: unixMode & 0o7777, Set: unixMode != 0}, content: content}
	if file.Mode().IsDir() {
		m.Kind = Folder
	} else if file.Mode()&fs.ModeSymlink != 0 {
		const longestPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestPath))
		if err != nil {
			return err
		}
		m.Kind, m.link = Symlink, string(target)
	}
	return visit(m)
}
