package filters

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/strftime"
	"github.com/xssh/xssh/internal/format/jinja"
)

// generators returns the filters that make dates, identifiers and random text.
func generators() table {
	return table{
		"strftime": formatDate, "date_format": formatDate, "random_hash": randomHash, "rand_str": randomHash, "uuid": onText(uuid),
		"random_str": func(c *jinja.Call) data.Value {
			c.Bind(0)
			size := c.Grow(0, max(0, c.Int(c.Input)))
			return base64.StdEncoding.EncodeToString(randomBytes(size))[:size]
		},
		"gen_mac": onText(func(prefix string) string {
			b := randomBytes(3)
			return fmt.Sprintf("%s:%02X:%02X:%02X", prefix, b[0], b[1], b[2])
		}),
	}
}

func randomBytes(size int) []byte {
	b := make([]byte, size)
	_, _ = rand.Read(b) // it never fails
	return b
}

func randomHash(c *jinja.Call) data.Value {
	c.Bind(0, "hash_type")
	highest, ok := c.Input.(int64)
	if !ok || highest < 0 {
		c.Need("an integer from 0 up", c.Input)
	}
	drawn, err := rand.Int(rand.Reader, new(big.Int).SetUint64(uint64(highest)+1))
	c.Check(err)
	return sum(c, c.Text(orElse(c.Arg(0, nil), "md5")), drawn.String())
}

// uuid returns the version 5 UUID of a name in Salt's name space.
func uuid(name string) string {
	const space = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"
	b := sha1.Sum([]byte(space + name))
	b[6], b[8] = b[6]&0x0f|0x50, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

func formatDate(c *jinja.Call) data.Value {
	c.Bind(0, "format")
	format := c.Text(c.Arg(0, "%Y-%m-%d"))
	c.Reserve(len(format))
	return strftime.Format(dateOf(c), format)
}

func dateOf(c *jinja.Call) time.Time {
	if c.Input == nil || c.Input == "now" {
		c.Settle() // now is after the commands that were reached
		return time.Now()
	}
	const year10000 = 253402300800
	if seconds, ok := jinja.FloatOf(c.Input); ok && math.Abs(seconds) < year10000 {
		return time.UnixMicro(int64(math.Round(seconds * 1e6)))
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006/01/02", "2006/01/02 15:04:05"} {
		if date, err := time.ParseInLocation(layout, c.Str(c.Input), time.Local); err == nil {
			return date
		}
	}
	c.Failf(`needs none, "now", a Unix time, or a date such as "2030-12-25 18:00:00"`)
	return time.Time{}
}
