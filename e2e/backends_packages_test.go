package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/test/testkit"
)

// Each part starts from a host that has only zz-base and the named files, given without their extension.
func (b *backend) startWith(files ...string) {
	b.t.Helper()
	script := `others=$(installed | cut -d' ' -f1 | grep -vx zz-base | sort -u); [ -z "$others" ] || drop $others`
	if len(files) > 0 {
		script += "; put /srv/" + strings.Join(files, ".$extension /srv/") + ".$extension"
	}
	b.sh(script)
}

func (b *backend) has(packages string) {
	b.t.Helper()
	b.prints("installed | sed '/^zz-base /d' | sort", packages)
}

func (b *backend) file(name string) string { return "/srv/" + name + "." + b.sh("echo $extension") }

// unsigned is what zypper needs to take a package file. pacman refuses it.
func (b *backend) unsigned() string {
	if b.is("zypper") {
		return " skip_verify=True"
	}
	return ""
}

func testInstallAndRemove(b *backend) {
	b.predicts("pkg.installed", "name=zz-tool", "zz-tool")
	b.has("")
	b.converges("pkg.installed", "name=x pkgs=[zz-tool,zz-old1,zz-old2]", "zz-old1 zz-old2 zz-tool")
	b.changes("pkg.installed", "name=zz-tool reinstall=True refresh=False", "zz-tool")
	b.returns("pkg.version", "zz-tool", `"1-1"`)
	b.returns("pkg.list_pkgs", "", `{"zz-old1": "1-1", "zz-base": "1-1"}`)
	b.returns("pkg.version_cmp", "1.10-1 1.9-1", "1")
	b.returns("pkg.normalize_name", "zz-tool", `"zz-tool"`)
	b.fails("pkg.installed", "name=zz-unmet refresh=False", "zz-nowhere")
	b.fails("pkg.installed", "name=zz-tool version='>=9' refresh=False", "the repositories have 1-1")

	b.changes("pkg.removed", "name=zz-old* version=9", "")
	b.predicts("pkg.removed", "name=zz-old*", "zz-old1 zz-old2")
	b.converges("pkg.removed", "name=zz-old*", "zz-old1 zz-old2")
	b.converges("pkg.purged", "name=zz-too?", map[bool]string{true: "installed removed", false: "zz-tool"}[b.is("apt")])
	b.has("")

	b.returns("pkg.install", "zz-old1,zz-old2", `{"zz-old1": {"old": "", "new": "1-1"}, "zz-old2": {"old": "", "new": "1-1"}}`)
	b.returns("pkg.remove", "zz-*1", `{"zz-old1": {"old": "1-1", "new": ""}}`)
	gone := `{"zz-old2": {"old": "1-1", "new": ""}}`
	if b.is("apt") {
		gone = `{"installed": ` + gone + `}`
	}
	b.returns("pkg.purge", "zz-old2", gone)
}

func testOneTransaction(b *backend) {
	b.startWith("ours/zz-core-1", "loose/zz-lib-1")
	sources := fmt.Sprintf(`name=x 'sources=[{zz-lib: %s}, {zz-app: %s}]'`, b.file("loose/zz-lib-2"), b.file("loose/zz-app-2"))
	b.converges("pkg.installed", sources+b.unsigned(), "zz-app zz-lib")
	b.has("zz-app 2-1; zz-core 1-1; zz-lib 2-1")
	if b.is("pacman") { // its repositories have one version
		return
	}
	b.converges("pkg.installed", `name=x 'pkgs=[{zz-core: 2-1}, {zz-plugin: 2-1}]'`, "zz-core zz-plugin")
	b.changes("pkg.installed", `name=x 'pkgs=[{zz-core: 1-1}, {zz-plugin: "<2"}, zz-tool]' refresh=False`, "zz-core zz-plugin zz-tool")
	b.has("zz-app 2-1; zz-core 1-1; zz-lib 2-1; zz-plugin 1-1; zz-tool 1-1")
}

func testNewestVersions(b *backend) {
	b.startWith("ours/zz-core-1")
	b.returns("pkg.latest_version", "zz-core zz-ranked zz-base", `{"zz-core": "3-1", "zz-ranked": "1-1", "zz-base": ""}`)
	b.returns("pkg.available_version", "zz-core refresh=False", `"3-1"`)
	b.returns("pkg.upgrade_available", "zz-core refresh=False", "true")
	b.returns("pkg.list_upgrades", "refresh=False", `{"zz-core": "3-1"}`)
	b.returns("pkg.list_repo_pkgs", "zz-core", map[bool]string{true: `{"zz-core": ["3-1"]}`, false: `{"zz-core": ["3-1", "2-1", "1-1"]}`}[b.is("pacman")])
	// A repository of lower priority has a newer zz-ranked.
	b.converges("pkg.latest", "name=x pkgs=[zz-core,zz-ranked]", "zz-core zz-ranked")
	b.has("zz-core 3-1; zz-ranked 1-1")

	b.startWith("ours/zz-core-1")
	b.predicts("pkg.uptodate", "name=x", "zz-core")
	b.converges("pkg.uptodate", "name=x", "zz-core")
	b.startWith("ours/zz-core-1")
	b.changes("pkg.uptodate", "name=x pkgs=[zz-co*,zz-tool]", "zz-core")
	b.startWith("ours/zz-core-2")
	b.returns("pkg.upgrade", "refresh=False", `{"zz-core": {"old": "2-1", "new": "3-1"}}`)
}

