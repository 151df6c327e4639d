package e2e

import (
	"os"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// snapshotCommand lists what states manage. It leaves out logs, caches, and
// the data files of servers, which change on their own.
const snapshotCommand = `find /etc /srv /opt /home /root /usr/local /var/spool /var/www /var/lib/dpkg/status -xdev ` +
	`\( -name '.xssh*' -o -name .cache -o -name _logs \) -prune -o ` +
	`-type d -exec stat -c '%n %a %u:%g' {} + -o -exec stat -c '%N %a %u:%g %s %y' {} + 2>/dev/null | sort`

type stateReturn struct {
	Result  *bool
	Changes map[string]any
	Comment any
}

// converge holds a host's states to the promise of a dry run.
func (s *sandbox) converge(host, sls string) {
	s.t.Helper()
	snapshot := func() []string { return strings.Split(s.step("sh "+host+" "+snapshotCommand).stdout, "\n") }
	plain := host + " state.apply " + sls
	dryRun, realRun := plain+" test=True", plain
	if os.Getenv("XSSH_PLANS") != "" {
		dryRun, realRun = dryRun+" --save-plan converge.plan", "--apply-plan converge.plan"
	}
	apply := func(arguments string) map[string]stateReturn {
		got := s.step("ssh " + arguments)
		var hosts map[string]map[string]stateReturn
		if err := decodeJSON(got.stdout, &hosts); err != nil || got.exit != 0 || len(hosts[host]) == 0 {
			s.t.Fatalf("%s: exit status %d\n%s%s", arguments, got.exit, got.stdout, got.stderr)
		}
		return hosts[host]
	}
	before := snapshot()
	if len(before) < 3 {
		s.t.Fatalf("cannot list the files of %s", host)
	}
	predicted := apply(dryRun)
	if diff := cmp.Diff(before, snapshot()); diff != "" {
		s.t.Errorf("the dry run of %s changed the host:\n%s", sls, diff)
	}
	for tag, done := range apply(realRun) {
		dry := predicted[tag]
		if pending, changed := dry.Result == nil, len(done.Changes) > 0; changed != (len(dry.Changes) > 0) || pending && !changed {
			s.t.Errorf("%s\n  predicted %v (%v)\n  but did %v (%v)", tag, dry.Changes, dry.Comment, done.Changes, done.Comment)
		}
	}
	for tag, again := range apply(plain) {
		if len(again.Changes) > 0 {
			s.t.Errorf("%s changed again on the second run: %v", tag, again.Changes)
		}
	}
}
