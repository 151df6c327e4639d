package cli

import (
	"strings"
	"testing"
)

func TestMineAsksEachHostOnce(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config": "mine_functions: {where: {mine_function: grains.get, key: id}}",
		"roster": `
lb1: {user: root}
lb2: {user: root}
web1: {mine_functions: {token: [{mine_function: cmd.run}, 'echo web1 | tee -a @DIR@/asked']}}
web2: {user: root}
gone: {port: 9}`,
		"pillar/top.sls":   "base: {web2: [mine], 'lb*': [peers]}",
		"pillar/mine.sls":  "mine_functions: {token: [{mine_function: cmd.shell}, 'echo web2 | tee -a @DIR@/asked']}",
		"pillar/peers.sls": `peers: {{ salt.saltutil.runner('mine.get', tgt='lb*', fun='where').values() | list }}`,
		"salt/lb.sls": `
@DIR@/{{ grains.id }}:
  file.managed:
    - source: salt://lb.j2
    - template: jinja
    - context: {early: {{ salt['mine.get']('web*', 'token') | json }}}`,
		"salt/lb.j2":    "{{ early }} {{ salt['mine.get']('web* or lb*', 'token', 'compound') }} {{ pillar.peers }}",
		"salt/nosy.sls": "@DIR@/nosy: {file.managed: [source: salt://nosy.j2, template: jinja]}",
		"salt/nosy.j2":  "{{ salt['mine.get']('web2', 'pillar.items') }}",
	})
	f.run(exitOK, "lb*", "state.apply", "lb", "queue=True")
	const tokens = "{'web1': 'web1', 'web2': 'web2'}"
	for _, id := range []string{"lb1", "lb2"} {
		if got := f.read(id); got != tokens+" "+tokens+" ['lb1', 'lb2']" {
			t.Errorf("%s has %s", id, got)
		}
	}
	if asked := strings.Fields(f.read("asked")); len(asked) != 2 {
		t.Errorf("the hosts were asked %v", asked)
	}
	wantParts(t, f.results(exitFailed, "lb1", "mine.get", "*", "where")["lb1"], "gone gave no answer")
	wantParts(t, f.results(exitFailed, "lb1", "state.apply", "nosy")["lb1"], "only for what is in mine_functions")
}
