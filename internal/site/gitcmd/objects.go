package gitcmd

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strconv"
	"strings"
)

// Objects reads any number of a repository's objects through one process.
type Objects struct {
	requests io.Writer
	answers  *bufio.Reader
}

// ReadObjects lets read use the repository's objects.
func (r Repo) ReadObjects(ctx context.Context, read func(*Objects) error) error {
	runtime.LockOSThread() // as in Output
	defer runtime.UnlockOSThread()
	var stderr bytes.Buffer
	cmd := r.command(ctx, "cat-file", "--batch")
	cmd.Stderr = &stderr
	requests, errIn := cmd.StdinPipe()
	answers, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return explain(ctx, err, &stderr)
	}
	err := read(&Objects{requests, bufio.NewReaderSize(answers, 64<<10)})
	_, _ = requests.Close(), answers.Close()
	if ended := explain(ctx, cmd.Wait(), &stderr); ended != nil && (stderr.Len() > 0 || ctx.Err() != nil) {
		return ended
	}
	return err
}

// copy writes the content of an object, and returns its id and type. If there is none such, the error is [fs.ErrNotExist].
func (o *Objects) copy(to io.Writer, name string) (id, kind string, err error) {
	if strings.ContainsAny(name, "\r\n") {
		return "", "", fmt.Errorf("%q is no name of an object", name)
	}
	if _, err := io.WriteString(o.requests, name+"\n"); err != nil {
		return "", "", err
	}
	header, err := o.answers.ReadString('\n')
	if err != nil {
		return "", "", err
	}
	words := strings.Fields(header)
	size, err := strconv.ParseInt(words[len(words)-1], 10, 64)
	if err != nil {
		return "", "", fmt.Errorf("the object %s: %w", name, fs.ErrNotExist)
	}
	if _, err := io.CopyN(to, o.answers, size); err != nil {
		return "", "", err
	}
	_, err = o.answers.Discard(1)
	return words[0], words[1], err
}

// Entry is one name in a tree.
type Entry struct {
	Name string `json:"name"`
	Mode uint32 `json:"mode"`
	ID   string `json:"id"`
}

// The types in an entry's mode.
const (
	typeMask      = 0o170000
	typeTree      = 0o040000
	typeLink      = 0o120000
	typeSubmodule = 0o160000
)

// Tree returns the entries of a commit's folder; "" is its top. If there is no such folder, the error is [fs.ErrNotExist].
func (o *Objects) Tree(commit, dir string) ([]Entry, error) {
	var content bytes.Buffer
	id, kind, err := o.copy(&content, commit+":"+dir)
	if err != nil {
		return nil, err
	} else if kind != "tree" {
		return nil, fmt.Errorf("the folder %s: %w", dir, fs.ErrNotExist)
	}
	var entries []Entry
	for rest := content.String(); rest != ""; rest = rest[len(id)/2:] {
		var header string
		header, rest, _ = strings.Cut(rest, "\x00")
		digits, name, _ := strings.Cut(header, " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || len(rest) < len(id)/2 {
			return nil, fmt.Errorf("the tree %s is damaged", id)
		}
		entries = append(entries, Entry{name, uint32(mode), hex.EncodeToString([]byte(rest[:len(id)/2]))})
	}
	return entries, nil
}
