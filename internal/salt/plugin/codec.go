package plugin

import (
	"encoding/base64"
	"slices"

	"github.com/xssh/xssh/data"
)

// JSON has no bytes, and its keys are text: those go in an object with one of these keys.
const bytesKey, pairsKey = "\x00bytes", "\x00pairs"

func pack(v data.Value) data.Value {
	if items, ok := data.Items(v); ok {
		packed := new(data.List)
		for _, item := range items {
			packed.Append(pack(item))
		}
		return packed
	}
	switch t := v.(type) {
	case data.Bytes:
		return data.NewMap(bytesKey, base64.StdEncoding.EncodeToString([]byte(t)))
	case *data.Map:
		packed, pairs := new(data.Map), new(data.List)
		oddKeys := slices.ContainsFunc(t.Keys(), func(key data.Value) bool { _, ok := key.(string); return !ok })
		for key, value := range t.All() {
			if oddKeys {
				pairs.Append(data.NewList(pack(key), pack(value)))
			} else {
				packed.Set(key, pack(value))
			}
		}
		if oddKeys {
			packed.Set(pairsKey, pairs)
		}
		return packed
	}
	return v
}

func unpack(v data.Value) data.Value {
	switch t := v.(type) {
	case *data.List:
		for i, item := range t.Items {
			t.Items[i] = unpack(item)
		}
	case *data.Map:
		if t.Has(bytesKey) {
			raw, _ := base64.StdEncoding.DecodeString(t.Text(bytesKey))
			return data.Bytes(raw)
		}
		pairs, ok := data.Items(t.Get(pairsKey))
		if !ok {
			for key, value := range t.All() {
				t.Set(key, unpack(value))
			}
			return t
		}
		m := new(data.Map)
		for _, pair := range pairs {
			if parts, _ := data.Items(unpack(pair)); len(parts) == 2 {
				if key, isList := data.Items(parts[0]); isList {
					parts[0] = data.Tuple(key)
				}
				m.Set(parts[0], parts[1])
			}
		}
		return m
	}
	return v
}
