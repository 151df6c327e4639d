package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// host has the executable files named, and logs the commands that it is given. Its services run once they are started.
func host(t *testing.T, programs string, files ...string) (system, *[]string) {
	root, running := t.TempDir(), false
	touch := func(path string) {
		if err := os.MkdirAll(filepath.Dir(root+path), 0o755); err != nil || os.WriteFile(root+path, nil, 0o755) != nil {
			t.Fatalf("cannot create %s", path)
		}
	}
	for _, file := range files {
		touch(file)
	}
	log := new([]string)
	output := func(_ context.Context, argv ...string) (string, error) {
		line := strings.Join(argv, " ")
		switch {
		case strings.Contains(line, " show "):
			state := map[bool]string{true: "active", false: "failed"}[running]
			stale := map[bool]string{true: "yes", false: "no"}[len(*log) == 0]
			return fmt.Sprintf("LoadState=loaded\nActiveState=%s\nNeedDaemonReload=%s\n", state, stale), nil
		case strings.HasSuffix(line, " status") && !running:
			return "", &shell.ExitError{Result: shell.Result{Code: 3}}
		case strings.HasSuffix(line, " status"):
			return "", nil
		}
		running = running || strings.Contains(line, " start")
		*log = append(*log, line)
		return "", nil
	}
	which := func(name string) string {
		return map[bool]string{true: name}[strings.Contains(" "+programs+" ", " "+name+" ")]
	}
	return system{root: root, output: output, which: which}, log
}

func TestChkconfig(t *testing.T) {
	s, log := host(t, "service chkconfig", "/etc/init.d/app", "/etc/rc3.d/S20app")
	ctx, m := t.Context(), s.manager(false)
	for _, action := range []Action{start, enable, disable} {
		testkit.Check(t, m.Do(ctx, action, "app", Options{}))
	}
	if got, want := strings.Join(*log, "; "), "service app start; chkconfig app on; chkconfig app off"; got != want {
		t.Errorf("ran %s, want %s", got, want)
	}
	if boot, err := m.Boot(ctx, "app", Options{}); boot != bootEnabled {
		t.Errorf("got %v, %v", boot, err)
	}
}

func TestAnotherInitBeatsAnInstalledSystemd(t *testing.T) {
	s, _ := host(t, "systemctl", "/sbin/init")
	if m, ok := s.manager(false).(sysV); !ok {
		t.Errorf("got %T", m)
	}
}

func TestDryRunLeavesChangedUnitFilesUnread(t *testing.T) {
	s, log := host(t, "", "/run/systemd/system/x")
	if _, err := s.manager(true).Status(t.Context(), "app", ""); err != nil || len(*log) > 0 {
		t.Errorf("ran %q: %v", *log, err)
	}
}

func TestOnlyAPlainLinkSparesAskingSystemd(t *testing.T) {
	const unit, wants = "/lib/systemd/system/app.service", "/etc/systemd/system/multi-user.target.wants/app.service"
	for name, test := range map[string]struct {
		links map[string]string
		asks  bool
	}{
		"enabled":        {map[string]string{wants: unit}, false},
		"disabled":       {nil, true},
		"dangling":       {map[string]string{wants: "/opt/app.service"}, true},
		"alias":          {map[string]string{wants: "/opt/app.service", "/opt/app.service": unit}, true},
		"masked":         {map[string]string{wants: unit, "/etc/systemd/system/app.service": os.DevNull}, true},
		"masked for now": {map[string]string{wants: unit, "/run/systemd/system/app.service": os.DevNull}, true},
	} {
		s, log := host(t, "", "/run/systemd/system/x", "/opt/x", unit, filepath.Dir(wants)+"/x")
		if err := os.WriteFile(s.root+unit, []byte("[Service]\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		for link, target := range test.links {
			if err := os.Symlink(target, s.root+link); err != nil {
				t.Fatal(err)
			}
		}
		boot, err := s.manager(false).Boot(t.Context(), "app", Options{})
		if asked := len(*log) > 0; err != nil || boot != bootEnabled || asked != test.asks {
			t.Errorf("%s: got %v, %v after running %q", name, boot, err, *log)
		}
	}
}

func TestAFailedQueryIsNoAnswer(t *testing.T) {
	const systemd, script = "/run/systemd/system/x", "/etc/init.d/app"
	boot := func(m manager) (any, error) { return m.Boot(t.Context(), "app", Options{}) }
	status := func(m manager) (any, error) { return m.Status(t.Context(), "app", "") }
	list := func(m manager) (any, error) { return m.List(t.Context()) }
	for _, test := range []struct {
		file   string
		query  func(manager) (any, error)
		result shell.Result
		want   any // nil for an error
	}{
		{systemd, boot, shell.Result{Code: 1, Stdout: "disabled\n"}, bootDisabled},
		{systemd, boot, shell.Result{Code: 4, Stdout: "not-found\n"}, bootDisabled},
		{systemd, boot, shell.Result{Code: 1, Stderr: "Failed to get unit file state for app.service: No such file or directory"}, bootDisabled},
		{systemd, boot, shell.Result{Code: 1, Stderr: "Failed to get unit file state for app.service: Connection timed out"}, nil},
		{systemd, boot, shell.Result{Code: 1, Stderr: "Failed to connect to bus: No such file or directory"}, nil},
		{systemd, list, shell.Result{Code: 1}, []string(nil)},
		{systemd, list, shell.Result{Code: 1, Stderr: "Failed to list unit files: Connection timed out"}, nil},
		{systemd, status, shell.Result{Code: 1, Stderr: "Failed to get properties: Connection timed out"}, nil},
		{script, status, shell.Result{Code: 3}, Status{Exists: true}},
		{script, status, shell.Result{Code: 127}, nil},
		{script, status, shell.Result{Code: -9}, nil},
	} {
		s, _ := host(t, "", test.file)
		s.output = func(context.Context, ...string) (string, error) {
			return test.result.Stdout, &shell.ExitError{Result: test.result}
		}
		got, err := test.query(s.manager(false))
		if err != nil {
			got = nil
		}
		if !cmp.Equal(got, test.want) {
			t.Errorf("%+v: got %v, %v; want %v", test.result, got, err, test.want)
		}
	}
}

func TestEnabledIsNotTakenForEnable(t *testing.T) {
	for _, function := range []string{"service.running", "service.dead"} {
		statetest.New(t).Fails(`did you mean "enable"`, function, "name", "xssh-none", "enabled", true)
	}
}
