package render_test

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render"
	"github.com/xssh/xssh/internal/test/oracle"
)

// grammar maps a symbol to its productions, one a line. In them, «x» stands for the symbol x and ¶ for a newline.
type grammar map[string]string

// expand picks productions at random. Past a depth it takes a symbol's first line, whose items are divided by " ¦ ".
func (g grammar) expand(d oracle.Dice, text string, depth int) string {
	before, rest, found := strings.Cut(text, "«")
	if !found {
		return strings.ReplaceAll(text, "¶", "\n")
	}
	symbol, after, _ := strings.Cut(rest, "»")
	lines := strings.Split(g[symbol], "\n")
	if depth <= 0 || d.OneIn(4) {
		lines = lines[:1]
	}
	var choices []string
	for _, line := range lines {
		choices = append(choices, strings.Split(strings.TrimLeft(line, "\t"), " ¦ ")...)
	}
	return g.expand(d, before, depth) + g.expand(d, d.Pick(choices...), depth-1) + g.expand(d, after, depth)
}

// The grammar leaves out the rows of docs/reference/differences.md, and a few inputs that only Salt refuses,
// such as a list that starts with text in the xml filter.
var language = grammar{
	"int": `0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ 10 ¦ -1 ¦ -4 ¦ 255 ¦ 1_000 ¦ 0x1F ¦ 1234567 ¦ 9223372036854775807
		(«int» «intop» «int») ¦ («int» ** «small») ¦ («seq»|length) ¦ («any»|int) ¦ («text»|int(5, 16)) ¦ («int»|abs) ¦ («int»|round(«small»))
		«text».find(«part») ¦ «text».rfind(«part», «small») ¦ «text».count(«part») ¦ «text».index(«part», «small», «small») ¦ («text»|wordcount)
		(«ints»|sum) ¦ («ints»|max) ¦ («ints»|min) ¦ («ints»|first) ¦ («ints»|last) ¦ «ints».count(«small») ¦ «ints».index(«small») ¦ (-«int»)`,
	"intop": `+ ¦ - ¦ * ¦ // ¦ %`,
	"small": `0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ -1 ¦ -2`,
	"width": `1 ¦ 4 ¦ 7 ¦ 10 ¦ 13`,
	"float": `0.5 ¦ 1.0 ¦ 2.5 ¦ -1.5 ¦ 0.1 ¦ 3.14159 ¦ 1e20 ¦ 1.5e-7 ¦ 1234.5678 ¦ 2.675 ¦ 0.0 ¦ 100.0
		(«number» / «number») ¦ («float» «intop» «number») ¦ («any»|float) ¦ («float»|round) ¦ («float»|round(«small»)) ¦ («float»|abs)
		(«number»|round(«small», «toward»)) ¦ ((«float») ** «small») ¦ («ints»|avg)`,
	"toward": `'ceil' ¦ 'floor'`,
	"number": `«int» ¦ «float» ¦ «int» ¦ true`,
	"part":   `'a' ¦ 'b' ¦ ' ' ¦ ',' ¦ 'é' ¦ '' ¦ 'ab' ¦ '-' ¦ '.'`,
	"text": `'' ¦ 'a' ¦ 'abc' ¦ 'a,b,,c' ¦ ' a  b ' ¦ "it's" ¦ 'héllo Wörld' ¦ 'AB-cd_eF' ¦ '12' ¦ '-1.5' ¦ '0x1f' ¦ 'a.b.ab' ¦ '<b>"x" & y</b>' ¦ 'yes' ¦ 'a\\d'
		(«any» ~ «any») ¦ («text» + «text») ¦ («text» * «small») ¦ «text»«slice» ¦ «text»[«small»] ¦ («any»|string) ¦ («text»|«textfilter») ¦ («text»|«textfilter»)
		«text».«textmethod» ¦ «text».«textmethod» ¦ («seq»|join(«part»)) ¦ «part».join(«texts») ¦ («texts»|first) ¦ («number»|filesizeformat(«bool»))`,
	"textfilter": `upper ¦ lower ¦ title ¦ capitalize ¦ trim ¦ trim(«part») ¦ center(«width») ¦ replace(«part», «part») ¦ replace(«part», «any», «small») ¦ reverse
		truncate(«width», «bool», '..', 0) ¦ urlencode ¦ striptags ¦ indent(2, true) ¦ default('d', true)`,
	"textmethod": `upper() ¦ lower() ¦ title() ¦ capitalize() ¦ swapcase() ¦ strip() ¦ lstrip(«part») ¦ rstrip('cb ') ¦ zfill(«width») ¦ replace(«part», «part»)
		center(«width», '*') ¦ ljust(«width») ¦ rjust(«width», '.') ¦ removeprefix(«part») ¦ removesuffix(«part») ¦ encode().decode() ¦ casefold()
		encode('ascii', 'replace').decode() ¦ translate(''.maketrans('ab', 'xy', ','))`,
	"slice": `[«small»:] ¦ [:«small»] ¦ [«small»:«small»] ¦ [::«small»] ¦ [«small»:«small»:«small»] ¦ [:«small»:-1] ¦ [:]`,
	"bool": `true ¦ false
		(«any» == «any») ¦ («any» != «any») ¦ («number» «order» «number» «order» «number») ¦ («text» «order» «text») ¦ («list» «order» «list») ¦ («any» «order» «any»)
		(«any» in «seq») ¦ («part» not in «text») ¦ (not «any») ¦ («any» is «test») ¦ («any» is not «test») ¦ («int» is «inttest») ¦ «text».«is»()
		«text».startswith(«part») ¦ «text».endswith((«part», «part»), «small», «small») ¦ («any»|to_bool) ¦ («any» is «test» and «bool» or «bool»)`,
	"order":   `< ¦ <= ¦ > ¦ >=`,
	"test":    `defined ¦ none ¦ string ¦ number ¦ integer ¦ float ¦ boolean ¦ mapping ¦ sequence ¦ iterable ¦ callable ¦ list ¦ lower ¦ upper ¦ true ¦ sameas false ¦ eq 1 ¦ in [1, 'a']`,
	"inttest": `odd ¦ even ¦ divisibleby 3 ¦ gt(2) ¦ le 1 ¦ ne(0)`,
	"is":      `isdigit ¦ isalpha ¦ isalnum ¦ isspace ¦ islower ¦ isupper ¦ istitle ¦ isascii ¦ isidentifier ¦ isnumeric`,
	"ints": `[] ¦ [1] ¦ [3, 1, 2] ¦ [0, 5, 5, -2, 1]
		[«int», «int»] ¦ (range(«small», «width», «small»)|list) ¦ («ints»|select('odd')|list) ¦ («ints»|reject('gt', 1)|list) ¦ («ints»|sort(reverse=«bool»))
		(«ints» + «ints») ¦ («texts»|map('length')|list) ¦ («ints»|«setop»(«ints»)) ¦ (range(«width»)«slice»|list) ¦ («rows»|map(attribute='n')|list)`,
	"setop": `union ¦ intersect ¦ difference ¦ symmetric_difference`,
	"texts": `['a', 'B', 'c', 'A'] ¦ ['x'] ¦ ['b', '', 'a b']
		«text».split() ¦ «text».split(«part») ¦ «text».split(none, «small») ¦ «text».rsplit(«part», «small») ¦ «text».rsplit(maxsplit=1) ¦ («text»|list)
		(«texts»|sort) ¦ («texts»|sort(case_sensitive=true)) ¦ («texts»|unique) ¦ («texts»|map('upper')|list) ¦ («texts»|select|list) ¦ («texts»|sorted_ignorecase)
		(«texts»|map('replace', «part», «part»)|unique|sort(case_sensitive=true)) ¦ («texts»|select('match', '[ab]')|list)`,
	"rows": `[{'n': 2, 's': 'b'}, {'n': 1, 's': 'B'}, {'n': 2, 's': 'a', 'x': none}]
		(«rows»|sort(attribute='s,n')) ¦ («rows»|selectattr('n', 'eq', 2)|list) ¦ («rows»|rejectattr('x', 'defined')|list)`,
	"list": `«ints» ¦ «texts» ¦ «rows»
		[«any», «any»] ¦ («seq»|list) ¦ «list»«slice» ¦ («list» * «small») ¦ («seq»|reverse|list) ¦ («seq»|batch(«width»)|list) ¦ («seq»|slice(3, «any»)|list)
		(«seq»|batch(2, 'x')|list) ¦ («map»|dictsort) ¦ («map»|dictsort(by='value', reverse=true)) ¦ («map».items()|list) ¦ («map».values()|list) ¦ («map»|items|list)
		(«rows»|groupby('s')|map('list')|list) ¦ («rows»|map(attribute='x', default=0)|list) ¦ ([«ints», [none, «texts»], «tuple»]|flatten(«small»)) ¦ («seq»|zip(«seq»)|list) ¦ («any»|sequence|list)`,
	"tuple": `() ¦ (1,) ¦ (1, 'a')
		(«any», «any») ¦ «text».partition(«part») ¦ «text».rpartition(«part») ¦ («tuple» + «tuple») ¦ «tuple»«slice»`,
	"map": `{} ¦ {'a': 1} ¦ {'b': 2, 'a': 1, 'C': 0} ¦ {1: 'x', 2: 'y'} ¦ {'a': {'b': [1, {'c': none}]} }
		{«key»: «any», «key»: «any»} ¦ dict(«map», z=«any») ¦ dict(«texts»|zip(«ints»)) ¦ «map».copy() ¦ {}.fromkeys(«texts», «small»)`,
	"key": `'a' ¦ 'b' ¦ 'items' ¦ 1 ¦ 1.0 ¦ true ¦ none ¦ (1, 2)`,
	"seq": `«list» ¦ «text» ¦ «tuple» ¦ «map» ¦ «list»`,
	"any": `«int» ¦ «float» ¦ «text» ¦ «bool» ¦ «list» ¦ «map» ¦ «tuple» ¦ none ¦ «text» ¦ «int»
		(«any» if «any» else «any») ¦ («any» or «any») ¦ («any» and «any») ¦ «map».get(«key», «any») ¦ («map».a|default(«any»)) ¦ («list»[«small»]|d)
		(«any» «intop» «small») ¦ («any» + «any») ¦ («map»|traverse('a:b:1', «small»)) ¦ (missing|default(«any»))
		(«small» «intop» «small» «intop» «small» ** 2 ~ «small»|abs)`,

	"percent": `('«%»' % («printable»,)) ¦ ('a«%»|«%»%%' % («printable», «printable»)) ¦ ('%(a)«%spec»' % {'a': «printable»}) ¦ ('«%»'|format(«printable»)) ¦ ('%s' % «any»)`,
	"%":       `%«%spec»`,
	"%spec":   `«%flag»«%flag»«w»«.»«%verb»`,
	"%flag":   ` ¦  ¦  ¦ - ¦ + ¦ 0 ¦ # ¦  `,
	"w":       ` ¦  ¦ 3 ¦ 8 ¦ 12`,
	".":       ` ¦  ¦  ¦ .0 ¦ .2 ¦ .5`,
	"%verb":   `s ¦ s ¦ r ¦ a ¦ d ¦ i ¦ x ¦ X ¦ o ¦ f ¦ e ¦ g ¦ G`,
	"braces": `'{:«spec»}'.format(«printable») ¦ '{0!r:>9}{{{1}}}{0}'.format(«any», «any») ¦ '{a[0]}{b:{w}}'.format(a=«list», b=«printable», w=«width»)
		'{:«spec»}'.format(«number») ¦ '{:«spec»}'.format(«number») ¦ '{:«spec»}'.format(«number»)`,
	"spec":      `«align»«sign»«zero»«w»«group»«.»«verb»`,
	"align":     ` ¦  ¦  ¦ < ¦ > ¦ ^ ¦ *^ ¦ 0= ¦ é>`,
	"sign":      ` ¦  ¦  ¦  ¦ + ¦ #`,
	"zero":      ` ¦  ¦  ¦ 0`,
	"group":     ` ¦  ¦  ¦  ¦ , ¦ _`,
	"verb":      ` ¦  ¦  ¦ s ¦ d ¦ x ¦ b ¦ o ¦ f ¦ e ¦ g ¦ % ¦ E`,
	"printable": `«int» ¦ «float» ¦ «text» ¦ «number»`,
	"prose":     `'«words»«words»«words»'`,
	"words":     `«word» «word» «word» «word»  ¦ «word»\n«word»\n\n ¦ «word»\t«word» `,
	"word":      `a ¦ the ¦ well-known ¦ extraordinarily ¦ x--y ¦ re-up-to-date ¦ 1-2 ¦ né ¦ (www.example.org/a_(b)), ¦ http://h.io. ¦ me@example.org ¦ <i>x</i> ¦ &amp; ¦ it\'s`,
	"formatted": `«percent» ¦ «percent» ¦ «braces» ¦ «braces» ¦ «prose»|«prosefilter» ¦ [«prose», «any», {'k': «prose», 'a': «list»}]|pprint`,
	"prosefilter": `wordwrap(«width») ¦ wordwrap(«width», «bool», '|', «bool») ¦ indent(«small», «bool», «bool») ¦ indent('> ') ¦ truncate(20) ¦ urlize ¦ urlize(9, true, '_top') ¦ e ¦ e|e ¦ pprint
		striptags ¦ title ¦ yaml_dquote ¦ yaml_squote ¦ yaml ¦ json ¦ tojson ¦ quote ¦ method_call('splitlines', «bool») ¦ method_call('expandtabs', «small») ¦ safe + '<'`,

	"salted": `«data»|«dump» ¦ «data»|«dump» ¦ «address»|«network» ¦ [«address», «address», «address»]|«network» ¦ «text»|«saltedtext» ¦ «function» ¦ «saltedmap» ¦ «size»|human_to_bytes(«metric»)
		«ints»|«combine»|list ¦ «time»|strftime('«directive» «directive»') ¦ {'r': «element»}|xml ¦ «scalar»|yaml_encode ¦ «ints»|exactly_n_true(«small») ¦ «ints»|compare_lists(«ints»)`,
	"data": `«scalar» ¦ «ints» ¦ «texts» ¦ «rows»
		{'k': «data», 'b': «data»} ¦ [«data», «data», «data»] ¦ odict([('z', «data»), ('a', «data»)])`,
	"scalar": `«int» ¦ «float» ¦ «text» ¦ none ¦ true`,
	"dump":   `json ¦ json(false, 2) ¦ tojson ¦ tojson(indent=1, sort_keys=true) ¦ yaml ¦ yaml(false) ¦ yaml(none) ¦ python ¦ yaml|replace(1, 2)|load_yaml ¦ json|load_json ¦ string ¦ dict_to_sls_yaml_params`,
	"address": `'192.168.0.1' ¦ '8.8.8.8' ¦ '10.0.0.5/30' ¦ '127.0.0.1/31' ¦ '172.16.0.0/255.255.255.248' ¦ '224.0.0.1' ¦ '169.254.1.1/32' ¦ '0.0.0.0' ¦ '1.2.3' ¦ '01.2.3.4' ¦ 'web' ¦ '' ¦ '1.1.1.1/33'
		'::1' ¦ 'FE80:0::1' ¦ '2001:db8::5/126' ¦ '2606:4700::1/127' ¦ 'ff02::1' ¦ '::' ¦ 'fec0::1' ¦ '100.64.0.1' ¦ '240.0.0.1' ¦ '::ffff:1.2.3.4'`,
	"network": `is_ip(«option») ¦ is_ipv4 ¦ is_ipv6(«option») ¦ ipaddr ¦ ipaddr(«option») ¦ ipv4(«option») ¦ ipv6 ¦ ip_host ¦ network_hosts ¦ network_size ¦ network_size(version=4) ¦ ipwrap`,
	"option":  `none ¦ 'private' ¦ 'public' ¦ 'lo' ¦ 'll' ¦ 'multicast' ¦ 'reserved' ¦ 'unspecified' ¦ 'site-local' ¦ 'private, loopback'`,
	"saltedtext": `md5 ¦ sha1 ¦ sha256 ¦ base64_encode ¦ base64_encode|base64_decode ¦ uuid ¦ to_num ¦ is_hex ¦ to_camelcase(«bool») ¦ hmac_compute('k') ¦ regex_escape ¦ contains_whitespace ¦ to_bytes
		path_join(«text», '/x/../y') ¦ regex_replace('([ab])\\W?', '<\\1>') ¦ regex_search('(B)(c)?', ignorecase=true) ¦ check_whitelist_blacklist(['a*', '.2'], «part») ¦ substring_in_list(«texts»)`,
	"function": `salt['random.seed'](«width» * 100, «text») ¦ salt['random.rand_int'](-5, 10 ** «width», «int») ¦ range(«width» * 9)|list|random_sample(«width», «part») ¦ «texts»|random_shuffle(«part»)
		salt['defaults.merge'](«tree», «tree», «bool», «bool») ¦ salt['defaults.update']({'x': «tree», 'y': none}, «tree») ¦ salt['slsutil.update'](«tree», «tree», «bool», «bool»)
		salt['slsutil.merge'](«tree», «tree», «strategy», merge_lists=«bool») ¦ salt['slsutil.merge_all']([«tree», «tree», «tree»]) ¦ salt['hashutil.base64_encodestring'](«prose»)
		salt['slsutil.banner'](«width» * 5, «comment», '=', title=«text», newline=«bool»)`,
	"comment":  `'#' ¦ '//' ¦ ' *' ¦ '-- '`,
	"strategy": `'smart' ¦ 'recurse' ¦ 'overwrite' ¦ 'list' ¦ 'none'`,
	"tree": `{} ¦ {'a': [1, 2]} ¦ {'a': [2, 3], 'b': 1} ¦ {'b': none}
		{'a': «tree», 'c': «tree»} ¦ {'b': «ints», 'a': «tree»}`,
	"saltedmap": `«tree»|set_dict_key_value(«path», 1) ¦ «tree»|update_dict_key_value(«path», «tree») ¦ «tree»|append_dict_key_value(«path», 1) ¦ «tree»|extend_dict_key_value(«path», «ints»)
		«tree»|traverse(«path», 'd') ¦ «tree»|compare_dicts(«tree»)|json ¦ «tree»|to_entries ¦ «tree»|to_entries|from_entries ¦ «tree»|json_encode_dict`,
	"path":      `'a' ¦ 'a:a' ¦ 'a:0' ¦ 'c:b:x' ¦ 'b'`,
	"size":      `'1' ¦ '2K' ¦ '1.5 GB' ¦ '3mib' ¦ '10 B' ¦ '4 bb' ¦ 'x' ¦ 2048 ¦ '7ZB' ¦ '1.2.3k'`,
	"metric":    ` ¦ 'M' ¦ handle_metric=true`,
	"combine":   `permutations(2) ¦ combinations(«small») ¦ combinations_with_replacement(2) ¦ product('ab') ¦ product(repeat=2) ¦ zip_longest(«texts», fillvalue=0) ¦ compress(«ints»)`,
	"time":      `1040814000 ¦ '1704067199' ¦ 86400.25 ¦ 1767500000`,
	"directive": `%Y-%m-%d ¦ %H:%M:%S.%f ¦ %a %A %b %B ¦ %I%p ¦ %j %U %W %V %G %u %w ¦ %e %-d %y ¦ %c ¦ %F %T ¦ %s %% ¦ %D %R`,
	"element": `'a<b' ¦ 1 ¦ {'k': 'v"'} ¦ {}
		{'a': «element», 'b': [1, «element»], 'c': 2}`,

	"query": `a ¦ rows ¦ n ¦ s ¦ l ¦ @ ¦ rows[0] ¦ rows[*].n ¦ rows[].s ¦ m ¦ "x y"
		«query».«field» ¦ «query»[«small»] ¦ «query»«slice» ¦ «query»[*]«step» ¦ «query»[]«step» ¦ «query».*«step» ¦ *«step» ¦ rows[?«condition»]«step» ¦ «query» | «query» ¦ «query» | [0]
		«query» || «query» ¦ «query» && «query» ¦ !(«query») ¦ («query»)«step» ¦ [«query», «literal»] ¦ {p: «query», q: «query»} ¦ «query».[n, s] ¦ «query» == «literal»
		«unary»(«query») ¦ «unary»(«query») ¦ «unary»(«query») ¦ «by»(rows, &«field») ¦ map(&«field», «query») ¦ contains(«query», «literal») ¦ join(\'-\', «query») ¦ merge(m, {z: «query»}) ¦ not_null(«query», l)`,
	"field":     `n ¦ s ¦ a ¦ b ¦ t`,
	"step":      ` ¦ .«field» ¦ .t[0] ¦ [0] ¦ .{k: n} ¦ .length(@)`,
	"condition": "n «order» `2` ¦ s == \\'b\\' ¦ t ¦ !t ¦ n != `1` && starts_with(s, \\'a\\') ¦ ends_with(s, \\'b\\') || s > \\'a\\'",
	"literal":   "`1` ¦ \\'a\\' ¦ `[1, [2, 3]]` ¦ `null` ¦ `true`",
	"unary":     `length ¦ keys ¦ values ¦ sort ¦ reverse ¦ sum ¦ avg ¦ max ¦ min ¦ abs ¦ ceil ¦ floor ¦ type ¦ to_array ¦ to_string ¦ to_number`,
	"by":        `sort_by ¦ max_by ¦ min_by`,

	"body": `«tag»
		«tag»«body» ¦ «tag»«body»«body»`,
	"tag": `x ¦ «gap» ¦ «gap»y«gap» ¦ {{«-» «value» «-»}} ¦ {{«-» «value» «-»}} ¦ «(» set «name» = «value» «)» ¦ {#«-» c «-»#} ¦ «(» do l.append(«small») «)» ¦ «(» set ns.n = ns.n + 1 «)»
		«(» if «value» «)»«body»«(» elif «value» «)»«body»«(» else «)»«body»«(» endif «)» ¦ «(» if «value» «)»«body»«(» endif «)»
		«(» for «name» in «over» «)»«pass»«body»«pass»«(» endfor «)» ¦ «(» for «name» in «over» if «value» «)»«pass»«(» else «)»«body»«(» endfor «)»
		«(» for a, b in {'p': 1, 'q': 2}.items() «)»«body»«pass»«(» endfor «)» ¦ «(» with a = «value», b = a «)»«body»«(» endwith «)»
		«(» set «name» «)»«body»«(» endset «)» ¦ «(» set «name» | upper | trim «)»«body»«(» endset «)» ¦ «(» filter replace('x', 'z') «)»«body»«(» endfilter «)»
		«(» raw «)»«gap»{{ a }}«gap»«(» endraw «)» ¦ «(» set a, b = «value», «value» «)» ¦ «(» autoescape true «)»{{ '<' ~ «value» }}{{ '<'|safe }}«(» endautoescape «)»
		«(» macro m(a, c=b) «)»«body»{{ c }}«(» endmacro «)»{{ m(«value») }}{{ m(c=1, a=2) }} ¦ «(» macro v() «)»{{ varargs }}{{ kwargs }}«(» endmacro «)»{{ v(*«over», k=«small») }}
		«(» macro w(b) «)»[{{ caller(b) }}]«(» endmacro «)»«(» call(a) w(«value») «)»«body»«(» endcall «)» ¦ «(» load_yaml as «name» «)» [{{ ns.n }}, on] «(» endload «)»
		«(» for t in [[1, [2]], 3] recursive «)»{{ loop.depth }}{{ loop(t) if t is iterable else t }}«gap»«(» endfor «)»`,
	"pass":   `{{ loop.«loop» }} ¦ {{ loop.«loop» }} ¦  ¦ {% if loop.index == 2 %}{% break %}{% endif %} ¦ {% if loop.first %}{% continue %}{% endif %}`,
	"loop":   `index ¦ index0 ¦ revindex ¦ revindex0 ¦ first ¦ last ¦ length ¦ cycle('o', 'e') ¦ previtem|d('-') ¦ nextitem|d('-') ¦ changed(a)`,
	"over":   `[1, 2, 3] ¦ 'pq' ¦ [] ¦ range(2) ¦ l|list ¦ {'k': 1} ¦ [0, 1]|select`,
	"name":   `a ¦ b`,
	"value":  `a ¦ b ¦ a ¦ b ¦ 0 ¦ 1 ¦ 'v' ¦ l|length ¦ ns.n ¦ a ~ b ¦ a == 1 ¦ u is defined ¦ (1 if a == 2)`,
	"gap":    `¶ ¦    ¦ ¶   ¦  ¶¶ `,
	"-":      ` ¦  ¦ -`,
	"(":      `{% ¦ {% ¦ {%- ¦ ¶  {% ¦ ¶ {%+`,
	")":      `%} ¦ %}¶ ¦ -%}¶  ¦ %} ¶`,
	"header": ` ¦  ¦ #jinja2: {"trim_blocks": true}¶ ¦ #jinja2: {"lstrip_blocks": true}¶ ¦ #jinja2: {"trim_blocks": true, "lstrip_blocks": true, "keep_trailing_newline": true}¶`,
}

