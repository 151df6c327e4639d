// Command demo starts three SSH hosts on loopback and takes a copy of examples/fleet through a
// highstate, drift, a diff, an orchestration and a rollback, all below a temporary folder.
// It needs git, and no root. Run it from the root of the repository:
//
//	go run ./examples/demo
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/internal/cli"
	"github.com/xssh/xssh/internal/site/gitcmd"
)

func main() {
	if err := demo("examples/fleet", os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func demo(tree string, out io.Writer) error {
	if _, err := os.Stat(tree); err != nil {
		return fmt.Errorf("run the demo from the root of the repository: %w", err)
	}
	dir, err := os.MkdirTemp("", "xssh-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t := tour{folder: dir, out: out}
	if err := t.makeSite(tree); err != nil {
		return err
	}
	stop, err := startHosts(dir)
	defer stop()
	if err != nil {
		return err
	}

	t.xssh("Who answers? The first run ever also builds the runner, which takes a moment.", 0, "*", "test.ping")
	t.xssh("Why does web1 get its states?", 0, "web1", "state.explain_top")
	t.xssh("Apply them all.", 0, "*", "state.highstate", "--state-output=terse")

	t.edit("web2/srv/sites/shop.conf", "8001", "9999")
	t.xssh("Someone has edited a file on web2.", 10, "*", "inventory.status")
	t.xssh("Mend it.", 0, "web2", "state.highstate", "--state-output=changes")

	t.edit("site/pillar/web.sls", "8001", "8080")
	t.xssh("The shop gets a new port in pillar/web.sls. What does that change, and where?", 10, "*", "state.diff", "HEAD")
	t.xssh("Release it with an orchestration: the database first, then one web server at a time.", 0, "--run", "state.orchestrate", "release", "--out=plan")
	t.xssh("That was the wrong port. Take the release back.", 0, "web*", "state.rollback", "--out=plan")
	t.xssh("The old file is back.", 0, "web*", "-r", "grep listen srv/sites/shop.conf", "--out=grouped")
	return t.err
}

// tour does nothing more once a step has failed.
type tour struct {
	folder string
	out    io.Writer
	err    error
}

// makeSite commits a copy of the tree, for state.diff to compare with, and writes the config.
func (t *tour) makeSite(tree string) error {
	site := filepath.Join(t.folder, "site")
	if err := os.CopyFS(site, os.DirFS(tree)); err != nil {
		return err
	}
	own := []string{"-c", "user.name=demo", "-c", "user.email=demo@localhost", "-c", "commit.gpgsign=false", "-c", "core.hooksPath=" + os.DevNull}
	for _, args := range [][]string{{"init"}, {"add", "--force", "."}, append(own, "commit", "-m", "Start")} {
		if _, err := (gitcmd.Repo{Dir: site}).Output(context.Background(), args...); err != nil {
			return err
		}
	}
	config := fmt.Sprintf("cachedir: %q\nfile_roots: {base: [%q]}\npillar_roots: {base: [%q]}\n", t.folder+"/cache", site+"/salt", site+"/pillar")
	return os.WriteFile(filepath.Join(t.folder, "master"), []byte(config), 0o600)
}

func (t *tour) xssh(comment string, wantStatus int, args ...string) {
	if t.err != nil {
		return
	}
	fmt.Fprintf(t.out, "\n# %s\n$ xssh", comment)
	for _, word := range args {
		if strings.ContainsAny(word, "* ") {
			word = "'" + word + "'"
		}
		fmt.Fprint(t.out, " ", word)
	}
	fmt.Fprintln(t.out)
	if status := cli.Main(append(args, "-c", t.folder), t.out, t.out); status != wantStatus {
		t.err = fmt.Errorf("xssh exited with status %d", status)
	}
}

func (t *tour) edit(name, old, replacement string) {
	if t.err != nil {
		return
	}
	path := filepath.Join(t.folder, name)
	var text []byte
	if text, t.err = os.ReadFile(path); t.err == nil {
		t.err = os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600)
	}
}
