// Package random is the random.* functions.
package random

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha512"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/builtin/hashutil"
	"github.com/xssh/xssh/internal/compat/crypt"
	"github.com/xssh/xssh/internal/compat/digest"
	"github.com/xssh/xssh/internal/compat/pyrand"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/render/filters"
)

func init() {
	module.Register("random.get_str", module.Pure, textArgs{Length: 20, Lower: true, Upper: true, Digits: true, Punctuation: true}, Text)
	module.Register("random.hash", module.Pure, hashArgs{Algorithm: "sha512"}, hash)
	module.Register("random.str_encode", module.Pure, encodeArgs{Encoder: "base64"}, encode)
	module.Register("random.shadow_hash", module.Pure, shadowArgs{Algorithm: "sha512"}, shadowHash)
	module.Register("random.rand_int", module.Pure, intArgs{Start: 1, End: 10}, Int)
	module.Register("random.seed", module.Pure, seedArgs{Range: 10}, seed)
	module.Register("random.sample", module.Pure, sampleArgs{}, sample)
	module.Register("random.shuffle", module.Pure, shuffleArgs{}, shuffle)
	filters.Register("random_sample", sample)
	filters.Register("random_shuffle", shuffle)
}

// textArgs are the arguments of random.get_str.
type textArgs struct {
	Length      int    `arg:"length"`      // How many characters.
	Characters  string `arg:"chars"`       // The characters to draw from, in place of the classes below.
	Lower       bool   `arg:"lowercase"`   // Use a to z.
	Upper       bool   `arg:"uppercase"`   // Use A to Z.
	Digits      bool   `arg:"digits"`      // Use 0 to 9.
	Punctuation bool   `arg:"punctuation"` // Use ASCII punctuation.
	Whitespace  bool   `arg:"whitespace"`  // Use white space.
	Printable   bool   `arg:"printable"`   // Use all of these, whatever else is given.
}

const longestText = 1 << 20

// Text returns random characters, fit for a password.
func Text(_ context.Context, _ *module.Env, a textArgs) (string, error) {
	alphabet := ""
	for characters, wanted := range map[string]bool{
		"abcdefghijklmnopqrstuvwxyz": a.Lower, "ABCDEFGHIJKLMNOPQRSTUVWXYZ": a.Upper, "0123456789": a.Digits,
		"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~": a.Punctuation, " \t\n\r\v\f": a.Whitespace,
	} {
		if wanted || a.Printable {
			alphabet += characters
		}
	}
	if !a.Printable {
		alphabet = cmp.Or(a.Characters, alphabet)
	}
	switch {
	case alphabet == "":
		return "", errors.New("there are no characters to draw from")
	case a.Length > longestText:
		return "", fmt.Errorf("the length is more than the limit of %d", longestText)
	}
	choices, text := []rune(alphabet), make([]rune, max(0, a.Length))
	for i := range text {
		drawn, err := rand.Int(rand.Reader, big.NewInt(int64(len(choices))))
		if err != nil {
			return "", err
		}
		text[i] = choices[drawn.Int64()]
	}
	return string(text), nil
}

// hashArgs are the arguments of random.hash.
type hashArgs struct {
	Value     string `arg:"value,required"` // The text.
	Algorithm string `arg:"algorithm"`      // The hash, such as md5 or sha256.
}

// hash returns the digest of a text in hex.
func hash(_ context.Context, _ *module.Env, a hashArgs) (string, error) {
	return digest.OfText(a.Algorithm, a.Value)
}

// encodeArgs are the arguments of random.str_encode.
type encodeArgs struct {
	Value   string `arg:"value,required"` // The text.
	Encoder string `arg:"encoder"`        // Only base64.
}

// encode returns a text in base64.
func encode(ctx context.Context, env *module.Env, a encodeArgs) (string, error) {
	if a.Encoder != "base64" {
		return "", fmt.Errorf("there is no encoder %q, only base64", a.Encoder)
	}
	return hashutil.Encode(ctx, env, hashutil.TextArgs{Text: a.Value})
}

