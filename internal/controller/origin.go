package controller

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/gitcmd"
	"github.com/xssh/xssh/internal/site/gitfs"
)

const jobIDLayout = "20060102150405.000000"

var lastJob struct {
	sync.Mutex
	started time.Time
}

// NewJobID returns an id in the form of Salt's, which sorts after all that this process has made.
func NewJobID() string {
	lastJob.Lock()
	defer lastJob.Unlock()
	now := time.Now().UTC().Truncate(time.Microsecond)
	if !now.After(lastJob.started) {
		now = lastJob.started.Add(time.Microsecond)
	}
	lastJob.started = now
	return strings.Replace(now.Format(jobIDLayout), ".", "", 1)
}

// CheckJobID refuses what is not in the form of Salt's ids, which may end in an underscore and a number.
func CheckJobID(id string) error {
	const digits, longest = 20, 40
	stamp, suffix, suffixed := strings.Cut(id, "_")
	if len(stamp) != digits || len(id) > longest || suffixed && suffix == "" || strings.Trim(stamp+suffix, "0123456789") != "" {
		return fmt.Errorf("%q is not a job id, which has 20 digits, such as 20260131093000123456", id)
	}
	return nil
}

// WhoRuns returns the user and this machine. As in Salt, a user who came through sudo is named as sudo_NAME.
var WhoRuns = sync.OnceValues(func() (user, machine string) {
	machine, _ = os.Hostname()
	if invoker := os.Getenv("SUDO_USER"); invoker != "" {
		return "sudo_" + invoker, machine
	}
	if found, err := account.LookupUID(os.Getuid()); err == nil {
		return found.Name, machine
	}
	return cmp.Or(os.Getenv("USER"), strconv.Itoa(os.Getuid())), machine
})

// OriginOf says where a job comes from. The first call for a site in a repository runs git.
func OriginOf(ctx context.Context, place *site.Site, job Job) wire.Origin {
	type key struct{}
	head, _ := memo.Get(place.Shared, key{}, func() (gitcmd.Head, error) {
		head, err := place.Head(ctx)
		if err != nil && ctx.Err() == nil {
			place.Log.Warn("the history will name no commit: " + err.Error())
		}
		return head, nil
	})
	origin := wire.Origin{ID: job.ID, Function: job.Function, Commit: head.Commit, Dirty: head.Dirty}
	origin.User, origin.Controller = WhoRuns()
	return origin
}

// remoteSLS returns those SLS of some chunks that a git remote has served.
func remoteSLS(ctx context.Context, place *site.Site, chunks []state.Chunk) (found []wire.RemoteSLS) {
	used, seen := place.Git.Used(), map[wire.RemoteSLS]bool{}
	if len(used) == 0 {
		return nil
	}
	for _, chunk := range chunks {
		sls := wire.RemoteSLS{Saltenv: chunk.Low.Text("__env__"), SLS: chunk.Low.Text("__sls__")}
		if seen[sls] || chunk.IDPos.File == "" {
			continue
		}
		seen[sls] = true
		info, _ := place.Files.Stat(ctx, fileserver.Ref{Saltenv: sls.Saltenv, Path: chunk.IDPos.File}) // what is no file is from no remote
		if commit, ok := gitfs.CommitHolding(used, info.Origin); ok {
			sls.Remote, sls.Commit = commit.Remote, commit.ID
			found = append(found, sls)
		}
	}
	return found
}