func testNames(b *backend) {
	b.startWith()
	b.converges("pkg.installed", "name=zz-mta refresh=False", "zz-mailer")
	// As a regular expression, this would match zz-tool3.11.
	b.fails("pkg.installed", "name=zz-tool3.1 refresh=False", "zz-tool3.1")
	b.has("zz-mailer 1-1")
	b.startWith("loose/zz-mailer-0")
	b.converges("pkg.latest", "name=zz-mta refresh=False", "zz-mailer")
	b.has("zz-mailer 1-1")
	if !b.is("dnf", "zypper") {
		return
	}
	b.startWith("loose/zz-level-1.x86_64_v2", "ours/zz-both-1.i686")
	b.returns("pkg.version", "zz-level zz-both zz-both.i686", `{"zz-level": "1-1", "zz-both": "", "zz-both.i686": "1-1"}`)
	b.converges("pkg.removed", "name=zz-level", "zz-level")
	// zypper keeps one architecture of a name.
	b.converges("pkg.installed", "name=zz-both refresh=False", map[bool]string{true: "zz-both", false: "zz-both zz-both.i686"}[b.is("dnf")])
	b.prints("rpm -q zz-both.x86_64", "zz-both-1-1.x86_64")
}

func testHolds(b *backend) {
	b.startWith("ours/zz-core-1", "ours/zz-tool-1")
	if b.is("pacman") {
		b.fails("pkg.held", "name=zz-core", "cannot hold")
		return
	}
	b.converges("pkg.held", "name=zz-core", "zz-core")
	b.changes("pkg.uptodate", "name=x", "")
	b.changes("pkg.installed", "name=zz-core version=2-1 update_holds=True refresh=False", "zz-core")
	b.returns("pkg.list_holds", "", `["zz-core"]`)
	b.converges("pkg.unheld", "name=zz-c*", "zz-core")
	b.returns("pkg.hold", "zz-tool", `{"zz-tool": {"changes": {"old": "install", "new": "hold"}}}`)
	b.returns("pkg.unhold", "zz-tool", `{"zz-tool": {"changes": {"old": "hold", "new": "install"}}}`)
}

func testUnreachableRepository(b *backend) {
	b.startWith("ours/zz-core-3")
	b.sh("unreachable http://127.0.0.1:@CLOSED@/")
	defer b.sh("reachable")
	b.fails("pkg.latest", "name=zz-core", map[bool]string{true: "127.0.0.1", false: "gone"}[b.is("apt")])
	b.fails("pkg.uptodate", "name=x refresh=True", map[bool]string{true: "127.0.0.1", false: "gone"}[b.is("apt")])
	if !b.is("apt", "dnf") { // for the others, the refresh itself fails
		return
	}
	b.refuses("pkg.list_upgrades", "", "could not be fetched")
	b.refuses("pkg.refresh_db", "failhard=True", "could not be fetched")
	if got := b.changes("pkg.installed", "name=zz-tool", "zz-tool"); !strings.Contains(fmt.Sprint(got.Warnings), "could not be fetched") {
		b.t.Errorf("installing gave the warnings %q", got.Warnings)
	}
	b.changes("pkg.latest", "name=zz-core refresh=False", "")
}

func testRepositories(b *backend) {
	b.startWith()
	if b.is("pacman") {
		b.fails("pkgrepo.managed", "name=extra", "not those of Arch")
		return
	}
	b.sh("build extra zz-extra 1; publish extra; rm $repositories/extra.*")
	name, settings := "name=extra", " baseurl=file:///srv/extra gpgcheck=0"
	if b.is("apt") {
		name, settings = "'name=deb [trusted=yes] file:/srv/extra ./'", " file=/etc/apt/sources.list.d/extra.list"
	}
	b.converges("pkgrepo.managed", name+settings, "repo")
	b.changes("pkg.installed", "name=zz-extra", "zz-extra")
	b.converges("pkgrepo.absent", name, "repo")
	b.startWith()
	b.fails("pkg.installed", "name=zz-extra", "zz-extra")
}

