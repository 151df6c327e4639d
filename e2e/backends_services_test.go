package e2e

import (
	"fmt"
	"slices"
)

// reconfigure writes app.conf, and applies a service.running that watches it.
func (b *backend) reconfigure(contents, arguments string) lastReturn {
	b.t.Helper()
	b.write("salt/app.sls", fmt.Sprintf("/etc/app.conf: {file.managed: [contents: %s]}\napp: {service.running: [watch: [file: /etc/app.conf], %s]}\n", contents, arguments))
	return b.last("state.apply app")
}

func testServiceStates(b *backend) {
	b.predicts("service.running", "name=app enable=True", "app")
	b.prints("report", "stopped disabled")
	b.changes("service.running", "name=app enable=True", "app")
	if got := b.changes("service.running", "name=app enable=True", ""); got.Duration >= 1000 {
		b.t.Errorf("a service that was running took %v ms", got.Duration)
	}
	b.prints("report", "start one; running enabled")
	b.converges("service.disabled", "name=app", "app")
	b.prints("report", "running disabled")
	b.converges("service.enabled", "name=app", "app")
	b.prints("report", "running enabled")
	b.converges("service.dead", "name=app enable=False", "app")
	b.prints("report", "stopped disabled")
	b.fails("service.running", "name=nosuch", "no service nosuch")
	b.changes("service.dead", "name=nosuch enable=False", "")
}

func testServiceReactions(b *backend) {
	for _, test := range [][3]string{
		{"two", "", "start two; running disabled"}, // a start needs no restart
		{"three", "enable: True", "start three; running enabled"},
		{"four", "reload: True, enable: False", "reload four; running disabled"},
	} {
		if got := b.reconfigure(test[0], test[1]); !*got.Result || got.changed() != "app" {
			b.t.Errorf("%q: got %+v", test, got)
		}
		b.prints("report", test[2])
	}
}

func testServiceThatDies(b *backend) {
	words := "does not stay running"
	if b.is("systemd") {
		words = "line 1 of app.conf is wrong"
	}
	restarted := b.reconfigure("bad", "")
	if b.wantFailure(restarted, words); restarted.Changes["app"] != false {
		b.t.Errorf("a restart that ended the service reported %v", restarted.Changes)
	}
	b.fails("service.running", "name=app", words)
	b.sh("echo five >/etc/app.conf")
	b.changes("service.running", "name=app", "app")
	b.prints("report", "start bad; start bad; start five; running disabled")
}

func testServiceFunctions(b *backend) {
	lists := func(function string, want bool) {
		b.t.Helper()
		var hosts map[string][]string
		got := b.step("ssh web1 " + function)
		if err := decodeJSON(got.stdout, &hosts); err != nil || slices.Contains(hosts["web1"], "app") != want {
			b.t.Errorf("%s: %v\n%s%s", function, err, got.stdout, got.stderr)
		}
	}
	b.returns("service.available", "app", "true")
	b.returns("service.missing", "nosuch", "true")
	b.returns("service.status", "ap*", `{"app": true}`)
	b.returns("service.enable", "app", "true")
	b.returns("service.enabled", "app", "true")
	lists("service.get_all", true)
	lists("service.get_running", true)
	lists("service.get_enabled", true)
	b.returns("service.reload", "app", "true")
	b.returns("service.force_reload", "app", "true")
	b.prints("report", "reload five; reload five; running enabled")
	b.returns("service.restart", "app", "true")
	b.returns("service.disable", "app", "true")
	b.prints("sleep 0.3; report", "start five; running disabled")
	b.returns("service.disabled", "app", "true")
	lists("service.get_disabled", true)
	b.returns("service.stop", "app", "true")
	b.returns("service.status", "app", "false")
	lists("service.get_running", false)
	b.returns("service.start", "app", "true")
	b.prints("sleep 0.3; report", "start five; running disabled")
}

