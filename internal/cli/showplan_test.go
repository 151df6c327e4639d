package cli

import (
	"os"
	"testing"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestADryRunAndItsSavedPlanEachGiveAPage(t *testing.T) {
	f := newFleet(t, nil)
	f.write("salt/app.sls", "conf:\n  file.managed:\n    - name: "+f.path("conf")+"\n    - contents: new")
	f.write("conf", "old\n")
	f.local(exitOK, "state.apply", "app", "test=True", "--save-plan", f.path("p.plan"), "--report", f.path("run.html"))
	user, machine := controller.WhoRuns()
	wantParts(t, f.read("run.html"), "state.apply mods=app", user+" on "+machine, `"del">-old`)

	f.local(exitOK, "--show-plan", f.path("p.plan"), "--report", f.path("plan.html"))
	wantParts(t, f.read("plan.html"), "state.apply mods=app", "<b>1</b>would change", `"del">-old`)

	testkit.Check(t, os.Remove(testkit.Must(planfile.Read(f.path("p.plan"))).KeyFile))
	wantParts(t, f.local(exitUsage, "--show-plan", f.path("p.plan"), "--report", f.path("plan.html")), "needs its key")
}
