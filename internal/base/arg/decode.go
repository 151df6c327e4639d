package arg

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// Decoder is a field type that reads its own value, null included. Its error
// completes the sentence `the argument "x" ...`, as "must be a port" does.
type Decoder interface {
	Decode(data.Value) error
}

// Decode stores v in the variable that into points to, by the rules for fields:
//
//   - data.Value takes anything, and bool takes Python's truth of anything;
//   - otherwise null leaves the default;
//   - a string takes any scalar, and a number also takes its digits as text;
//   - a slice takes a list, or one item without the list;
//   - *data.Map and *data.List take only their own type.
func Decode(into any, v data.Value) error { return decode(reflect.ValueOf(into).Elem(), v) }

func decode(field reflect.Value, v data.Value) error {
	if decoder, ok := field.Addr().Interface().(Decoder); ok {
		return decoder.Decode(v)
	}
	switch kind := field.Kind(); {
	case kind == reflect.Interface:
		field.Set(reflect.ValueOf(&v).Elem())
	case kind == reflect.Bool:
		field.SetBool(data.Truth(v))
	case v == nil:
	case kind == reflect.String:
		return decodeText(field, v)
	case field.CanInt(), field.CanFloat():
		return decodeNumber(field, v)
	case kind == reflect.Slice:
		return decodeSlice(field, v)
	case reflect.TypeOf(v) == field.Type():
		field.Set(reflect.ValueOf(v))
	default:
		return mismatch(data.TypeName(field.Interface()), v)
	}
	return nil
}

// mismatch leaves the value out, since it may be a secret.
func mismatch(want string, got data.Value) error {
	return fmt.Errorf("must be %s, not %s", want, data.TypeName(got))
}

func decodeText(field reflect.Value, v data.Value) error {
	switch t := v.(type) {
	case *data.Map, *data.List, data.Tuple:
		return mismatch("text", v)
	case data.Bytes:
		field.SetString(string(t))
	default:
		field.SetString(data.Str(v))
	}
	return nil
}

func decodeNumber(field reflect.Value, v data.Value) error {
	text := strings.TrimSpace(data.Str(v))
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && field.CanInt() {
		if field.OverflowInt(whole) {
			return errors.New("is too large")
		}
		field.SetInt(whole)
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return mismatch("a number", v)
	case field.CanFloat():
		field.SetFloat(number)
	case number == math.Trunc(number) && math.Abs(number) < 1<<31:
		field.SetInt(int64(number))
	default:
		return mismatch("a whole number", v)
	}
	return nil
}

func decodeSlice(field reflect.Value, v data.Value) error {
	items, ok := data.Items(v)
	if !ok {
		items = []data.Value{v}
	}
	slice := reflect.MakeSlice(field.Type(), len(items), len(items))
	for i, item := range items {
		err := decode(slice.Index(i), item)
		if item == nil && slice.Index(i).Kind() == reflect.String {
			err = mismatch("text", item)
		}
		if err != nil && !ok {
			return err
		}
		if err != nil {
			return fmt.Errorf("has a bad item %d, which %w", i+1, err)
		}
	}
	field.Set(slice)
	return nil
}