// testUnitFiles needs no running systemd.
func testUnitFiles(b *backend) {
	b.sh(readFile(b.t, "testdata/backends/systemd.sh") + `
unit asked.service '[Service]' 'ExecStart=/bin/sleep 900' '[Install]' Also=asked.socket
unit asked.socket '[Socket]' ListenStream=/run/asked '[Install]' WantedBy=sockets.target
unit both.service '[Service]' 'ExecStart=/bin/sleep 900' '[Install]' WantedBy=multi-user.target Also=both.socket
unit both.socket '[Socket]' ListenStream=/run/both '[Install]' WantedBy=sockets.target
unit brief.service '[Service]' 'ExecStart=/bin/sleep 900' '[Install]' WantedBy=multi-user.target
unit job@.service '[Service]' 'ExecStart=/bin/sleep 900' '[Install]' WantedBy=multi-user.target DefaultInstance=a
unit real.service '[Service]' 'ExecStart=/bin/sleep 900' '[Install]' WantedBy=multi-user.target
ln -s real.service /etc/systemd/system/other.service`)
	b.converges("service.enabled", "name=asked", "asked")
	b.prints("systemctl is-enabled asked.socket", "enabled")
	b.converges("service.disabled", "name=asked", "asked")
	b.prints("systemctl is-enabled asked.socket || true", "disabled")

	b.sh("systemctl enable -q both.socket")
	b.returns("service.enabled", "both", "false")
	b.converges("service.disabled", "name=both", "both")
	b.prints("systemctl is-enabled both.socket || true; systemctl enable -q both", "disabled")
	b.write("salt/both.sls", "both.socket: service.enabled\nboth: service.disabled\n")
	for _, want := range []string{"both", ""} {
		if got := b.last("state.apply both"); !*got.Result || got.changed() != want {
			b.t.Errorf("a service that only its socket is to start gave %+v", got)
		}
	}
	b.prints("systemctl is-enabled both both.socket", "disabled; enabled")

	b.converges("service.enabled", "name=job@", "job@")
	b.prints("systemctl is-enabled job@a", "enabled")
	b.converges("service.disabled", "name=job@", "job@")
	b.sh("systemctl enable -q job@b")
	b.changes("service.disabled", "name=job@c", "")
	b.converges("service.disabled", "name=job@", "job@")
	b.prints("systemctl is-enabled job@a job@b || true", "disabled; disabled")
	b.fails("service.dead", "name=job@", "is a template")

	b.converges("service.enabled", "name=real", "real")
	b.changes("service.enabled", "name=other", "")
	b.prints("ls /etc/systemd/system/multi-user.target.wants | grep real", "real.service")

	b.converges("service.masked", "name=cron", "masked")
	b.returns("service.masked", "cron", "true")
	b.converges("service.unmasked", "name=cron", "masked")
	b.returns("service.mask", "cron", "true")
	b.prints("systemctl is-enabled cron || true", "masked")
	b.converges("service.enabled", "name=cron unmask=True", "cron masked")
	b.returns("service.mask", "cron", "true")
	b.returns("service.unmask", "cron", "true")
	b.prints("systemctl is-enabled cron", "enabled")
}

func testSystemd(b *backend) {
	testUnitFiles(b)
	b.sh("systemctl enable -q --runtime brief")
	b.returns("service.enabled", "brief", "false")
	b.changes("service.enabled", "name=brief", "brief")
	b.prints("systemctl is-enabled brief", "enabled")
	b.converges("service.disabled", "name=brief", "brief")
	b.prints("systemctl is-enabled brief || true", "disabled")
	b.sh(`unit loop.service '[Unit]' StartLimitIntervalSec=0 '[Service]' 'ExecStart=/bin/sleep 0.3' Restart=always RestartSec=0
unit slow.service '[Service]' 'ExecStartPre=/bin/sleep 900' 'ExecStart=/bin/sleep 900'
unit once.service '[Service]' Type=oneshot RemainAfterExit=yes ExecStart=/bin/true`)
	b.returns("service.systemctl_reload", "", "true")
	b.changes("service.enabled", "name=systemd-remount-fs", "") // a generator links it
	b.returns("service.show", "loop", `{"Restart": "always"}`)
	b.fails("service.running", "name=loop", "does not stay running")
	b.converges("service.dead", "name=loop", "loop")
	b.changes("service.running", "name=slow no_block=True", "slow")
	b.converges("service.dead", "name=slow", "slow")
	b.converges("service.running", "name=once", "once")
}

func testUnbootedSystemd(b *backend) {
	testUnitFiles(b)
	b.fails("service.running", "name=real", "systemd is not running")
}

func testOpenRC(b *backend) {
	const crash, levels = "kill $(cat /run/app.pid); while rc-service -q app status; do sleep 0.05; done", "cd /etc/runlevels; echo */app"
	b.sh(crash)
	b.converges("service.running", "name=app", "app")
	b.prints("report", "start five; running disabled")
	b.sh(crash)
	b.converges("service.dead", "name=app", "app")
	b.prints("rc-service app status || echo $?", "* status: stopped; 3")

	b.sh("rc-update add app nonetwork")
	b.converges("service.enabled", "name=app runlevels=[default,boot]", "app")
	b.prints(levels, "boot/app default/app")
	b.converges("service.disabled", "name=app runlevels=[boot,nonetwork]", "app")
	b.prints(levels, "default/app")
}
