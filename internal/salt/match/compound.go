package match

import (
	"errors"
	"strings"

	"github.com/xssh/xssh/internal/base/memo"
)

var engines = map[byte]string{
	'G': "grain", 'P': "grain_pcre", 'I': "pillar", 'J': "pillar_pcre",
	'L': "list", 'N': "nodegroup", 'S': "ipcidr", 'E': "pcre", 'R': "range",
}

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

func parseWordsOnce(words []string) (predicate, error) {
	type key string
	return memo.Get(&parsed, key(strings.Join(words, "\x00")), func() (predicate, error) { return parseWords(words) })
}

func parseWords(words []string) (predicate, error) {
	p := parser{text: strings.Join(words, " "), rest: words}
	test, err := p.either()
	if err == nil && len(p.rest) > 0 {
		err = malformed(p.text, `expected "and" or "or" before %q`, p.rest[0])
	}
	return test, err
}

type parser struct {
	text string
	rest []string
}

func (p *parser) at(word string) bool { return len(p.rest) > 0 && p.rest[0] == word }

func (p *parser) take(word string) bool {
	found := p.at(word)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) either() (predicate, error) {
	left, err := p.both()
	for err == nil && p.take("or") {
		var right predicate
		right, err = p.both()
		left = combine(left, right, true)
	}
	return left, err
}

func (p *parser) both() (predicate, error) {
	left, err := p.negation()
	// "a not b" means "a and not b".
	for err == nil && (p.take("and") || p.at("not")) {
		var right predicate
		right, err = p.negation()
		left = combine(left, right, false)
	}
	return left, err
}

// combine is "or" if one true side decides it, and "and" if a false one does.
// It always tries both, so that an unknown group is a fault for every host alike.
func combine(left, right predicate, deciding bool) predicate {
	return func(e evaluation) (bool, error) {
		var doubt error
		decided := false
		for _, side := range [...]predicate{left, right} {
			switch matched, err := side(e); {
			case err == nil:
				decided = decided || matched == deciding
			case errors.Is(err, ErrUndecided):
				doubt = err
			default:
				return false, err
			}
		}
		if decided {
			return deciding, nil
		}
		return !deciding && doubt == nil, doubt
	}
}

func (p *parser) negation() (predicate, error) {
	if !p.take("not") {
		return p.operand()
	}
	inner, err := p.operand()
	return func(e evaluation) (bool, error) {
		e.negated = !e.negated
		matched, err := inner(e)
		return err == nil && !matched, err
	}, err
}

func (p *parser) operand() (predicate, error) {
	if p.take("(") {
		inner, err := p.either()
		if err == nil && !p.take(")") {
			err = malformed(p.text, `a "(" is not closed; parentheses need spaces around them`)
		}
		return inner, err
	}
	if len(p.rest) == 0 {
		return nil, malformed(p.text, "it ends where a target should be")
	}
	word := p.rest[0]
	if isOperator(word) {
		return nil, malformed(p.text, "%q stands where a target should be", word)
	}
	p.rest = p.rest[1:]
	kind, expression, delimiter := splitEngine(word)
	if hasStuckBracket(kind, expression) {
		return nil, malformed(p.text, "%q has a bracket stuck to it; parentheses need spaces around them", word)
	}
	return parse(kind, expression, delimiter)
}

// hasStuckBracket finds what Salt would take as part of an id or a value, so that "not (a or b)" would spare no host.
func hasStuckBracket(kind, expression string) bool {
	if kind == "glob" {
		return strings.ContainsAny(expression, "()")
	}
	bare := strings.NewReplacer(`\\`, "", `\(`, "", `\)`, "", "[(]", "", "[)]", "").Replace(expression)
	return strings.HasSuffix(bare, ")") && strings.Count(bare, ")") > strings.Count(bare, "(")
}

// splitEngine reads a word such as G@os:Debian or G|@url|http://a.
func splitEngine(word string) (kind, expression, delimiter string) {
	if len(word) > 2 && engines[word[0]] != "" {
		if len(word) > 3 && word[2] == '@' && strings.Contains("GPIJ", word[:1]) {
			return engines[word[0]], word[3:], word[1:2]
		}
		if word[1] == '@' {
			return engines[word[0]], word[2:], ""
		}
	}
	return "glob", word, ""
}
