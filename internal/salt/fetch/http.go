package fetch

import (
	"context"
	"errors"
	"fmt"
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
	stallTimeout  = 2 * time.Minute
	mostRedirects = 10
)

// NewRequest is [http.NewRequestWithContext] for a URL whose login need not be escaped. No error quotes the login.
func NewRequest(ctx context.Context, method, address, body string) (*http.Request, error) {
	parsed, err := parseURL(address)
	if err != nil {
		return nil, err
	}
	return http.NewRequestWithContext(ctx, method, parsed.String(), strings.NewReader(body))
}

// Client makes HTTP requests, by the proxy settings, and gives up on a stalled server.
type Client struct {
	Opts     *data.Map
	Insecure bool   // accept any certificate
	CABundle string // a file of the authorities to trust, in place of the setting ca_bundle
}

// Do sends a request from [NewRequest]. Its errors leave out the URL, which may hold a token.
//
// A login in the URL is sent as written, as Salt does. If that is refused, it is sent with its %XX decoded, as curl does.
func (c Client) Do(request *http.Request) (*http.Response, error) {
	login := request.URL.User
	if request.URL.User = nil; login == nil || request.Header.Get("Authorization") != "" {
		return c.send(request)
	}
	password, _ := login.Password()
	request.SetBasicAuth(login.Username(), password)
	response, err := c.send(request)
	// Some servers hide what needs a login behind a 404.
	if err != nil || !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, response.StatusCode) {
		return response, err
	}
	user, decoded := unescaped(login.Username()), unescaped(password)
	if user == login.Username() && decoded == password {
		return response, nil
	}
	_ = response.Body.Close()
	request = rewound(request)
	request.SetBasicAuth(user, decoded)
	return c.send(request)
}

// unescaped decodes each %XX, unless the text has a % that is none.
func unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// rewound returns a copy of a request that can be sent again.
func rewound(request *http.Request) *http.Request {
	again := request.Clone(request.Context())
	if request.GetBody != nil && request.Body != nil {
		again.Body, _ = request.GetBody() // a string cannot fail
	}
	return again
}

func (c Client) send(request *http.Request) (*http.Response, error) {
	response, err := (&http.Client{Transport: c, CheckRedirect: checkRedirect}).Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return response, err
}

// checkRedirect keeps a login from every server but the one that it was given for.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= mostRedirects {
		return fmt.Errorf("stopped after %d redirects", mostRedirects)
	}
	if !sameServer(earlier[0].URL, next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}

// RoundTrip implements [http.RoundTripper].
func (c Client) RoundTrip(request *http.Request) (*http.Response, error) {
	config, err := c.tlsConfig(request.URL)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:             proxy(c.Opts),
		DialContext:       dial,
		TLSClientConfig:   config,
		DisableKeepAlives: true,
		// Otherwise a .tar.gz that is served with a Content-Encoding would arrive unpacked.
		DisableCompression: true,
	}
	response, err := transport.RoundTrip(request)
	if !lacksAltNames(err) {
		return response, err
	}
	transport = transport.Clone()
	transport.TLSClientConfig = byCommonName(config, request.URL.Hostname())
	return transport.RoundTrip(rewound(request))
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
