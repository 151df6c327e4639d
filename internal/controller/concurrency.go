package controller

import (
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/roster"
)

// forEach starts work on the hosts in order, as many at once as allowed, and waits for all.
func (r *jobRun) forEach(hosts []*roster.Host, work func(*roster.Host)) {
	var workers errgroup.Group
	workers.SetLimit(r.concurrency())
	for _, host := range hosts {
		workers.Go(func() error {
			work(host)
			return nil
		})
	}
	_ = workers.Wait() // work reports its own failures
}

const (
	defaultConcurrency = 128 // see docs/performance.md
	// A host may hold a socket, a proxy's pipes and a few open files at once.
	filesPerHost = 8
)

func (r *jobRun) concurrency() int {
	wanted := r.settings.MaxProcs
	switch {
	case wanted > 0:
	case r.job.Offline:
		wanted = 2 * runtime.GOMAXPROCS(0)
	default:
		wanted = defaultConcurrency
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < 1<<20 {
		wanted = min(wanted, max(1, int(limit.Cur)/filesPerHost))
	}
	return wanted
}
