package roster

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
	"github.com/xssh/xssh/internal/test/testkit"
)

// newSite writes the files to a new current folder, which is also the config folder.
func newSite(t testing.TB, files []txtar.File, masterless bool) (*site.Site, *strings.Builder) {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file.Name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file.Name, file.Data, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Load(".", masterless)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Opts.Set("pki_dir", "pki")
	log := new(strings.Builder)
	onlyMessages := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.MessageKey {
			fmt.Fprintln(log, "warning:", a.Value)
		}
		return slog.Attr{}
	}
	s, err := site.New(t.Context(), cfg, slog.New(slog.NewTextHandler(new(strings.Builder), &slog.HandlerOptions{ReplaceAttr: onlyMessages})), site.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s, log
}

// report prints the warnings, and then the error or a line for each host.
func report(t *testing.T, files []txtar.File) string {
	s, out := newSite(t, files, false)
	inventory, _, err := Read(t.Context(), s)
	if err != nil {
		fmt.Fprintln(out, "error:", err)
		inventory = new(Roster)
	}
	for _, h := range inventory.Hosts {
		fmt.Fprint(out, h.ID, " ", strings.ReplaceAll(data.Repr(testkit.Must(h.Describe())), "'", ""))
		if h.fields.Password != "" {
			fmt.Fprint(out, " password ", h.fields.Password)
		}
		if h.Err != nil {
			fmt.Fprint(out, " fault ", h.Err)
		}
		if h.fields.Partial {
			fmt.Fprint(out, " (partial)")
		}
		fmt.Fprintln(out)
	}
	dir, _ := os.Getwd()
	return strings.ReplaceAll(out.String(), dir+"/", "")
}

