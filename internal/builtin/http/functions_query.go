package http

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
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
