package thin

import (
	"context"
	"time"

	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/sshrun"
)

const preFlightLimit = time.Hour

// preFlight sends the script and its arguments on stdin, which keeps them out of argv and off the disk.
func preFlight(ctx context.Context, conn *sshrun.Conn, options Options) error {
	script := "set --"
	for _, argument := range options.PreFlightArgs {
		script += " " + shlex.Quote(argument)
	}
	// The last line shows that the script arrived whole: half of one must not run.
	const end = "# end of ssh_pre_flight"
	script += "; " + string(options.PreFlight) + "\n" + end
	_, err := within(ctx, preFlightLimit, "waiting", func() (struct{}, error) {
		return struct{}{}, feed(ctx, conn, []byte(script), `s=$(cat); case $s in *"`+end+`") eval "$s" ;; *) exit 1 ;; esac`)
	})
	return err
}
