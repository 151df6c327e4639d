package runner

import (
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/plugin"
)

// begin gives the runner what belongs to one job, and greets. If it cannot, it tells the controller why.
func (r *runner) begin() error {
	r.memo, r.plugins = new(memo.Table), plugin.ForTarget()
	_, _ = memo.Get(r.memo, optionsKey{}, func() (Options, error) { return r.options, nil })
	err := r.greet()
	if err != nil {
		_ = r.peer.Send(0, &wire.Hello{Version: wire.Version, Fault: err.Error()}) // a text always encodes
		r.peer.Flush()
	}
	return err
}

// renew forgets all of the last job, so that the next one finds what a new runner would.
func (r *runner) renew() error {
	r.working.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tasks == nil {
		return errEnding
	}
	_ = r.plugins.Close() // it cannot fail
	if !slices.Equal(os.Environ(), r.environ) {
		os.Clearenv()
		for _, setting := range r.environ {
			name, value, _ := strings.Cut(setting, "=")
			_ = os.Setenv(name, value) // it was set before
		}
	}
	return r.begin()
}
