package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/salt/render/filters"
)

// generateSecret returns random words between awkward characters. No escaping changes a word, so finding one shows a leak.
func generateSecret(random *rand.Rand) (secret string, words []string) {
	between := []string{" ", " ", " ", `"`, "'", `\`, "&", "<", "%", "/", "+", "=", ": ", " #", "é", "ж", "😀", "\t", "\n", "$", "{"}
	for i := range 2 + random.IntN(14) {
		word := make([]byte, 7)
		for j := range word {
			word[j] = "ghijkmopqsvwyz"[random.IntN(14)]
		}
		if words = append(words, string(word)); i > 0 {
			secret += between[random.IntN(len(between))]
		}
		secret += string(word)
	}
	return secret, words
}

// filterings returns an expression for each way in which a filter takes a secret without touching
// the host, and the long runs of letters and digits that it prints for this secret and not for another.
func filterings(t *testing.T, secret string) (expressions, traces []string) {
	printed := func(expression, secret string) (string, error) {
		env := module.NewEnv(data.Target{})
		env.Pillar.Set("s", secret)
		env.Host = func(context.Context, string, arg.List) (data.Value, error) { return nil, errors.New("no host") }
		return render.Text(t.Context(), env, "jinja", render.Source{Text: "{{ " + expression + " }}"})
	}
	for _, name := range slices.Sorted(maps.Keys(filters.Library().Filters)) {
		for _, shape := range []string{"pillar.s|%s", "[pillar.s]|%s", "{'k': pillar.s}|%s", "pillar.s|%s(7)", "pillar.s|%s('g', '-')"} {
			if (name == "permutations" || strings.HasPrefix(name, "combinations")) && strings.HasPrefix(shape, "pillar") {
				continue // a secret's characters have too many
			}
			expression := fmt.Sprintf(shape, name)
			text, err := printed(expression, secret)
			if err != nil {
				continue
			}
			expressions = append(expressions, expression)
			if again, _ := printed(expression, secret); again != text {
				continue // it is random
			}
			other, _ := printed(expression, "another one")
			for _, run := range strings.FieldsFunc(text, func(r rune) bool { return !strings.ContainsRune(alphanumerics, r) }) {
				if len(run) >= 12 && !strings.Contains(other, run) {
					traces = append(traces, run)
				}
			}
		}
	}
	if len(expressions) < 100 {
		t.Fatalf("only %d expressions render", len(expressions))
	}
	return expressions, traces
}

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func TestNoGeneratedSecretIsPrinted(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 1))
	for round, format := range output.Formats() {
		secret, words := generateSecret(random)
		expressions, traces := filterings(t, secret)
		var sls, template strings.Builder
		for i, expression := range expressions {
			fmt.Fprintf(&sls, "f%d: {test.configurable_test_state: [comment: {{ (%s)|string|json }}]}\n", i, expression)
			fmt.Fprintf(&template, "f%d={{ %s }}\n", i, expression)
		}
		for _, serializer := range []string{"yaml", "json", "toml", "configparser", "keyvalue"} {
			dataset := "{section: {pw: {{ pillar.s|json }} } }"
			if serializer == "keyvalue" {
				dataset = "{pw: {{ pillar.s|json }} }"
			}
			fmt.Fprintf(&sls, "@DIR@/%s: {file.serialize: [serializer: %[1]s, show_changes: True, dataset: %s]}\n", serializer, dataset)
			fmt.Fprintf(&sls, "cat @DIR@/%s: cmd.run\n", serializer)
		}
		sls.WriteString(`
@DIR@/all: {file.managed: [source: salt://all.j2, template: jinja, show_changes: True]}
{{ ("@DIR@/dir-" ~ pillar.s)|json }}: {file.directory: [makedirs: True]}
{{ pillar.s|json }}: test.fail_with_changes
{% do salt['log.warning'](pillar.s) %}`)
		v := newVault(t, map[string]string{"salt/app.sls": sls.String(), "salt/all.j2": template.String(), "all": "\n", "yaml": "\n", "json": "\n", "toml": "\n"})
		v.write("pillar/vault.sls", "#!yaml|age\ns: "+v.sealed(secret))
		shown := v.local(exitFailed, "state.apply", "app", "--out", format, "-l", "debug", "--log-file", v.path("log"),
			"--report", v.path("r.json"), "--report", v.path("r.xml"), "--report", v.path("r.html"))
		wantParts(t, v.read("all"), words...)
		wantParts(t, v.read("r.json"), "hidden", "+f0=")
		for name, text := range map[string]string{format: shown, "log": v.read("log"), "JSON": v.read("r.json"), "JUnit": v.read("r.xml"), "HTML": v.read("r.html")} {
			for _, trace := range slices.Concat(words, slices.Compact(slices.Sorted(slices.Values(traces)))) {
				if at := strings.Index(text, trace); at >= 0 {
					t.Fatalf("round %d, secret %q: %s shows %s in\n%s", round, secret, name, trace, text[max(0, at-300):min(len(text), at+200)])
				}
			}
		}
	}
}
