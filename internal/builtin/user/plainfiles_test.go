package user

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/account"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestPlainFiles(t *testing.T) {
	ctx, db := t.Context(), plainFiles{root: t.TempDir()}
	must := func(errs ...error) {
		t.Helper()
		for _, err := range errs {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	files := func() (text string) {
		for _, name := range []string{"passwd", "group"} {
			content, _ := os.ReadFile(filepath.Join(db.root, "etc", name))
			text += string(content)
		}
		return text
	}
	must(
		os.Mkdir(db.root+"/etc", 0o755),
		os.WriteFile(db.root+"/etc/passwd", []byte("# kept\nroot:x:0:0::/:/bin/sh"), 0o644),
		db.AddGroup(ctx, newGroup{Name: "crew"}),
		db.AddUser(ctx, newUser{Name: "ana"}),
		db.AddUser(ctx, newUser{Name: "svc", System: true, Group: "crew", Shell: "/bin/false"}),
		db.AddUser(ctx, newUser{Name: "gone"}),
		db.SetMembers(ctx, "crew", []string{"gone", "svc"}),
		db.SetGroups(ctx, "ana", []string{"crew"}),
		db.SetGID(ctx, "crew", 3000, false),
		db.DeleteUser(ctx, "gone", false, false),
		db.ChangeUser(ctx, account.User{Name: "ana", UID: 1000}, account.User{Name: "anna", UID: 1000, GID: 1001, Gecos: "A", Home: "/a", Shell: "/s"}, false),
		db.ChangeShadow(ctx, Shadow{}, Shadow{"anna", "$6$x", [...]int{5, 0, 90, 7, unset, unset}}),
	)
	want := "# kept\nroot:x:0:0::/:/bin/sh\nanna:x:1000:1001:A:/a:/s\nsvc:x:100:3000::/home/svc:/bin/false\ncrew:x:3000:svc,anna\nana:x:1001:\n"
	if diff := cmp.Diff(want, files()); diff != "" {
		t.Error(diff)
	}
	entry, _, err := findShadow(db.root+"/etc/shadow", "anna")
	if info, _ := os.Stat(db.root + "/etc/shadow"); err != nil || info.Mode() != 0o600 || strings.Join(entry.row(), ":") != "anna:$6$x:5:0:90:7:::" {
		t.Errorf("shadow has %v and the mode %v: %v", entry, info.Mode(), err)
	}

	for words, err := range map[string]error{
		"already used by the user anna":  db.AddUser(ctx, newUser{Name: "bo", UID: arg.Some(ID(1000))}),
		"group nosuch":                   db.AddUser(ctx, newUser{Name: "bo", Group: "nosuch"}),
		"already used by the group crew": db.AddGroup(ctx, newGroup{Name: "deck", GID: arg.Some(ID(3000))}),
		"user nosuch":                    db.SetMembers(ctx, "crew", []string{"nosuch"}),
		"primary group of svc":           db.DeleteGroup(ctx, "crew"),
		"cannot be purged":               db.DeleteUser(ctx, "root", true, true),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an error with %q", err, words)
		}
	}
	if diff := cmp.Diff(want, files()); diff != "" {
		t.Errorf("a refused change was written:\n%s", diff)
	}
}

func TestParallelAdditionsAreAllKept(t *testing.T) {
	db := plainFiles{root: t.TempDir()}
	if err := os.Mkdir(db.root+"/etc", 0o755); err != nil {
		t.Fatal(err)
	}
	var adding sync.WaitGroup
	for i := range 8 {
		adding.Go(func() {
			if err := db.AddGroup(t.Context(), newGroup{Name: fmt.Sprint("g", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	if text, _ := os.ReadFile(db.root + "/etc/group"); strings.Count(string(text), "\n") != 8 {
		t.Errorf("the groups are\n%s", text)
	}
}

func TestHomeIsMadeFromTheSkeleton(t *testing.T) {
	host := statetest.New(t)
	host.Write("etc/skel/.profile", "ours")
	host.Write("home/old/kept", "theirs")
	for _, name := range []string{"new", "old"} {
		if err := (plainFiles{host.Dir}).createHome(t.Context(), host.Path("home/"+name), fmt.Sprint(os.Getuid()), fmt.Sprint(os.Getgid())); err != nil {
			t.Fatal(err)
		}
	}
	host.Want("home/new/.profile", "ours")
	if left, _ := os.ReadDir(host.Path("home/old")); len(left) != 1 {
		t.Errorf("a home that was there now holds %v", left)
	}
}
