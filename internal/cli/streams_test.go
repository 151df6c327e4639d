package cli

import (
	"os"
	"strings"
	"testing"
)

// runUnread runs xssh into a pipe whose reader has gone, and returns stderr.
func (f *fleet) runUnread(wantStatus int, args ...string) string {
	f.t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		f.t.Fatal(err)
	}
	_ = reader.Close()
	defer writer.Close()
	var stderr lockedText
	if status := Main(append([]string{"-c", f.dir}, args...), writer, &stderr); status != wantStatus || strings.Contains(stderr.String(), "pipe") {
		f.t.Errorf("xssh %q exited %d, not %d\n%s", args, status, wantStatus, stderr.String())
	}
	return stderr.String()
}

func TestAClosedPipeIsNoError(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{"roster": "web1: {user: root}\nweb2: {user: root}"})
	f.runUnread(exitOK, "-r", "-b", "1", "*", "echo ran | tee -a "+f.path("log"))
	if got := f.read("log"); got != "ran\nran\n" {
		t.Errorf("the run was cut short: %q", got)
	}
	wantParts(t, f.runUnread(exitFailed, "-r", "*", "exit 3"), "web1")
	f.runUnread(exitOK, "--offline", "*", "pillar.items", "--static", "--out=json")
	f.runUnread(exitOK, "--run", "pillar.show_pillar", "web1", "--out=json")
	f.runUnread(exitInterrupted, "-r", "--stream", "web1", "while echo more; do sleep 0.1; done")
}

func TestDebugShowsTheCommandsOfAHost(t *testing.T) {
	t.Parallel()
	f := newFleet(t, map[string]string{
		"roster": "web1: {user: root}", "keys.yml": `token: "it's s3cr3t"`,
		"config": "ext_pillar: [{cmd_yaml: cat @DIR@/keys.yml, secret: True}]",
		"salt/app.sls": `{% do salt.cmd.run('echo asked') %}
shown: {cmd.run: [name: {{ ('echo ' ~ pillar.token | quote) | json }}, unless: exit 4, env: {WORD: in-the-env}, stdin: on-stdin]}
quiet: {cmd.run: [name: echo unlogged, output_loglevel: quiet]}`,
	})
	_, log := f.run(exitOK, "web1", "state.apply", "app", "queue=True", "-l", "debug", "--log-file", f.path("log"))
	wantParts(t, log, "debug: web1: running in ", ": echo asked\n", " -c 'exit 4'\n", "exited with status 4 after ", "<hidden>", "output_loglevel: quiet")
	wantNone(t, log, "s3cr3t", "in-the-env", "on-stdin", "unlogged")
	wantNone(t, f.read("log"), "s3cr3t")
	_, log = f.run(exitOK, "-r", "web1", "echo raw", "-l", "debug")
	wantParts(t, log, "debug: web1: running: echo raw\n")
	_, log = f.run(exitOK, "web1", "cmd.run", "echo plain", "-l", "info")
	wantNone(t, log, "running")
}
