// Package runnerbuild builds static runners from their source with the Go toolchain, and caches them.
package runnerbuild

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Platforms returns those that a runner is built for, as GOOS-GOARCH.
func Platforms() []string {
	return []string{"linux-amd64", "linux-arm64", "linux-arm", "freebsd-amd64", "freebsd-arm64", "darwin-amd64", "darwin-arm64"}
}

// These packages mostly wait for the system or the network, so inlining gains them little, and would add a fifteenth to the runner.
var notInlined = []string{
	"./internal/builtin/...", "./internal/machine/pkgmgr", "./internal/runner/record", "./internal/runner/undo",
	"./internal/salt/fetch", "./internal/salt/plugin", "./internal/machine/grains", "./internal/machine/unpack", "./internal/salt/render/filters",
	"net/...", "mime/...", "log/...", "archive/...", "crypto/tls", "crypto/x509/...", "crypto/rsa", "crypto/ecdsa", "crypto/elliptic", "crypto/hpke", "encoding/asn1",
	"vendor/golang.org/x/net/...", "vendor/golang.org/x/text/...", "vendor/golang.org/x/crypto/cryptobyte", "golang.org/x/...", "github.com/pelletier/...",
}

// Build returns a static, stripped runner. The same source and toolchain give the same bytes.
func Build(ctx context.Context, source fs.FS, platform string) ([]byte, error) {
	tool, err := exec.LookPath("go")
	if err != nil {
		if tool, err = exec.LookPath("/usr/local/go/bin/go"); err != nil {
			return nil, errors.New("this xssh was installed from source and builds its runners with Go, but go is not in PATH; add it, or use a release build")
		}
	}
	dir, err := os.MkdirTemp("", "xssh-build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := unpack(source, dir); err != nil {
		return nil, err
	}
	goos, goarch, _ := strings.Cut(platform, "-")
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid= -funcalign=16", "-o", "runner"}
	for _, pattern := range notInlined {
		args = append(args, "-gcflags="+pattern+"=-l")
	}
	build := exec.CommandContext(ctx, tool, append(args, "./cmd/xssh-thin")...)
	build.Dir = dir
	// The user's proxy and caches apply, but no setting that would change the program.
	build.Env = append(build.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off",
		"GO111MODULE=on", "GOAMD64=v1", "GOARM64=v8.0", "GOARM=6", "GOFIPS140=off", "GOEXPERIMENT=,") // an empty one would yield to go env -w
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("go build: %w: %s", err, bytes.TrimSpace(output))
	}
	return os.ReadFile(filepath.Join(dir, "runner"))
}

func unpack(source fs.FS, dir string) error {
	return eachInput(source, func(name string) error {
		content, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, content, 0o600)
	})
}

func eachInput(source fs.FS, visit func(name string) error) error {
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !isInput(name) {
			return err
		}
		return visit(name)
	})
}

func isInput(name string) bool {
	return !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/")
}

// Compress returns a runner as gzip, which nearly every host can unpack.
func Compress(runner []byte, level int) ([]byte, error) {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, level)
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(runner); err != nil {
		return nil, err
	}
	err = w.Close()
	return packed.Bytes(), err
}
