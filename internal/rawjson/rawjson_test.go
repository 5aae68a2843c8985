package rawjson

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestEditsKeepOrderAndBytes(t *testing.T) {
	const original = `{"z":1e400,"a":[1.0, "\u003c"],"twice":"first","twice":"last"}`
	o := ParseObject([]byte(original))
	for _, c := range []struct {
		got  Object
		want string
	}{
		{o.With("z", "<&>").Without("twice", "absent"), `{"z":"<&>","a":[1.0, "\u003c"]}`},
		{o.With("twice", 2).Without("a"), `{"z":1e400,"twice":2,"twice":2}`},
		{Object{}.With("raw", o.Get("a")).With("bytes", []byte("0.10")).With("inner", Object(nil)), `{"raw":[1.0, "\u003c"],"bytes":0.10,"inner":{}}`},
		{o, original},
	} {
		if got := string(c.got.JSON()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
	if o.Text("twice") != "last" || o.Text("z") != "" || o.Object("a") != nil {
		t.Errorf("misread %s", o.JSON())
	}
}

// encoding/json is the judge of what an object holds.
func FuzzParseObject(f *testing.F) {
	for _, seed := range []string{`{}`, `null`, `[{}]`, `{"a":{"b":[]},"\u0061" : 1e999}`, `{"a":`, "{\"\xff\":1}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		o := ParseObject(data)
		var want, got map[string]json.RawMessage
		if json.Unmarshal(data, &want) != nil {
			return
		}
		if err := json.Unmarshal(o.JSON(), &got); err != nil || (o == nil) != (want == nil) || (o != nil && !reflect.DeepEqual(got, want)) {
			t.Errorf("%q became %q (%v)", data, o.JSON(), err)
		}
	})
}

func TestParseObjectFindsTheEndOfEachValue(t *testing.T) {
	for data, want := range map[string]string{
		` { "a:}" : "\",}" , "b":{"c":[1,{}]} } x`: `{"a:}":"\",}","b":{"c":[1,{}]}}`,
		`{"id":1`: `{"id":1}`, `{ }`: `{}`,
		`{"a":1,}`: "", `{"a"}`: "", `{1:2}`: "", `{"a":1 2}`: "", `{"a":[1}`: "", `{"a":`: "", `{,}`: "",
	} {
		o := ParseObject([]byte(data))
		if (o == nil) != (want == "") || (o != nil && string(o.JSON()) != want) {
			t.Errorf("%s became %s, want %s", data, o.JSON(), want)
		}
	}
}

func TestJSONWith(t *testing.T) {
	o := ParseObject([]byte(`{"a":1,"":2,"b":3}`))
	for _, name := range []string{"a", "", "new"} {
		for _, inner := range []Object{nil, o} {
			if got, want := o.JSONWith(name, inner), o.With(name, inner).JSON(); string(got) != string(want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}