func TestAgainstSalt(t *testing.T) {
	t.Setenv("TZ", "UTC")
	for name, start := range map[string]string{
		"jinja_expression": "{{ «any» }}",
		"jinja_text":       "{{ «formatted» }}",
		"jinja_query": `{{ {'a': {'b': 1}, 'n': -1.5, 's': '12', 'l': [1, [2, 3]], 'm': {'k': {'n': 1}, 'j': {'n': 0} }, 'x y': 1,` +
			` 'rows': [{'n': 2, 's': 'b', 't': [1]}, {'n': 1, 's': 'ab'}]}|json_query('«query»') }}`,
		"jinja_filter":   "{{ «salted» }}",
		"jinja_template": "«header»{% set a, b, l, ns = 1, 'B', [], namespace(n=0) %}«body»«body»{{ a }}{{ b }}{{ l }}«gap»",
	} {
		t.Run(name, func(t *testing.T) {
			oracle.Compare(t, oracle.Question{
				Name: name, Asked: 2500, Recorded: 200,
				Generate: func(d oracle.Dice) string { return language.expand(d, start, 4) },
				Ours: func(text string) (string, error) {
					return render.Text(t.Context(), module.NewEnv(data.Target{}), "jinja", render.Source{Text: text})
				},
			})
		})
	}
}
