package roster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/internal/test/testkit"
	"github.com/xssh/xssh/pillar"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
)

const site = `
-- master --
no_host_keys: True
ssh_wipe: True
pillarenv_from_saltenv: True
pillar_roots: {base: ['@ROOT@/pillar'], qa: ['@ROOT@/pillar']}
ext_inventory: [ansible: hosts]
-- hosts --
laptop ansible_connection=local
-- roster --
web1: {host: 192.0.2.1, port: 2200, sudo: True, groups: [web], grains: {tier: gold}, minion_opts: {saltenv: qa}}
-- pillar/top.sls --
base: {'*': [seen]}
qa: {'N@web': [seen]}
-- pillar/seen.sls --
seen: {{ saltenv }} {{ grains.tier }}
`

func open(t *testing.T, dir string) (laptop, web1 *roster.Host) {
	t.Helper()
	fleet, err := roster.Open(t.Context(), dir)
	if err != nil || len(fleet.Hosts) != 2 {
		t.Fatal(fleet, err)
	}
	return fleet.Hosts[0], fleet.Hosts[1]
}

func TestAHostGivesWhatTheOtherPackagesTake(t *testing.T) {
	dir := sitetest.Write(t, site)
	_, web1 := open(t, dir)
	if login, err := web1.SSH(); err != nil || login.Address != "192.0.2.1" || login.Port != 2200 || login.HostKeys != sshrun.IgnoreHostKeys {
		t.Errorf("SSH gives %+v, %v", login, err)
	}
	if options, err := web1.Runner(); err != nil || !options.Sudo || !options.Wipe {
		t.Errorf("Runner gives %+v, %v", options, err)
	}
	own := data.NewMap("id", "claimed", "tier", "tin", "os", "Debian")
	target := web1.Target(own)
	got := fmt.Sprintln(target.Groups, target.Saltenv, target.Pillarenv, target.Grains.Get("id"), target.Grains.Get("tier"), target.Grains.Get("os"), own.Get("tier"))
	if got != "[web] qa qa web1 gold Debian tin\n" {
		t.Errorf("Target gives %s", got)
	}
	compiler, err := pillar.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer compiler.Close()
	for _, target := range []data.Target{target, {ID: "web1"}} {
		if values, err := compiler.Compile(t.Context(), target, nil); err != nil || values.Text("seen") != "qa gold" {
			t.Errorf("the pillar of %v is %v, %v", target, values, err)
		}
	}
}

func TestAPreFlightScriptIsReadAsWindowsSavesIt(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	_, web1 := open(t, sitetest.Write(t, strings.Replace(site, "sudo: True", "ssh_pre_flight: '"+script+"'", 1)))
	for _, saved := range []string{"a\nb\n", "\uFEFFa\r\nb\r\n", "\xff\xfea\x00\r\x00\n\x00b\x00\r\x00\n\x00"} {
		testkit.Write(t, script, saved, 0o600)
		if options, err := web1.Runner(); err != nil || string(options.PreFlight) != "a\nb\n" {
			t.Errorf("%q is sent as %q, %v", saved, options.PreFlight, err)
		}
	}
}

func TestAHostThatCannotBeReachedSaysSo(t *testing.T) {
	dir := sitetest.Write(t, site)
	laptop, _ := open(t, dir)
	if login, err := laptop.SSH(); err == nil || laptop.Err == nil {
		t.Errorf("a host that is not for SSH gives %+v", login)
	}
	if err := os.Rename(filepath.Join(dir, "master"), filepath.Join(dir, "minion")); err != nil {
		t.Fatal(err)
	}
	_, web1 := open(t, dir)
	if login, err := web1.SSH(); err == nil {
		t.Errorf("a minion config gives %+v", login)
	}
	if _, err := roster.Open(t.Context(), t.TempDir()); err == nil {
		t.Error("an empty folder opens")
	}
}
