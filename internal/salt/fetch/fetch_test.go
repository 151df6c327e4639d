package fetch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

const (
	helloMD5    = "5d41402abc4b2a76b9719d911017c592"
	helloSHA256 = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
	wrongMD5    = "00000000000000000000000000000000"
)

func TestFindAndFetch(t *testing.T) {
	host := statetest.New(t)
	host.Serve("served", "hello")
	local := host.Write("local", "hello")
	host.Write("SUMS", wrongMD5+"  other\n"+helloSHA256+" *local\n"+wrongMD5+"  decoy\n")
	files := http.FileServer(http.Dir(host.Dir))
	web, secure := httptest.NewServer(files), httptest.NewTLSServer(files)
	defer web.Close()
	defer secure.Close()
	url := web.URL + "/local"

	for _, c := range []struct {
		name   string
		source any
		verify Verify
		fault  string
	}{
		{name: "file server", source: "salt://served"},
		{name: "path", source: local},
		{name: "file URL", source: "file://" + local, verify: Verify{SourceHash: helloMD5}},
		{name: "first that exists", source: []string{"salt://no", "/no/such", web.URL + "/no", "salt://served", "salt://later"}},
		{name: "none exists", source: []string{"salt://no", "/no/such"}, fault: "salt://no, /no/such"},
		{name: "typed hash", source: url, verify: Verify{SourceHash: "sha256=" + strings.ToUpper(helloSHA256)}},
		{name: "own hash", source: data.NewList(data.NewMap(url, "md5="+helloMD5)), verify: Verify{SourceHash: wrongMD5}},
		{name: "file of hashes", source: url, verify: Verify{SourceHash: web.URL + "/SUMS"}},
		{name: "named hash", source: url, verify: Verify{SourceHash: web.URL + "/SUMS", SourceHashName: "decoy"}, fault: "does not match"},
		{name: "wrong hash", source: url, verify: Verify{SourceHash: wrongMD5}, fault: "does not match"},
		{name: "wrong hash of a path", source: local, verify: Verify{SourceHash: wrongMD5}, fault: "does not match"},
		{name: "wrong type", source: url, verify: Verify{SourceHash: "sha1=" + helloMD5}, fault: "right length"},
		{name: "no hash", source: url, fault: "give source_hash"},
		{name: "waived", source: url, verify: Verify{SkipVerify: true, SourceHash: wrongMD5}},
		{name: "password", source: strings.Replace(web.URL, "//", "//me:secret@", 1) + "/no", verify: Verify{SkipVerify: true}, fault: "//<redacted>@127.0.0.1"},
		{name: "unknown certificate", source: secure.URL + "/local", verify: Verify{SkipVerify: true}, fault: "certificate"},
		{name: "any certificate", source: secure.URL + "/local", verify: Verify{SkipVerify: true, VerifySSL: arg.Some(false)}},
		{name: "other scheme", source: "s3://bucket/key", fault: "does not support s3://"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var list List
			if err := list.Decode(data.From(c.source)); err != nil {
				t.Fatal(err)
			}
			var got []byte
			file, err := Find(t.Context(), host.Env, list, c.verify, "/etc/dest")
			if err == nil {
				var spool io.ReadCloser
				if spool, err = file.Spool(t.Context()); err == nil {
					defer spool.Close()
					got, err = io.ReadAll(spool)
				}
			}
			if c.fault == "" && string(got) != "hello" || !strings.Contains(fmt.Sprint(err), c.fault) {
				t.Errorf("got %q and the error %v, want the error %q", got, err, c.fault)
			}
		})
	}
}

func TestPickSum(t *testing.T) {
	for _, listing := range []string{
		helloMD5,
		"md5=" + helloMD5 + "\n",
		wrongMD5 + "  my-app.tgz\n" + helloMD5 + "  ./dist/app.tgz\n",
		"other " + wrongMD5 + "\r\napp.tgz " + helloMD5 + "\r\n",
		"MD5 (other) = " + wrongMD5 + "\nMD5 (app.tgz) = " + helloMD5 + "\n",
	} {
		if got, _ := pickSum(listing, "", "app.tgz"); got != (Sum{"md5", helloMD5}) {
			t.Errorf("%q gave %v", listing, got)
		}
	}
}
