package http

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/textenc"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("http.query", module.ChangesHost, queryArgs{options: defaultOptions}, query)
	module.Register("http.wait_for_successful_query", module.ChangesHost, waitArgs{options: defaultOptions, Wait: defaultWait, Interval: defaultInterval}, waitForSuccessfulQuery)
}

const (
	largestBody = 32 << 20
	timeLimit   = 5 * time.Minute

	defaultWait, defaultInterval = 300, 0.25 // seconds
)

var defaultOptions = options{Method: "GET", DecodeType: "auto", DecodeBody: true, RaiseError: true}

type queryArgs struct {
	URL string `arg:"url,required"` // What to ask for.
	options
	Status bool `arg:"status,keyword"` // Also return the status.
	Text   bool `arg:"text,keyword"`   // Also return the body as text.
}

// options is the arguments that the functions and the states share.
type options struct {
	Method     string        `arg:"method,keyword"`      // The HTTP method.
	Params     *data.Map     `arg:"params,keyword"`      // Parameters to add to the URL.
	Data       data.Value    `arg:"data,keyword"`        // The body: text, or a map to send as a form.
	HeaderDict *data.Map     `arg:"header_dict,keyword"` // Request headers, as a map.
	HeaderList []string      `arg:"header_list,keyword"` // Request headers, each as "Name: value".
	Username   string        `arg:"username,keyword"`    // The user, for basic authentication.
	Password   string        `arg:"password,keyword"`    // That user's password.
	Verify     arg.Opt[bool] `arg:"verify_ssl,keyword"`  // Check the server's certificate; as the setting verify_ssl says unless given, else true.
	CABundle   string        `arg:"ca_bundle,keyword"`   // A file of the authorities to trust; the setting ca_bundle unless given, else the system's.
	Agent      string        `arg:"agent,keyword"`       // The User-Agent header.
	Headers    bool          `arg:"headers,keyword"`     // Also return the headers.
	Decode     bool          `arg:"decode,keyword"`      // Also return the body parsed, as dict.
	DecodeType string        `arg:"decode_type,keyword"` // json, yaml, plain, or auto to go by the content type.
	DecodeBody bool          `arg:"decode_body,keyword"` // False returns the body as bytes.
	RaiseError bool          `arg:"raise_error,keyword"` // False takes a status of 400 and above as any other.
	_          struct{}      `inert:"backend,node,port,hide_fields" unsupported:"data_file,header_file,auth,cookies,cookie_jar,persist_session,data_render,header_render,template_dict,test,test_url,cert,text_out,headers_out,decode_out,stream,streaming_callback,header_callback,handle,formdata,opts,file_name"`
}

// query makes an HTTP request from the host. As in Salt, a failed request returns a map with the key error.
func query(ctx context.Context, env *module.Env, a queryArgs) (*data.Map, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	request, err := a.request(ctx)
	if err != nil {
		return nil, err
	}
	if setting := env.Opts.Get("verify_ssl"); !a.Verify.Set && setting != nil {
		if err := arg.Decode(&a.Verify, setting); err != nil {
			return nil, fmt.Errorf("the setting verify_ssl %w", err)
		}
	}
	response, err := fetch.Client{Opts: env.Opts, Insecure: !a.Verify.Or(true), CABundle: a.CABundle}.Do(request)
	if err != nil {
		return a.failure(err), nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestBody+1))
	if err != nil {
		return a.failure(err), nil
	}
	if len(body) > largestBody {
		return nil, fmt.Errorf("the answer is larger than %d MiB", largestBody>>20)
	}
	return a.describe(response, string(body))
}

// failure is the result of a request that got no whole answer.
func (a queryArgs) failure(err error) *data.Map {
	result := data.NewMap("error", err.Error())
	if a.Status {
		result.Set("status", 0)
	}
	return result
}