func testApt(b *backend) {
	b.startWith("ours/zz-tool-1")
	b.sh("take_lock 1.5")
	b.changes("pkg.held", "name=zz-tool", "zz-tool")

	b.sh("take_lock 60")
	stopped := b.step(`here $XSSH -c etc web1 state.single pkg.installed zz-old1 refresh=False >out 2>&1 &
while kill -0 $! && ! grep -q "waiting for another process" out; do sleep 0.1; done; kill $!; wait; cat out`)
	if b.sh("kill $(cat /run/locked)"); !strings.Contains(stopped.stdout, "stopped during the wait for the lock") {
		b.t.Errorf("a run that was stopped while it waited for the lock printed:\n%s", stopped.stdout)
	}
	b.has("zz-tool 1-1")

	// The state fails, but has held one package.
	if got := b.single("pkg.held", "name=x pkgs=[zz-base,zz-nowhere]"); *got.Result || got.changed() != "zz-base" {
		b.t.Errorf("holding a known and an unknown package gave %+v", got)
	}
	b.returns("pkg.refresh_db", "", `{"file:/srv/ours ./ InRelease": false}`)

	b.sh("touch -d yesterday /var/lib/apt/lists; build ours zz-new 1; publish ours; unreachable http://127.0.0.1:@CLOSED@/")
	for range 2 { // the first refresh does not make the lists young
		b.fails("pkg.latest", "name=zz-tool cache_valid_time=3600", "could not be fetched")
	}
}

func testDnf(b *backend) {
	b.startWith("ours/zz-former-1")
	b.refuses("pkg.upgrade", "obsoletes=False", "all the same")
	b.has("zz-former 1-1")
	b.returns("pkg.upgrade", "", `{"zz-successor": {"new": "1-1"}}`)
	b.has("zz-successor 1-1")
	b.startWith()
	b.converges("pkg.installed", "name=zz-former", "zz-successor")
	b.changes("pkg.latest", "name=zz-former refresh=False", "")
	b.sh("build ours zz-successor 3 replaces=zz-former; publish ours")
	b.changes("pkg.latest", "name=zz-former", "zz-successor")
	b.fails("pkg.removed", "name=@zz-group", "name its packages")
	b.sh("echo exclude=zz-tool >>/etc/dnf/dnf.conf")
	b.changes("pkg.installed", "name=zz-tool disableexcludes=all refresh=False", "zz-tool")
}

func testZypper(b *backend) {
	b.sh("for version in 1 2; do build ours zz-sold $version vendor=us; done; build ours zz-sold 3 vendor=them; publish ours")
	b.startWith("ours/zz-sold-1", "loose/zz-shell-1")
	b.converges("pkg.latest", "name=zz-sold", "zz-sold")
	b.has("zz-shell 1-1; zz-sold 2-1")
	if got := b.changes("pkg.installed", "name=zz-script", "zz-script"); !strings.Contains(fmt.Sprint(got.Warnings), "no room for the cache") {
		b.t.Errorf("a failed script gave the warnings %q", got.Warnings)
	}
	b.sh("rm $repositories/*")
	b.changes("pkg.installed", "name=x skip_verify=True 'sources=[{zz-lib: /srv/loose/zz-lib-1.rpm}]'", "zz-lib")
}

func testPacman(b *backend) {
	b.startWith("ours/zz-member1-1")
	b.predicts("pkg.installed", "name=zz-group", "zz-member2")
	b.converges("pkg.installed", "name=zz-group", "zz-member2")
	b.startWith()
	b.sh("rm -r /var/lib/pacman/sync")
	b.converges("pkg.installed", "name=zz-group", "zz-member1 zz-member2")
	b.converges("pkg.removed", "name=x pkgs=[zz-group,zz-nowhere]", "zz-member1 zz-member2")
	b.has("")

	b.startWith("ours/zz-core-1")
	b.predicts("pkg.installed", "name=zz-tool refresh=False", "zz-tool")
	b.predicts("pkg.installed", "name=zz-tool", "zz-core zz-tool")
	b.changes("pkg.installed", "name=zz-tool", "zz-core zz-tool")

	b.sh("touch /var/lib/pacman/db.lck")
	b.fails("pkg.removed", "name=zz-tool", "no process holds /var/lib/pacman/db.lck")

	random := rand.New(rand.NewPCG(1, 2))
	version := func() string {
		pieces, text := []string{"0", "1", "10", ".", ".", "_", "+", "a", "rc", "-1"}, "1"
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	pacman, script := testkit.Must(pkgmgr.For("Arch", pkgmgr.Host{})), ""
	for range 300 {
		first, second := version(), version()
		script += fmt.Sprintf("[ $(vercmp %s %s) = %d ] || echo %[1]s %[2]s\n", first, second, pacman.Compare(first, second))
	}
	if wrong := b.sh(script); wrong != "" {
		b.t.Errorf("vercmp orders these otherwise:\n%s", wrong)
	}
}
