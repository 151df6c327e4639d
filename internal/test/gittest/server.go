package gittest

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// Server is git's own HTTP back end on loopback.
type Server struct {
	*httptest.Server
	// Fetches counts the times that a client was given a repository's refs.
	Fetches atomic.Int64
	// Before, if set, sees each request that has logged in, and may hold it up or replace the writer of its answer.
	Before atomic.Pointer[func(http.ResponseWriter, *http.Request) http.ResponseWriter]
}

// NewServer returns a server, not yet started, of the repositories in a folder. With a user, it asks for a password.
func NewServer(t testing.TB, dir, user, password string) *Server {
	backend := &cgi.Handler{Path: testkit.NeedProgram(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}
	s := new(Server)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gotUser, gotPassword, _ := r.BasicAuth(); gotUser != user || gotPassword != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/info/refs") {
			s.Fetches.Add(1)
		}
		if before := s.Before.Load(); before != nil {
			w = (*before)(w, r)
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}
