package runner

import (
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// install gives an uploaded runner its lasting name. It checks itself, since a host may have no program for that.
// So the check can only be for damage, which a CRC finds in a tenth of the time that a hash takes.
func install(upload, sum, name string) error {
	file, err := os.Open(upload)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return errors.New("the upload arrived damaged")
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return os.Rename(upload, name)
}

// prune removes what earlier runs left in the current folder. It spares the
// latest other runners, which controllers of other versions may be using.
func prune(current string) {
	const spared, runnerLife, uploadLife = 2, 7 * 24 * time.Hour, time.Hour
	var others []fs.FileInfo
	entries, _ := os.ReadDir(".") // tidying is never worth failing a run
	for _, entry := range entries {
		info, err := entry.Info()
		switch name := entry.Name(); {
		case err != nil || name == current:
		case strings.HasPrefix(name, "runner-"):
			others = append(others, info)
		case strings.HasPrefix(name, "upload-") && time.Since(info.ModTime()) > uploadLife:
			_ = os.Remove(name)
		}
	}
	slices.SortFunc(others, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range others {
		if i >= spared || time.Since(info.ModTime()) > runnerLife {
			_ = os.Remove(info.Name())
		}
	}
}

// wipeFolder removes the runners in the current folder, then that many levels of folders if they are empty.
func wipeFolder(levels int) {
	if levels == 0 {
		return
	}
	dir, err := os.Getwd()
	if err != nil {
		return
	}
	runners, _ := filepath.Glob("runner-*") // the pattern is valid
	for _, name := range runners {
		_ = os.Remove(name)
	}
	for range levels {
		// A thin_dir such as /tmp or /opt is not ours to remove.
		info, err := os.Lstat(dir)
		if err != nil || !info.IsDir() || info.Mode()&fs.ModeSticky != 0 || filepath.Dir(dir) == "/" || os.Remove(dir) != nil {
			return
		}
		dir = filepath.Dir(dir)
	}
}
