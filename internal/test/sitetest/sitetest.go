// Package sitetest builds a Salt directory for a test.
package sitetest

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

// Write unpacks a txtar archive into a new folder, for which @ROOT@ stands.
// Its file "master" is the config; the roots default to salt/ and pillar/.
func Write(t testing.TB, archive string) string {
	t.Helper()
	root := t.TempDir()
	files := map[string]string{"master": ""}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	for key, dir := range map[string]string{"file_roots": "salt", "pillar_roots": "pillar"} {
		if !strings.Contains(files["master"], key) {
			files["master"] += key + ": {base: ['@ROOT@/" + dir + "']}\n"
			if err := os.Mkdir(filepath.Join(root, dir), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "@ROOT@", root)), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// Open returns the site whose master config is in a folder.
func Open(t testing.TB, root string) *site.Site {
	t.Helper()
	cfg, err := config.Load(root, false)
	if err != nil {
		t.Fatal(err)
	}
	s, err := site.New(t.Context(), cfg, slog.New(slog.DiscardHandler), site.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// New is Write and then Open.
func New(t testing.TB, archive string) *site.Site {
	t.Helper()
	return Open(t, Write(t, archive))
}
