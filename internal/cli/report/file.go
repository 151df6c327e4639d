package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

func encoderFor(path string) (func(*Run) ([]byte, error), error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json":
		return encodeJSON, nil
	case ".xml":
		return encodeJUnit, nil
	case ".html", ".htm":
		return encodeHTML, nil
	case ".md":
		return encodeMarkdown, nil
	}
	return nil, fmt.Errorf("report %s: the name must end in .json, .xml (JUnit), .html or .md", path)
}

// CheckPath finds out before a run whether Write could write to path.
func CheckPath(path string) error {
	if _, err := encoderFor(path); err != nil {
		return err
	}
	if err := CheckWritable(path); err != nil {
		return fmt.Errorf("report %s: %w", path, err)
	}
	return nil
}

// CheckWritable finds out before a run whether a file could be put at path.
func CheckWritable(path string) error {
	if info, err := os.Stat(filepath.Clean(path)); err == nil && info.IsDir() {
		return errors.New("that is a folder")
	}
	probe, err := os.CreateTemp(filepath.Dir(path), ".xssh-report-")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), cause.Err)
	} else if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Write replaces the file at path with a report, in the format that its extension names.
func Write(path string, run *Run) error {
	encode, err := encoderFor(path)
	if err != nil {
		return err
	}
	// A report holds diffs, so a new one is private. One that is replaced keeps its mode.
	var options atomicfile.Options
	if _, err := os.Stat(path); err != nil {
		options.Mode = arg.Mode{Bits: 0o600, Set: true}
	}
	content, err := encode(run)
	if err == nil {
		err = atomicfile.Write(path, bytes.NewReader(content), options)
	}
	if err != nil {
		return fmt.Errorf("report %s: %w", path, err)
	}
	return nil
}
