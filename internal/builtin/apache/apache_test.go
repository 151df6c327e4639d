package apache

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestOnDebiansApache(t *testing.T) {
	if !testkit.Overlay(t, "/var/lib/", "/var/log/", "/run/") {
		return
	}
	testkit.Run(t, "mkdir", "-p", "/var/lib/apache2", "/var/log/apache2", "/run/lock")
	h := statetest.New(t)
	h.Env.Root = ""
	if got := h.Converge("apache_module.enabled", "name", "proxy_http").Changes.String(); got != "{'old': None, 'new': 'proxy_http'}" {
		t.Errorf("the changes are %s", got)
	}
	h.Unchanged("apache_module.enabled", "name", "proxy.load")
	h.Fails("proxy_http", "apache_module.disabled", "name", "proxy")
	h.Converge("apache_module.disabled", "name", "proxy_http")
	h.Fails("there is no module none", "apache_module.enabled", "name", "none")
	h.Fails("not the name of one module", "apache_module.enabled", "name", "proxy*")
	h.Converge("apache_site.enabled", "name", "default")
	h.Converge("apache_site.disabled", "name", "000-default.conf")
	h.Converge("apache_conf.enabled", "name", "charset")
	h.Converge("apache_conf.disabled", "name", "charset")

	testkit.Run(t, "ln", "-s", "../sites-available/gone.conf", "/etc/apache2/sites-enabled")
	h.Fails("there is no site gone", "apache_site.enabled", "name", "gone")
	h.Converge("apache_site.disabled", "name", "gone")

	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "apache.a2enmod", Args: arg.Of("mpm_event"), Want: "{'Name': 'Apache2 Enable Mod', 'Mod': 'mpm_event', 'Status': 'Mod mpm_event enabled'}"},
		{Function: "apache.a2enmod", Args: arg.Of("authz_core"), Want: "{'Name': 'Apache2 Enable Mod', 'Mod': 'authz_core', 'Status': 'Mod authz_core enabled'}"},
		{Function: "apache.a2dismod", Args: arg.Of("proxy"), Want: "{'Name': 'Apache2 Disable Mod', 'Mod': 'proxy', 'Status': 'Mod proxy disabled'}"},
		{Function: "apache.check_mod_enabled", Args: arg.Of("proxy"), Want: "False"},
		{Function: "apache.a2ensite", Args: arg.Of("default"), Want: "{'Name': 'Apache2 Enable Site', 'Site': 'default', 'Status': 'Site default enabled'}"},
		{Function: "apache.check_site_enabled", Args: arg.Of("000-default"), Want: "True"},
		{Function: "apache.a2dissite", Args: arg.Of("none"), WantErr: "does not exist"},
		{Function: "apache.a2enconf", Args: arg.Of("charset"), Want: "{'Name': 'Apache2 Enable Conf', 'Conf': 'charset', 'Status': 'Conf charset enabled'}"},
		{Function: "apache.a2disconf", Args: arg.Of("charset"), Want: "{'Name': 'Apache2 Disable Conf', 'Conf': 'charset', 'Status': 'Conf charset disabled'}"},
		{Function: "apache.check_conf_enabled", Args: arg.Of("charset"), Want: "False"},
	})
	if got := testkit.Must(h.Env.Call(t.Context(), "apache.version", arg.Of())); !strings.HasPrefix(data.Str(got), "Apache/2.") {
		t.Errorf("the version is %v", got)
	}
	if got := testkit.Must(h.Env.Call(t.Context(), "apache.modules", arg.Of())).(*data.Map); got.Text("shared") != "['authz_core_module', 'mpm_event_module']" {
		t.Errorf("the modules are %v", got)
	}
	testkit.Write(t, "/etc/apache2/sites-enabled/plain.conf", "", 0o644)
	h.Fails("plain", "apache_site.disabled", "name", "plain")
}

func TestOnSUSE(t *testing.T) {
	dir := testkit.StandIn(t, "a2enmod", `if [ "$1" = -l ]; then echo alias $(cat "$here/list"); else echo "$1" >"$here/list"; fi`)
	testkit.Write(t, dir+"/a2dismod", "#!/bin/sh\n: >"+dir+"/list", 0o755)
	h := statetest.New(t)
	h.Env.Grains = data.NewMap("os_family", "Suse")
	h.Converge("apache_module.enabled", "name", "ssl")
	h.Converge("apache_module.disabled", "name", "ssl")
}
