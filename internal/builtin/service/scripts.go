package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/internal/machine/shell"
)

const scriptDir = "/etc/init.d/"

// scripts is what OpenRC and SysV init share: a service is a script in one folder.
type scripts struct {
	system
	crashStatus int // how the status command says that the service has crashed, if it can
}

func (s scripts) isScript(name string) bool {
	info, err := os.Stat(s.root + scriptDir + name)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// status runs a script's own status command, unless there is a sig.
func (s scripts) status(ctx context.Context, name, sig string, command []string) (status Status, err error) {
	switch status.Exists = s.isScript(name); {
	case sig != "":
		status.Running, err = s.hasProcess(sig)
	case status.Exists:
		err = s.run(ctx, append(command, "status")...)
		status.Running = err == nil
		// Scripts have many statuses for "stopped". The others are a signal, or a shell's for what it cannot run.
		if exit, ok := errors.AsType[*shell.ExitError](err); ok && exit.Code > 0 && exit.Code < 126 {
			status.Crashed, err = exit.Code == s.crashStatus, nil
		}
	}
	return status, err
}

func (s scripts) List(context.Context) ([]string, error) {
	var names []string
	for _, path := range s.glob(scriptDir + "*") {
		if name := filepath.Base(path); s.isScript(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

type sysV struct{ scripts }

// command goes through service(8) where there is one, which cleans the environment.
func (v sysV) command(name string) []string {
	if v.which("service") != "" {
		return []string{"service", name}
	}
	return []string{scriptDir + name}
}

func (v sysV) Status(ctx context.Context, name, sig string) (Status, error) {
	return v.status(ctx, name, sig, v.command(name))
}

func (v sysV) Boot(_ context.Context, name string, _ Options) (Boot, error) {
	return bootOf(len(v.glob("/etc/rc[2-5S].d/S[0-9][0-9]"+name)), 0), nil
}

func (v sysV) Do(ctx context.Context, action Action, name string, _ Options) error {
	switch {
	case !slices.Contains([]Action{enable, disable}, action):
		return v.run(ctx, append(v.command(name), string(action))...)
	case v.which("update-rc.d") != "":
		// A script that has no links yet can be neither enabled nor disabled.
		return errors.Join(v.run(ctx, "update-rc.d", name, "defaults"), v.run(ctx, "update-rc.d", name, string(action)))
	case v.which("chkconfig") != "":
		return v.run(ctx, "chkconfig", name, map[Action]string{enable: "on", disable: "off"}[action])
	}
	return fmt.Errorf("the host has neither update-rc.d nor chkconfig to %s it with", action)
}
