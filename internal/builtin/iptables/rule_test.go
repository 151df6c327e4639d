package iptables

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
)

func TestBuildRule(t *testing.T) {
	for want, keywords := range map[string][]any{
		"-p|tcp|-m|state|--state|NEW|--dport|22|--jump|ACCEPT":            {"jump", "ACCEPT", "dport", 22, "match", "state", "connstate", "NEW", "proto", "tcp"},
		"-p|udp|-m|multiport|!|--dports|1,2|!|--source|10.0.0.1":          {"source", "not 10.0.0.1", "dports", []any{1, "!2"}, "protocol", "udp"},
		`-m|comment|--comment|say "hi" -j|--jump|LOG|--log-prefix|in: `:   {"log-prefix", "in: ", "target", "LOG", "comment", `say "hi" -j`},
		"-i|notes0|-m|recent|--name|ssh|--set|--tcp-flags|SYN,ACK|SYN|-f": {"if", "notes0", "match", "recent", "name_", "ssh", "set", nil, "tcp-flags", "SYN,ACK SYN", "f", ""},
	} {
		words, err := buildRule(data.NewMap(keywords...))
		if diff := cmp.Diff(want, strings.Join(words, "|")); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

func TestNullInAListOfRulesIsTheDefault(t *testing.T) {
	s := rules{rule: rule{Save: saving{on: true}}, action: "append", Rules: []*data.Map{data.NewMap("chain", "INPUT", "save", nil, "syn", nil)}}
	if list, err := s.build(); err != nil || !list[0].Save.on || strings.Join(list[0].words, " ") != "--syn" {
		t.Errorf("got %+v, %v", list, err)
	}
}