// shadowArgs are the arguments of random.shadow_hash.
type shadowArgs struct {
	Salt      string     `arg:"crypt_salt"` // The salt; random if not given.
	Password  data.Value `arg:"password"`   // The password; random if not given.
	Algorithm string     `arg:"algorithm"`  // sha256 or sha512.
}

// shadowHash returns a password's hash as /etc/shadow holds it.
func shadowHash(_ context.Context, _ *module.Env, a shadowArgs) (string, error) {
	if a.Password == nil {
		a.Password = rand.Text()
	}
	return crypt.Hash(data.Str(a.Password), a.Salt, a.Algorithm)
}

// intArgs are the arguments of random.rand_int.
type intArgs struct {
	Start int64      `arg:"start"` // The lowest number.
	End   int64      `arg:"end"`   // The highest number.
	Seed  data.Value `arg:"seed"`  // With a seed the number is always the same, and the one that Salt gives.
}

// Int returns a random integer.
func Int(_ context.Context, _ *module.Env, a intArgs) (int64, error) {
	size := uint64(a.End-a.Start) + 1
	if a.End < a.Start || size == 0 {
		return 0, fmt.Errorf("cannot draw a number from %d to %d", a.Start, a.End)
	}
	generator, err := pyrand.New(a.Seed)
	if err != nil {
		return 0, err
	}
	return a.Start + int64(generator.Below(size)), nil
}

// seedArgs are the arguments of random.seed.
type seedArgs struct {
	Range int64      `arg:"range"` // The number is less than this.
	Seed  data.Value `arg:"hash"`  // The seed; by default the host's id.
}

// seed returns a number that is always the same for a host, and the one that Salt gives.
func seed(ctx context.Context, env *module.Env, a seedArgs) (int64, error) {
	if a.Seed == nil {
		a.Seed = env.ID
	}
	return Int(ctx, env, intArgs{End: a.Range - 1, Seed: a.Seed})
}

// population is what can be drawn from: the items of a list, or the characters of a text.
type population []data.Value

func (p *population) Decode(v data.Value) error {
	if text, ok := v.(string); ok {
		v = data.From(strings.Split(text, ""))
	}
	items, ok := data.Items(v)
	if *p = items; !ok {
		return errors.New("must be a list or text, not " + data.TypeName(v))
	}
	return nil
}

// sampleArgs are the arguments of random.sample.
type sampleArgs struct {
	Items population `arg:"value,required"` // The list or text to draw from.
	Size  int        `arg:"size,required"`  // How many items.
	Seed  data.Value `arg:"seed"`           // With a seed the result is always the same, and the one that Salt gives.
}

// sample returns some items of a list, in random order.
func sample(_ context.Context, _ *module.Env, a sampleArgs) ([]data.Value, error) {
	if a.Size < 0 || a.Size > len(a.Items) {
		return nil, fmt.Errorf("cannot draw %d items from %d", a.Size, len(a.Items))
	}
	if a.Seed != nil {
		a.Seed = fmt.Sprintf("%x", sha512.Sum512([]byte(data.Str(a.Seed)))) // as in Salt
	}
	generator, err := pyrand.New(a.Seed)
	if err != nil {
		return nil, err
	}
	return generator.Sample(a.Items, a.Size), nil
}

// shuffleArgs are the arguments of random.shuffle.
type shuffleArgs struct {
	Items population `arg:"value,required"` // The list or text.
	Seed  data.Value `arg:"seed"`           // With a seed the result is always the same, and the one that Salt gives.
}

// shuffle returns the items of a list in random order.
func shuffle(ctx context.Context, env *module.Env, a shuffleArgs) ([]data.Value, error) {
	return sample(ctx, env, sampleArgs{a.Items, len(a.Items), a.Seed})
}
