package controller

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/thin"
)

// Copy is a job that copies a file or a folder.
type Copy struct {
	Get bool // from the hosts, into a folder for each below Local; otherwise to them
	// Local is a path on the controller, and Remote one on the hosts.
	Local, Remote string
}

func (r *jobRun) checkCopy() error {
	c := r.job.Copy
	switch {
	case c.Local == "" || c.Remote == "":
		return errors.New("a path to copy from or to is empty")
	case !c.Get:
		return checkReadable(c.Local)
	}
	if info, err := os.Stat(c.Local); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", c.Local)
	}
	return nil
}

// checkReadable keeps hosts from being left with half of a folder.
func checkReadable(source string) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		source += "/" // which follows a link
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", source)
	}
	return filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && unix.Access(file, unix.R_OK) != nil {
			return &fs.PathError{Op: "read", Path: file, Err: fs.ErrPermission}
		}
		return err
	})
}

func (c *Copy) run(ctx context.Context, h *hostRun) (data.Value, error) {
	if c.Get {
		return c.get(ctx, h)
	}
	h.status = Changed
	return h.copyWith(ctx, "upload", func() (data.Value, error) { return thin.Put(ctx, h.conn.session, c.Local, c.Remote) })
}

func (c *Copy) get(ctx context.Context, h *hostRun) (data.Value, error) {
	id := h.host.ID
	if !filepath.IsLocal(id) || id == "." || strings.Contains(id, "/") {
		return nil, fmt.Errorf("the id %q cannot be the name of a folder", id)
	}
	// No name comes from the host, so a path that ends in none gives the content of its folder.
	local := filepath.Join(c.Local, id)
	if name := path.Base(c.Remote); name != ".." && name != "~" {
		local = filepath.Join(local, name)
	}
	return h.copyWith(ctx, "download", func() (data.Value, error) { return thin.Get(ctx, h.conn.session, c.Remote, local) })
}

func (h *hostRun) copyWith(ctx context.Context, step string, transfer func() (data.Value, error)) (data.Value, error) {
	if _, err := h.connect(ctx); err != nil {
		return nil, err
	}
	defer h.timed(h.host, step)()
	value, err := transfer()
	if errors.Is(err, context.Canceled) {
		err = causeOf(ctx)
	}
	summary, _ := value.(*data.Map)
	if leftOut := outcome.Texts(summary.Get("left_out")); len(leftOut) > 0 {
		h.site.Log.Warn("some files were not copied; the first is "+leftOut[0], "host", h.host.ID)
	}
	return value, err
}
