// Package probe is the functions behind the template filters that look at the
// host and for which Salt has no function of its own.
package probe

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("file.is_empty", module.ReadsHost, pathArgs{}, isEmpty)
	module.Register("file.is_text_file", module.ReadsHost, pathArgs{}, isText)
	module.Register("file.is_bin_file", module.ReadsHost, pathArgs{}, isBinary)
	module.Register("file.list_files", module.ReadsHost, pathArgs{}, listFiles)
	module.Register("network.dns_check", module.ReadsHost, addressArgs{}, resolve)
}

type pathArgs struct {
	Path string `arg:"path,required"` // The path.
}

// start returns the first bytes of a regular file, and whether there is one to read.
func (a pathArgs) start() (string, bool) {
	if info, err := os.Stat(a.Path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 2048))
	return string(content), err == nil
}

// isEmpty reports whether a file exists and has no content.
func isEmpty(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	info, err := os.Stat(a.Path)
	return err == nil && info.Size() == 0, nil
}

// isText reports whether a file exists and starts like text.
func isText(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	content, ok := a.start()
	return ok && !textdiff.IsBinary(content), nil
}

// isBinary reports whether a file exists and does not start like text.
func isBinary(_ context.Context, _ *module.Env, a pathArgs) (bool, error) {
	content, ok := a.start()
	return ok && textdiff.IsBinary(content), nil
}

// listFiles returns a folder and every path below it that can be seen.
func listFiles(ctx context.Context, _ *module.Env, a pathArgs) ([]string, error) {
	paths := []string{a.Path}
	err := fs.WalkDir(os.DirFS(a.Path), ".", func(name string, _ fs.DirEntry, unreadable error) error {
		if unreadable == nil && name != "." {
			paths = append(paths, path.Join(a.Path, name))
		}
		return ctx.Err()
	})
	return paths, err
}

type addressArgs struct {
	Host string        `arg:"addr,required"` // The name to resolve.
	Port string        `arg:"port,required"` // The TCP port to try.
	Safe bool          `arg:"safe"`          // Has no effect: a name without an address is always an error.
	IPv6 arg.Opt[bool] `arg:"ipv6"`          // Prefer IPv6 if true, and use only IPv4 if false.
}

// resolve returns the first address of a name that accepts a connection, or else its first. One of IPv6 is in brackets.
func resolve(ctx context.Context, _ *module.Env, a addressArgs) (string, error) {
	network := "ip"
	if a.IPv6.Set {
		network = map[bool]string{false: "ip4", true: "ip6"}[a.IPv6.Value]
	}
	addresses, err := net.DefaultResolver.LookupIP(ctx, network, a.Host)
	if err != nil && a.IPv6.Value {
		addresses, err = net.DefaultResolver.LookupIP(ctx, "ip4", a.Host)
	}
	if err != nil {
		return "", fmt.Errorf("cannot resolve %s: %w", a.Host, err)
	}
	best, dialer := addresses[0], net.Dialer{Timeout: 2 * time.Second}
	for _, address := range addresses {
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.String(), a.Port)); err == nil {
			best, _ = address, conn.Close()
			break
		}
	}
	return strings.TrimSuffix(net.JoinHostPort(best.String(), ""), ":"), nil
}
