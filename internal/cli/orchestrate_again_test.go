package cli

import "testing"

func TestAnOrchestrationMakesUpForTheReactionsThatItOwes(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{
		"other":          "a: {user: root}\n",
		"salt/app.sls":   "'@DIR@/{{ grains.id }}.conf': {file.managed: [contents: new]}",
		"salt/stuck.sls": "stuck: test.fail_without_changes",
		"salt/orch.sls": `
deploy: {salt.state: [tgt: {{ pillar.host }}, sls: {{ pillar.get('sls', 'app') }}]}
gate: {test.configurable_test_state: [changes: False, result: {{ pillar.get('open', True) }}, failhard: True]}
restart: {salt.function: [name: cmd.run, tgt: {{ pillar.host }}, arg: ['echo {{ pillar.host }} >> @DIR@/restarts'], onchanges: [deploy]]}
notify: {cmd.wait: [name: 'echo told {{ pillar.host }} >> @DIR@/restarts', watch: [deploy]]}
`})
	f.write("b.conf", "new\n")
	f.orchestrate(exitFailed, "pillar={host: a, open: False}")
	f.orchestrate(exitFailed, "pillar={host: b, sls: stuck}") // it changes nothing, and so owes nothing
	f.orchestrate(exitOK, "pillar={host: b}")
	f.orchestrate(exitOK, "pillar={host: a}", "--roster-file", f.path("other"))
	steps, _ := f.orchestrate(exitOK, "pillar={host: a}", "test=True")
	wantSteps(t, steps, "deploy ok a:ok", "gate ok", "restart changed a:changed", "notify changed")
	f.wantNoFile("restarts")

	for range 2 {
		f.orchestrate(exitOK, "pillar={host: a}")
		if got := f.read("restarts"); got != "a\ntold a\n" {
			t.Fatalf("the reactions: %q", got)
		}
	}
}

func TestRetryOfAnOrchestrationIsNoEmptySuccess(t *testing.T) {
	t.Parallel()
	f := newOrchestration(t, map[string]string{"salt/orch.sls": `
first: {salt.function: [name: test.ping, tgt: a]}
gate: test.fail_without_changes
second: {salt.function: [name: test.ping, tgt: {{ pillar.next }}, require: [gate]]}
`})
	f.orchestrate(exitFailed, "pillar={next: b}")
	if got := f.results(exitOK, "*", "test.ping", "--retry", f.path("r.json")); len(got) != 1 || got["b"] != "true" {
		t.Errorf("retried: %v", got)
	}
	f.orchestrate(exitFailed, "pillar={next: nowhere}")
	_, stderr := f.run(exitUsage, "*", "test.ping", "--retry", f.path("r.json"))
	wantParts(t, stderr, "run the orchestration again")
}
