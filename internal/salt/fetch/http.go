package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

const (
	connectTimeout = 20 * time.Second
	// A download may take any time, as long as it keeps moving.
	stallTimeout = 2 * time.Minute
)

func (f *File) answers(ctx context.Context) bool {
	body, err := f.request(ctx, http.MethodHead)
	if err == nil {
		_ = body.Close()
	}
	return err == nil
}

func (f *File) download(ctx context.Context) (io.ReadCloser, error) {
	body, err := f.request(ctx, http.MethodGet)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return nil, fmt.Errorf("cannot download %s: %w", f, err)
	}
	return body, nil
}

func (f *File) request(ctx context.Context, method string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, f.URL, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "xssh")
	response, err := Client(f.env.Opts, f.insecure).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}

// Client returns an HTTP client that honours the proxy settings in opts and gives up on a stalled server.
func Client(opts *data.Map, insecure bool) *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy:             proxy(opts),
		DialContext:       dial,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: insecure},
		DisableKeepAlives: true,
		// Otherwise a .tar.gz that is served with a Content-Encoding would arrive unpacked.
		DisableCompression: true,
	}}
}

// proxy follows Salt's proxy_host settings, and without them the environment.
func proxy(opts *data.Map) func(*http.Request) (*url.URL, error) {
	host := opts.Text("proxy_host")
	if host == "" {
		return http.ProxyFromEnvironment
	}
	return func(request *http.Request) (*url.URL, error) {
		var direct arg.Words
		if err := direct.Decode(opts.Get("no_proxy")); err != nil {
			return nil, fmt.Errorf("the setting no_proxy %w", err)
		}
		if slices.Contains(direct, request.URL.Hostname()) {
			return nil, nil
		}
		via := &url.URL{Scheme: "http", Host: net.JoinHostPort(strings.TrimPrefix(host, "http://"), opts.Text("proxy_port"))}
		if user := opts.Text("proxy_username"); user != "" {
			via.User = url.UserPassword(user, opts.Text("proxy_password"))
		}
		return via, nil
	}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
