package iptables

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
)

// targetOptions is the options that belong to a target, and so must follow the jump.
const targetOptions = " add-set addr and-mark and-mask and-tos checksum-fill clamp-mss-to-pmtu clustermac ctevents ctmask del-set delude dst-pfx" +
	" ecn-tcp-remove exist expevents gateway hash-init hashmode helper hl-dec hl-inc hl-set honeypot label led-always-blink led-delay" +
	" led-trigger-id local-node map-set mask mss new nfmask nodst notrack on-ip on-port or-mark or-mask or-tos persistent prefix random" +
	" random-fully rateest-ewmalog rateest-interval rateest-name reject-with reset restore restore-mark reuse sack-perm save-mark selctx" +
	" shift src-pfx static strip-options tarpit timeout timestamp tname to total-nodes tproxy-mark ttl ttl-dec ttl-inc ttl-set type" +
	" wscale xor-mark xor-tos zone zone-orig zone-reply "

func ofTarget(option string) bool {
	family, _, hyphenated := strings.Cut(option, "-")
	return strings.Contains(targetOptions, " "+option+" ") ||
		hyphenated && option != "set-counters" && slices.Contains([]string{"hmark", "log", "nflog", "queue", "set", "to", "ulog"}, family)
}

// builder turns a state's keywords into the words of a rule, in the order that iptables needs.
type builder struct {
	left  *data.Map
	words []string
	err   error
}

// buildRule returns the arguments that describe a rule. A keyword that it does not know becomes the option of that name.
func buildRule(keywords *data.Map) ([]string, error) {
	b := builder{left: keywords.Copy()}
	b.take("if", "-i")
	b.take("of", "-o")
	matches := b.list("match")
	if !slices.Contains(matches, "policy") {
		b.take("proto", "-p")
	}
	b.take("protocol", "-p")
	for _, match := range matches {
		b.option("-m", match)
		if match == "recent" || match == "pknock" || match == "quota2" {
			b.take("name_", "--name")
		}
	}
	for _, set := range b.list("match-set") {
		b.words = append(b.words, "-m", "set")
		b.option("--match-set", set)
	}
	if b.left.Has("connstate") {
		b.need("state")
		b.take("connstate", "--state")
	}
	b.take("dport", "--dport")
	b.take("sport", "--sport")
	for _, key := range []string{"dports", "sports"} {
		if b.left.Has(key) {
			b.need("multiport")
			b.take(key, "--"+key)
		}
	}
	if b.left.Has("comment") {
		b.need("comment")
		b.words = append(b.words, "--comment", b.left.Text("comment"))
		b.left.Delete("comment")
	}
	if data.Truth(b.left.Get("set")) {
		b.take("set", "--match-set")
	}
	jump := builder{left: b.left}
	for _, key := range []string{"j", "jump", "target"} {
		jump.take(key, "--jump")
	}
	for _, key := range b.left.Keys() {
		switch name := data.Str(key); {
		case name == "" || name[0] == '-' || strings.ContainsAny(name, " ="):
			b.err = fmt.Errorf("%q is not the name of an option of iptables", name)
		case ofTarget(name):
			jump.targetOption(name, b.left.Text(key))
		case len(name) == 1:
			b.take(name, "-"+name)
		default:
			b.take(name, "--"+name)
		}
	}
	return append(b.words, jump.words...), errors.Join(b.err, jump.err)
}

// list takes a keyword that may have several values. Only the names of matches are split at commas.
func (b *builder) list(key string) []string {
	var items arg.Words
	var into any = &items
	if key != "match" {
		into = (*[]string)(&items)
	}
	if err := arg.Decode(into, b.left.Get(key)); err != nil {
		b.err = fmt.Errorf("the argument %q %w", key, err)
	}
	b.left.Delete(key)
	return items
}

func (b *builder) need(match string) {
	for i := 1; i < len(b.words); i++ {
		if b.words[i-1] == "-m" && b.words[i] == match {
			return
		}
	}
	b.words = append(b.words, "-m", match)
}

func cutNegation(value string) (string, bool) {
	for _, negation := range []string{"!", "not "} {
		if rest, ok := strings.CutPrefix(value, negation); ok {
			return strings.TrimSpace(rest), true
		}
	}
	return value, false
}

// take adds a keyword's option, if it was given. Negating one item of a list negates it all.
func (b *builder) take(key, option string) {
	if !b.left.Has(key) {
		return
	}
	items, negation := b.list(key), ""
	for i, item := range items {
		if plain, negated := cutNegation(item); negated {
			items[i], negation = plain, "!"
		}
	}
	b.option(option, negation+strings.Join(items, ","))
}

func (b *builder) option(option, value string) {
	value, negated := cutNegation(value)
	if negated {
		b.words = append(b.words, "!")
	}
	words, err := shlex.Split(value)
	if err != nil {
		b.err = fmt.Errorf("the value of %s: %w", option, err)
	}
	b.words = append(append(b.words, option), words...)
}

func (b *builder) targetOption(name, value string) {
	if value == "" || strings.ContainsAny(value[:1], `"'`) || strings.HasSuffix(name, "-set") {
		b.option("--"+name, value)
	} else {
		b.words = append(b.words, "--"+name, value)
	}
}
