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

	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/textdiff"
)

func init() {
	module.Register("file.is_empty", module.ReadsHost, PathArgs{}, IsEmpty)
	module.Register("file.is_text_file", module.ReadsHost, PathArgs{}, IsText)
	module.Register("file.is_bin_file", module.ReadsHost, PathArgs{}, IsBinary)
	module.Register("file.list_files", module.ReadsHost, PathArgs{}, ListFiles)
	module.Register("network.dns_check", module.ReadsHost, AddressArgs{}, Resolve)
}

// PathArgs names a path on the host.
type PathArgs struct {
	Path string `arg:"path,required"` // The path.
}

// start returns the first bytes of a regular file, and whether there is one to read.
func (a PathArgs) start() (string, bool) {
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

// IsEmpty reports whether a file exists and has no content.
func IsEmpty(_ context.Context, _ *module.Env, a PathArgs) (bool, error) {
	info, err := os.Stat(a.Path)
	return err == nil && info.Size() == 0, nil
}

// IsText reports whether a file exists and starts like text.
func IsText(_ context.Context, _ *module.Env, a PathArgs) (bool, error) {
	content, ok := a.start()
	return ok && !textdiff.IsBinary(content), nil
}

// IsBinary reports whether a file exists and does not start like text.
func IsBinary(_ context.Context, _ *module.Env, a PathArgs) (bool, error) {
	content, ok := a.start()
	return ok && textdiff.IsBinary(content), nil
}

// ListFiles returns a folder and every path below it that can be seen.
func ListFiles(ctx context.Context, _ *module.Env, a PathArgs) ([]string, error) {
	paths := []string{a.Path}
	err := fs.WalkDir(os.DirFS(a.Path), ".", func(name string, _ fs.DirEntry, unreadable error) error {
		if unreadable == nil && name != "." {
			paths = append(paths, path.Join(a.Path, name))
		}
		return ctx.Err()
	})
	return paths, err
}

// AddressArgs are the arguments of network.dns_check.
type AddressArgs struct {
	Host string        `arg:"addr,required"` // The name to resolve.
	Port string        `arg:"port,required"` // The TCP port to try.
	Safe bool          `arg:"safe"`          // Has no effect: a name without an address is always an error.
	IPv6 arg.Opt[bool] `arg:"ipv6"`          // Prefer IPv6 if true, and use only IPv4 if false.
}

// Resolve returns the first address of a name that accepts a connection, or else its first. One of IPv6 is in brackets.
func Resolve(ctx context.Context, _ *module.Env, a AddressArgs) (string, error) {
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