type waitArgs struct {
	URL      string  `arg:"url,required"`             // What to ask for.
	Wait     float64 `arg:"wait_for"`                 // How many seconds to keep trying.
	Interval float64 `arg:"request_interval,keyword"` // The seconds between two requests.
	options
	Status bool `arg:"status,keyword"` // Also return the status.
	Text   bool `arg:"text,keyword"`   // Also return the body as text.
}

// waitForSuccessfulQuery repeats http.query until it gives no error or the time is up, and returns the last answer.
func waitForSuccessfulQuery(ctx context.Context, env *module.Env, a waitArgs) (answer *data.Map, err error) {
	done, err := state.Poll(ctx, a.Wait, a.Interval, func() (done bool, err error) {
		answer, err = query(ctx, env, queryArgs{URL: a.URL, options: a.options, Status: a.Status, Text: a.Text})
		return err == nil && !answer.Has("error"), err
	})
	if !done {
		module.MarkFailed(ctx)
	}
	return answer, err
}

func form(fields *data.Map) (string, error) {
	var pairs []string
	for key, value := range fields.All() {
		var values []string
		if err := arg.Decode(&values, value); err != nil {
			return "", fmt.Errorf("the field %v %w", key, err)
		}
		for _, text := range values {
			pairs = append(pairs, url.QueryEscape(data.Str(key))+"="+url.QueryEscape(text))
		}
	}
	return strings.Join(pairs, "&"), nil
}

func (a queryArgs) request(ctx context.Context) (*http.Request, error) {
	params, err := form(a.Params)
	if err != nil {
		return nil, err
	}
	var body string
	if fields, ok := a.Data.(*data.Map); ok {
		body, err = form(fields)
	} else if err = arg.Decode(&body, a.Data); err != nil {
		err = fmt.Errorf("data %w", err)
	}
	if err != nil {
		return nil, err
	}
	request, err := fetch.NewRequest(ctx, strings.ToUpper(a.Method), a.URL, body)
	if err != nil {
		return nil, fmt.Errorf("cannot ask for %s: %w", fetch.Redact(a.URL), err)
	}
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+params, "&")
	if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if a.Agent != "" {
		request.Header.Set("User-Agent", a.Agent)
	}
	if a.Username != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	for name, value := range a.HeaderDict.All() {
		request.Header.Set(data.Str(name), data.Str(value))
	}
	for _, line := range a.HeaderList {
		name, value, _ := strings.Cut(line, ":")
		request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	request.Host = request.Header.Get("Host")
	return request, nil
}

func (a queryArgs) describe(response *http.Response, body string) (*data.Map, error) {
	result := data.NewMap("body", body)
	if !a.DecodeBody || !utf8.ValidString(body) {
		result.Set("body", data.Bytes(body))
	}
	failed := a.RaiseError && response.StatusCode >= http.StatusBadRequest
	if a.Status || failed {
		result.Set("status", response.StatusCode)
	}
	if failed {
		result.Set("error", fmt.Sprintf("HTTP %d: %s", response.StatusCode, http.StatusText(response.StatusCode)))
		return result, nil
	}
	if a.Headers {
		headers := new(data.Map)
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			headers.Set(name, strings.Join(response.Header[name], ","))
		}
		result.Set("headers", headers)
	}
	format := a.DecodeType
	if contentType := response.Header.Get("Content-Type"); format == "auto" {
		format = "json"
		for _, known := range []string{"plain", "html", "yaml", "xml", "json"} {
			if strings.Contains(contentType, known) {
				format = strings.Replace(known, "html", "plain", 1)
			}
		}
	}
	if a.Text || a.Decode && format == "plain" {
		result.Set("text", result.Get("body"))
	}
	if !a.Decode || format == "plain" {
		return result, nil
	}
	parsed, err := parse(format, body)
	result.Set("dict", parsed)
	return result, err
}

func parse(format, body string) (data.Value, error) {
	switch format {
	case "json":
		return jsonio.Load("the answer", textenc.Decode(body))
	case "yaml":
		return yamlio.Load("the answer", body, yamlio.Salt)
	}
	return nil, fmt.Errorf("xssh decodes json and yaml, not %s", format)
}
