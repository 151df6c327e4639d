package x509

import "testing"

func TestFunctions(t *testing.T) {
	must := func(content []byte, err error) material {
		if err != nil {
			t.Fatal(err)
		}
		return material(content)
	}
	newKey := func() material {
		key, err := keyKind{Algo: "ec"}.Generate()
		must(nil, err)
		return must(encodeKey(key, "", pemEncoding))
	}
	key, args := newKey(), defaultCertificate
	args.SigningKey, args.DaysValid = key, 10
	draft, err := args.Draft()
	must(nil, err)
	certificate := must(draft.Sign())

	for days, want := range map[int]bool{9: false, 11: true} {
		if got, err := expires(t.Context(), nil, expiresArgs{certificate, days}); got != want || err != nil {
			t.Errorf("expires in %d days: got %t, %v", days, got, err)
		}
	}
	if _, err := expires(t.Context(), nil, expiresArgs{Certificate: key}); err == nil {
		t.Error("a key is taken for a certificate")
	}
	for private, want := range map[material]bool{key: true, newKey(): false} {
		if got, err := verifyPrivateKey(t.Context(), nil, pairArgs{PrivateKey: private, PublicKey: certificate}); got != want || err != nil {
			t.Errorf("the key matches: got %t, %v", got, err)
		}
	}
	if size, err := getPrivateKeySize(t.Context(), nil, keyArgs{Key: key}); size != 256 || err != nil {
		t.Errorf("the size is %v, %v", size, err)
	}
}
