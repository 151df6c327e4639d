package pkgmgr

import (
	"cmp"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestVersionOrder(t *testing.T) {
	// Each list rises; versions joined by = are equal.
	for rising, compare := range map[string]func(a, b string) int{
		"1.0~~ 1.0~rc1 1.0=1.0-0=0:1.00 1.0-1~bpo 1.0-1 1.0-1+b1 1.0a 1.0+dfsg 1.0.1 1.9 1.10 99999999999999999999 1:0.1": compareDebian,
		"1.0~rc1-1 1.0-1=1_0-1 1.0-1.el9 1.0-10 1.0^git1-1 1.0a-1 1.0.1-1 1.10=1.010-5 1:0.1-1":                           compareRPM,
		"1.0a 1.0beta 1.0rc 1.0 1.0.a 1.0.1 1.1-1 1.1-2 1.2 1..1 1:0.1":                                                   comparePacman,
		"1.0_alpha 1.0_rc1 1.0=1.0-r0 1.0-r1 1.0-r10 1.0_p1 1.0a 1.0.1 1.01 1.02 1.09 1.1 1.10":                           compareAPK,
	} {
		for i, first := range strings.Fields(rising) {
			for j, second := range strings.Fields(rising) {
				for a := range strings.SplitSeq(first, "=") {
					for b := range strings.SplitSeq(second, "=") {
						if got := compare(a, b); got != cmp.Compare(i, j) {
							t.Errorf("compare(%s, %s) = %d, want %d", a, b, got, cmp.Compare(i, j))
						}
					}
				}
			}
		}
	}
}

func TestDebianOrderAgreesWithDpkg(t *testing.T) {
	dpkg := testkit.NeedProgram(t, "dpkg")
	random := rand.New(rand.NewPCG(1, 2))
	version := func() string {
		pieces, text := []string{"0", "1", "10", ".", "~", "+", "a", "Z", "-1"}, "1"
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 150 {
		a, b := version(), version()
		relation := []string{"lt", "eq", "gt"}[compareDebian(a, b)+1]
		if err := exec.Command(dpkg, "--compare-versions", a, relation, b).Run(); err != nil {
			t.Errorf("dpkg denies %s %s %s", a, relation, b)
		}
	}
}
