package match

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
)

func web1() Subject {
	m, l := data.NewMap, data.NewList
	return Subject{
		Target: data.Target{ID: "web1", Groups: []string{"canary", "stores"}, Grains: m(
			"roles", l("cache", "Queue"), "site", m("zone", "north-2", "racks", l(4, 9)), "canary", true, "empty", m(),
			"url", "http://a:81", "ipv4", l("10.20.3.4"), "ipv6", l("fd00:5::9"), "disks", l(m("kind", "ssd")),
		)},
		Pillar: m("team", m("name", "search")),
		Opts: m("inventory_groups", m("canary", nil, "idle", nil), "nodegroups", m(
			"fronts", "web* and G@roles:cache", "ids", l("db1", "web1"), "stores", "db*", "either", "web1 or db1",
			"outer", "N@fronts and not N@idle", "loop", "N@loop2", "loop2", "N@loop", "regexp", `web\d`, 2024, "web1",
		)),
	}
}

func TestMatches(t *testing.T) {
	for want, expressions := range map[bool][]string{
		true: {
			"glob web?", "pcre (web|db)", "list db1,web1", "grain roles:queue", "grain site:zone:north-*", "grain site:racks:9",
			"grain site:zone", "grain canary:true", "grain url:http://a:81", "grain disks:kind:ssd", "grain site:*:north-2",
			"grain *:cache", `grain_pcre site:zone:(north|east)-\d`, "pillar team:name:s*", "pillar_pcre team:name:s.a",
			"pillar_exact team:name:SEARCH", "ipcidr 10.20.0.0/16", "ipcidr 10.20.0.0/255.255.0.0", "ipcidr 10.20.3.4", "ipcidr fd00:5::/64",
			"compound * not db1", "compound web1 or db1 and nothing", "compound not ( db1 or db2 )", "compound G|@url|http://a:81",
			"nodegroup fronts", "nodegroup ids", "nodegroup outer", "nodegroup canary", "nodegroup stores", "nodegroup regexp", "nodegroup 2024",
		},
		false: {
			"glob WEB*", "glob web", "pcre eb", "list web,web11", "grain absent:*", "grain empty:*", "grain roles", "grain_pcre site:zone:orth",
			"pillar_exact team:name:s*", "ipcidr 10.21.0.0/16", "ipcidr 10.20.3.4/16", "ipcidr nonsense",
			"compound ( web1 or db1 ) and nothing", "compound (web1 or db1)", "compound web1 web1", "compound and web1", "compound web1 or",
			"compound ( web1", "compound ", "compound N@either and not web1", "nodegroup idle", "nodegroup loop",
		},
	} {
		for _, text := range expressions {
			kind, expression, _ := strings.Cut(text, " ")
			if got, err := Matches(kind, expression, web1()); got != want || err != nil {
				t.Errorf("%s = %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	for expression, want := range map[string]error{
		"web* and not N@idle": nil,
		"* or N@front":        ErrUnknownGroup,
		"not N@front":         ErrUnknownGroup,
		"N@loop":              ErrMalformed,
		"a b":                 ErrMalformed,
		"G@os":                ErrMalformed,
		"S@10.0.0.1/8":        ErrMalformed,
	} {
		if err := Validate("compound", expression, web1().Opts); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", expression, err, want)
		}
	}
	for kind, expression := range map[string]string{"grains": "a:b", "pcre": "(", "compound": "R@%cluster"} {
		if _, err := Matches(kind, expression, web1()); err == nil {
			t.Errorf("%s %s: no error", kind, expression)
		}
	}
}

func TestGroups(t *testing.T) {
	got, err := Groups(web1())
	if diff := cmp.Diff([]string{"fronts", "ids", "stores", "either", "outer", "regexp", "2024", "canary"}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestWhatIsUnknownLeavesOnlySomeTargetsUndecided(t *testing.T) {
	host := web1()
	host.GroupsUnknown, host.GrainsUnknown = true, true
	for expression, want := range map[string]string{
		"N@canary": "true", "N@idle or web1": "true", "N@either": "true", "N@idle and db1": "false", "not N@ids": "false", "I@team:name:x": "false",
		"N@idle": "undecided", "not N@idle": "undecided", "web1 and N@idle": "undecided", "N@fronts": "undecided",
		"G@roles:x or db1": "undecided", "S@10.0.0.0/8": "undecided",
	} {
		matched, err := Strict("compound", expression, host)
		got := strconv.FormatBool(matched)
		if errors.Is(err, ErrUndecided) && !matched {
			got, err = "undecided", nil
		}
		if got != want || err != nil {
			t.Errorf("%s is %s, %v; want %s", expression, got, err, want)
		}
	}
}