// TestSites reads each site in testdata as it is, and as Windows saves it. The text ahead of the files is the report.
func TestSites(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no sites")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{"clean", "windows"} {
			t.Run(filepath.Base(path)+"/"+saved, func(t *testing.T) {
				for i, file := range archive.Files {
					if text := string(file.Data); saved == "windows" && !strings.HasPrefix(text, "#!/") {
						archive.Files[i].Data = []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
					}
				}
				if diff := cmp.Diff(string(archive.Comment), report(t, archive.Files)); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestFaults(t *testing.T) {
	const (
		yaml    = "-- master --\next_inventory: [yaml: inv]\n-- inv --\n"
		ansible = "-- master --\next_inventory: [ansible: inv]\n-- inv --\n"
		flat    = "-- roster --\n"
		master  = "-- master --\n"
	)
	for text, want := range map[string]string{
		flat + "a: x\nb: y\na: z":                                          "roster:3: conflicting ID 'a'",
		flat + "7: x\n'7': y":                                              `roster:2: the host id "7" is repeated: it is already at roster:1`,
		flat + "a:\n  host:\u00a0x\n  port: 1":                             "no-break space",
		flat + "- a":                                                       "roster:1: a roster must be a map of host ids, not a list",
		flat + "a: [x]":                                                    `roster:1: the host "a" must have a map of fields or an address`,
		flat + "a:\nhost: x":                                               `roster:2: "host" is a roster field`,
		flat + "a:\n  host:x":                                              `roster:1: host of the host "a" has a colon`,
		flat + "a: {host: 'x:22'}":                                         "a port has a field of its own",
		flat + "a\u200b: x":                                                "invisible character",
		flat + "../a: x":                                                   "cannot hold a slash",
		flat + "~: x":                                                      "is empty",
		flat + "{% set p = 70000 %}\na:\n  port: {{p}}":                    `roster:3: port of the host "a" must be a whole number from 1 to 65535, not "70000"`,
		flat + "a: {sudo: maybe}":                                          "must be True or False",
		flat + "a: {timeout: nan}":                                         "must be a number of seconds",
		flat + "a: {grains: [x]}":                                          "must be a map, not a list",
		flat + "a: {cmd_umask: 0999}":                                      "must be a umask",
		flat + "a: {winrm: True}":                                          "winrm of the host \"a\" is not supported",
		flat + "a: {groups: 'sdb://vault/a'}":                              "groups of the host \"a\" cannot come from sdb://",
		flat + "a: {ssh_options: {Port: 2}}":                               "must be a list of Key=value",
		flat + "a: {groups: {web: 1}}":                                     "groups of the host \"a\" must be a list",
		master + "ssh_port: ssh\n" + flat + "a: x":                         "master:1: ssh_port must be a whole number",
		master + "roster_defaults: [x]":                                    "master:1: roster_defaults must be a map",
		master + "roster: flat,scan":                                       `master:1: xssh does not support the roster "scan"`,
		master + "roster_file: elsewhere":                                  "cannot read the roster",
		master + "roster: sshknownhosts":                                   "needs the setting ssh_known_hosts_file",
		master + "ext_inventory: [ldap: x]":                                `master:1: xssh has no inventory source "ldap"`,
		master + "ext_inventory: [yaml: missing]":                          "master:1: the inventory source yaml: open missing",
		master + "ext_inventory: [cmd: 'true']":                            "true printed nothing",
		master + "ext_inventory: [cmd: 'echo {}; false']":                  "exited with status 1",
		master + "ext_inventory: [cmd: {command: sleep 9, timeout: 0.05}]": "sleep timed out after 50ms",
		yaml + "host: {a: x}":                                              `inv:1: an inventory has only hosts and groups, not "host"`,
		yaml + "hosts: [a]":                                                "inv:1: hosts must be a map",
		yaml + `{"hosts": {"a": {}, "a": {}}}`:                             "conflicting ID 'a'",
		yaml + "hosts: {a: }\ngroups:\n  web: [a, b]":                      `inv:3: the group "web" names "b", which is in no roster or inventory`,
		ansible + "[web\na":                                                `inv:1: the host "[web" has a bracket`,
		ansible + "[web:kids]":                                             "inv:1: the section [web:kids] must be",
		ansible + "a\n[web:vars]\nx=1":                                     `inv:2: there is no group "web"`,
		ansible + "[a:children]\nb\n[b:children]\na":                       "among its own children",
		ansible + "a ansible_port = 2":                                     "inv:1: word 2 of this line must be name=value",
		ansible + "a ansible_host=x\na ansible_host=y":                     `inv:2: the host id "a" is repeated`,
		ansible + "a[1:999][1:999]":                                        "more than 100000 hosts",
		ansible + "a[5:1]":                                                 "has the range [5:1]",
		ansible + "\na ansible_port=ssh":                                   `inv:2: port of the host "a" must be`,
		ansible + "web:\n  a: {}":                                          `inv:2: the group "web" may have hosts, children and vars, not "a"`,
		ansible + "plugin: aws_ec2":                                        "cannot run inventory plugins",
	} {
		if got := report(t, txtar.Parse([]byte(text)).Files); !strings.Contains(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestBrokenRosterShowsNoPassword(t *testing.T) {
	for _, rest := range []string{"  user: [", "  user: {{ missing }}", "  user: {% bad"} {
		got := report(t, []txtar.File{{Name: "roster", Data: []byte("a:\n  passwd: hunter2\n" + rest)}})
		if !strings.Contains(got, "error: roster:") || strings.Contains(got, "hunter2") {
			t.Errorf("got %s", got)
		}
	}
}

func TestMasterlessTakesOnlyGroupsFromTheRoster(t *testing.T) {
	s, _ := newSite(t, txtar.Parse([]byte("-- roster --\nc: {port: bad, groups: [web]}\n-- minion --\next_inventory: [yaml: inv]\n-- inv --\nhosts: {a: }\ngroups: {web: [a, b], none: }")).Files, true)
	inventory, _, err := Read(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string][]string{"web": {"a", "b", "c"}, "none": {}}, inventory.Groups); diff != "" {
		t.Error(diff)
	}
}

func TestAdhoc(t *testing.T) {
	s, _ := newSite(t, []txtar.File{{Name: "master", Data: []byte("ssh_port: 2\nssh_user: x\nroster_defaults: {sudo: True, host: other, user: y}")}}, false)
	h, err := adhocHost(t.Context(), s, "me@example.com")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{"example.com", "example.com", "me", 2, true, 65.0}, []any{h.ID, h.Address, h.User, h.Port, h.Sudo, h.Timeout}); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkFlatRoster(b *testing.B) {
	for _, hosts := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			var text strings.Builder
			for i := range hosts {
				fmt.Fprintf(&text, "web%d:\n  host: 10.0.%d.%d\n  passwd: p%d\n  groups: [web]\n  grains: {rack: %d}\n", i, i/250, i%250, i, i%40)
			}
			s, _ := newSite(b, []txtar.File{{Name: "roster", Data: []byte(text.String())}}, false)
			for b.Loop() {
				if inventory, _, err := Read(b.Context(), s); err != nil || len(inventory.Hosts) != hosts {
					b.Fatal(err)
				}
			}
		})
	}
}
