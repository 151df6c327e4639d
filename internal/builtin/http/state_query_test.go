package http

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

// starting is a server that is unavailable at first, then warms up, and is ready from the third request on.
func starting(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		case 2:
			fmt.Fprint(w, "warming up")
		default:
			fmt.Fprint(w, "ready")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestStates(t *testing.T) {
	for _, c := range []struct {
		function string
		args     []any
		requests int32
		fault    string
	}{
		{"http.query", []any{"status", 200}, 1, "the status is 503, not 200"},
		{"http.query", []any{"status", []int{200, 503}, "status_type", "list"}, 1, ""},
		{"http.query", []any{"status", "^5", "status_type", "pcre", "match", "not"}, 1, ""},
		{"http.query", []any{"match", "ready"}, 1, "HTTP 503"},
		{"http.query", []any{"match", "ready", "wait_for", 60}, 2, `does not hold "ready"`},
		{"http.query", nil, 0, "give match or status"},
		{"http.query", []any{"match", "(", "match_type", "pcre"}, 0, "("},
		{"http.query", []any{"match", "x", "match_type", "glob"}, 0, "must be string or pcre"},
		{"http.wait_for_successful_query", []any{"status", 200}, 2, ""},
		{"http.wait_for_successful_query", []any{"match", "^rea.y$", "match_type", "pcre"}, 3, ""},
		{"http.wait_for_successful_query", []any{"status", 200, "wait_for", 0}, 1, "the status is 503"},
	} {
		url, requests := starting(t)
		got := statetest.New(t).Apply(c.function, append(c.args, "name", url, "request_interval", 0)...)
		if (got.Outcome == state.Succeeded) != (c.fault == "") || !strings.Contains(got.Comment, c.fault) || got.Changes.Len() > 0 || requests.Load() != c.requests {
			t.Errorf("%s %v: %+v after %d requests", c.function, c.args, got, requests.Load())
		}
	}
}

func TestADryRunMakesNoRequest(t *testing.T) {
	url, requests := starting(t)
	got := statetest.New(t).Predict("http.wait_for_successful_query", "name", url, "status", 200, "method", "POST")
	if got.Outcome != state.Pending || got.Changes.Len() > 0 || requests.Load() > 0 {
		t.Errorf("%+v after %d requests", got, requests.Load())
	}
}

func TestNoAnswerMatchesNoStatus(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	got := statetest.New(t).Apply("http.query", "name", strings.Replace(server.URL, "//", "//me:hunter2@", 1), "status", "^[^5]", "status_type", "pcre")
	if got.Outcome != state.Failed || strings.Contains(got.Comment, "hunter2") {
		t.Errorf("%+v", got)
	}
}

func TestTheFunctionWaitsToo(t *testing.T) {
	url, _ := starting(t)
	args := arg.List{Positional: []data.Value{url}, Keywords: data.NewMap("request_interval", 0)}
	moduletest.Check(t, []moduletest.Case{{Function: "http.wait_for_successful_query", Args: args, Want: "{'body': 'warming up'}"}})
}
