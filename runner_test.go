package xssh_test

import (
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	_ "github.com/xssh/xssh"
	"github.com/xssh/xssh/internal/runnerbuild"
	"github.com/xssh/xssh/internal/test/testkit"
)

// Every host is sent the runner, and loads it on every run. Raising the ceiling
// or adding a module is a commit of its own, with the reason.
const runnerCeiling = 19_000_000

var runnerModules = []string{
	"github.com/aymanbagabas/go-udiff",
	"github.com/dlclark/regexp2",
	"github.com/klauspost/compress",
	"github.com/pelletier/go-toml/v2",
	"github.com/ulikunitz/xz",
	"golang.org/x/net",
	"golang.org/x/sys",
	"golang.org/x/text",
	"gopkg.in/yaml.v3",
}

// It builds from the embedded source, so it also fails if source.go leaves out a file.
func TestTheRunnerStaysSmall(t *testing.T) {
	runner := testkit.Must(runnerbuild.Build(t.Context(), runnerbuild.Source, "linux-amd64"))
	t.Logf("the runner has %d bytes", len(runner))
	if len(runner) > runnerCeiling {
		t.Errorf("that is over the ceiling of %d", runnerCeiling)
	}
	var modules []string
	for _, dependency := range testkit.Must(buildinfo.Read(bytes.NewReader(runner))).Deps {
		modules = append(modules, dependency.Path)
	}
	if diff := cmp.Diff(runnerModules, modules); diff != "" {
		t.Errorf("the runner's third-party modules (-listed +linked):\n%s", diff)
	}
}

func TestTheControllersCodeIsNoPartOfTheRunnersID(t *testing.T) {
	for _, entry := range testkit.Must(fs.ReadDir(runnerbuild.Source, "internal")) {
		if layerOf(entry.Name()) < layerOf("runner") {
			t.Errorf("source.go embeds internal/%s", entry.Name())
		}
	}
	if imports := listImports(t, "./cmd/xssh-thin"); slices.ContainsFunc(imports, func(i imported) bool { return strings.HasSuffix(i.path, "x/crypto/ssh") }) {
		t.Error("the runner links SSH, which is the controller's business")
	}
}

func BenchmarkFingerprint(b *testing.B) {
	for b.Loop() {
		testkit.Must(runnerbuild.Fingerprint(runnerbuild.Source))
	}
}
