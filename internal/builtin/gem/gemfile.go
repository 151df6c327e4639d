package gem

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
)

var (
	specHead = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^name: ['"]?([^'"\s]+)['"]?\nversion: .*\n +version: ['"]?([^'"\s]+)`)
	})
	fileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+?)-(\d[^-]*\.[^-]*)(-.*)?\.gem$`) })
)

// identify returns the name and version of the gem in a file, or nothing. A file
// that cannot be read, as after a cleanup, is judged by its own name.
func identify(path string) (name, version string) {
	found := specHead().FindStringSubmatch(readSpec(path))
	if found == nil {
		found = fileName().FindStringSubmatch(filepath.Base(path))
	}
	if found == nil {
		return "", ""
	}
	return found[1], found[2]
}

// readSpec returns the start of a gem's specification, or "".
func readSpec(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	archive := tar.NewReader(file)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		if header.Name != "metadata.gz" {
			continue
		}
		if unzipped, err := gzip.NewReader(archive); err == nil {
			start, _ := io.ReadAll(io.LimitReader(unzipped, 4096))
			return string(start)
		}
	}
	return ""
}
