package random

import (
	"math/big"
	"regexp"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestSeededDrawsAreSalts(t *testing.T) {
	hundred := new(data.List)
	for i := range 100 {
		hundred.Append(i)
	}
	moduletest.Check(t, []moduletest.Case{
		{Function: "random.seed", Args: arg.Of(60), Want: "52"},
		{Function: "random.rand_int", Args: arg.Of(1, 1000, "x"), Want: "646"},
		{Function: "random.rand_int", Args: arg.Of(1, 1000, []byte("x")), Want: "646"},
		{Function: "random.rand_int", Args: arg.Of(1, 1000, -5), Want: "638"},
		{Function: "random.rand_int", Args: arg.Of(0, int64(1)<<40, new(big.Int).Lsh(big.NewInt(1), 70)), Want: "1075524520399"},
		{Function: "random.rand_int", Args: arg.Of(1, 1000, 1.5), WantErr: "the seed must be an integer or text, not a decimal number"},
		{Function: "random.rand_int", Args: arg.Of(2, 1), WantErr: "cannot draw a number from 2 to 1"},
		{Function: "random.shuffle", Args: arg.Of([]int{1, 2, 3, 4, 5}, "x"), Want: "[4, 3, 1, 5, 2]"},
		{Function: "random.shuffle", Args: arg.Of("abcde", "x"), Want: "['d', 'c', 'a', 'e', 'b']"},
		{Function: "random.shuffle", Args: arg.Of(data.NewMap("a", 1)), WantErr: "must be a list or text, not a map"},
		{Function: "random.sample", Args: arg.Of(hundred, 3, "x"), Want: "[55, 92, 35]"},
		{Function: "random.sample", Args: arg.Of(hundred, 8, "x"), Want: "[55, 92, 35, 15, 5, 47, 63, 94]"},
		{Function: "random.sample", Args: arg.Of([]int{1}, 2), WantErr: "cannot draw 2 items from 1"},
	})
}

func TestTextsAndHashes(t *testing.T) {
	moduletest.Check(t, []moduletest.Case{
		{Function: "random.get_str", Args: arg.Of(3, "x"), Want: "xxx"},
		{Function: "random.hash", Args: arg.Of("a", "md5"), Want: "0cc175b9c0f1b6a831c399e269772661"},
		{Function: "random.str_encode", Args: arg.Of("a b"), Want: "YSBi"},
		{Function: "random.shadow_hash", Args: arg.Of("salt", "secret", "sha256"), Want: "$5$salt$kpa26zwgX83BPSR8d7w93OIXbFt/d3UOTZaAu5vsTM6"},
		{Function: "random.shadow_hash", Args: arg.Of("salt", "secret"),
			Want: "$6$salt$egUxKNxDs8kPfh8iPMNcosMhb2eWah6d3R44JDm5Rj/j/XWR5E33QPd0YmHXoDHOIDR6kL5D3JcQcz0O8FHE00"},
	})
	draw := func() string {
		return data.Str(testkit.Must(module.NewEnv(data.Target{}).Call(t.Context(), "random.get_str", arg.List{Keywords: data.NewMap("punctuation", false)})))
	}
	if first := draw(); !regexp.MustCompile(`^[a-zA-Z0-9]{20}$`).MatchString(first) || first == draw() {
		t.Errorf("got %q, or the same twice", first)
	}
}
