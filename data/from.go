package data

import (
	"cmp"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// From converts a Go value to a [Value]:
//
//   - integers, floats, strings and booleans of any type become those that Value lists;
//   - a []byte becomes [Bytes], and any other slice or array a [*List];
//   - a Go map becomes a [*Map], in the order of its keys as text;
//   - a struct, or a pointer to one, becomes a *Map of its fields that are tagged
//     `data:"key"` or `data:"key,omitempty"`, which must be exported;
//   - a nil *Map or *List becomes an empty one, and any other nil pointer nil.
//
// A Value is returned as it is, not copied. So is anything else, such as a struct without tags.
func From(v any) Value {
	switch t := v.(type) {
	case nil, string, bool, int64, float64, Bytes, Tuple:
		return v
	case *Map:
		if t == nil {
			return new(Map)
		}
		return v
	case *List:
		if t == nil {
			return new(List)
		}
		return v
	case *big.Int:
		if t == nil {
			return nil
		}
		if t.IsInt64() {
			return t.Int64()
		}
		return v
	case int:
		return int64(t)
	case []byte:
		return Bytes(t)
	case []Value:
		return NewList(t...)
	case Object:
		return v
	}
	return fromReflected(reflect.ValueOf(v))
}

func fromReflected(r reflect.Value) Value {
	switch {
	case r.CanInt():
		return r.Int()
	case r.CanUint():
		return From(new(big.Int).SetUint64(r.Uint()))
	case r.CanFloat():
		return r.Float()
	}
	switch r.Kind() {
	case reflect.String:
		return r.String()
	case reflect.Bool:
		return r.Bool()
	case reflect.Slice, reflect.Array:
		l := &List{Items: make([]Value, r.Len())}
		for i := range l.Items {
			l.Items[i] = From(r.Index(i).Interface())
		}
		return l
	case reflect.Map:
		keys := r.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int {
			return cmp.Compare(Str(From(a.Interface())), Str(From(b.Interface())))
		})
		m := new(Map)
		for _, key := range keys {
			m.Set(key.Interface(), r.MapIndex(key).Interface())
		}
		return m
	case reflect.Pointer:
		if r.IsNil() {
			return nil
		}
		if m := fromStruct(r.Elem()); m != nil {
			return m
		}
	case reflect.Struct:
		if m := fromStruct(r); m != nil {
			return m
		}
	}
	return r.Interface()
}

func fromStruct(r reflect.Value) *Map {
	if r.Kind() != reflect.Struct {
		return nil
	}
	var m *Map
	for i := range r.NumField() {
		tag, ok := r.Type().Field(i).Tag.Lookup("data")
		if !ok {
			continue
		}
		if m == nil {
			m = new(Map)
		}
		if key, option, _ := strings.Cut(tag, ","); option != "omitempty" || !r.Field(i).IsZero() {
			m.Set(key, r.Field(i).Interface())
		}
	}
	return m
}
