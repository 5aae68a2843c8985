package catalog

import (
	"iter"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is an encoded protobuf message without a schema. Its methods take
// a path of field numbers; what is absent or malformed reads as zero. They go
// no deeper than the path, so nesting needs no limit.
type message []byte

// next splits off the first field. Its value is a varint's bytes or a
// length-delimited field's contents. The number is 0 if m is malformed.
func (m message) next() (num protowire.Number, typ protowire.Type, value, rest message) {
	// Most fields have a one-byte tag, and a one-byte value or length.
	if len(m) >= 2 && 8 <= m[0] && m[0]|m[1] < 0x80 {
		num, typ = protowire.DecodeTag(uint64(m[0]))
		if end := 2 + int(m[1]); typ == protowire.BytesType && end <= len(m) {
			return num, typ, m[2:end], m[end:]
		} else if typ == protowire.VarintType {
			return num, typ, m[1:2], m[2:]
		}
	}
	num, typ, n := protowire.ConsumeTag(m)
	if n < 0 {
		return 0, 0, nil, nil
	}
	m = m[n:]
	if typ == protowire.BytesType {
		value, n = protowire.ConsumeBytes(m)
	} else {
		n = protowire.ConsumeFieldValue(num, typ, m)
		value = m[:max(n, 0)]
	}
	if n < 0 {
		return 0, 0, nil, nil
	}
	return num, typ, value, m[n:]
}

func (m message) wellFormed() bool {
	for len(m) > 0 {
		var num protowire.Number
		num, _, _, m = m.next()
		if num == 0 {
			return false
		}
	}
	return true
}

func (m message) find(want protowire.Number, wantType protowire.Type) message {
	for len(m) > 0 {
		num, typ, value, rest := m.next()
		if num == want && typ == wantType {
			return value
		}
		m = rest
	}
	return nil
}

// each yields every value of a repeated message or string field.
func (m message) each(want protowire.Number) iter.Seq[message] {
	return func(yield func(message) bool) {
		for left := m; len(left) > 0; {
			num, typ, value, rest := left.next()
			if num == want && typ == protowire.BytesType && !yield(value) {
				return
			}
			left = rest
		}
	}
}

// at returns nil for an absent field, and an empty message for an empty one.
func (m message) at(path ...protowire.Number) message {
	for _, num := range path {
		m = m.find(num, protowire.BytesType)
	}
	return m
}

func (m message) text(path ...protowire.Number) string { return string(m.at(path...)) }

func (m message) int(path ...protowire.Number) int64 {
	last := len(path) - 1
	v, _ := protowire.ConsumeVarint(m.at(path[:last]...).find(path[last], protowire.VarintType))
	return int64(v)
}

func (m message) time(path ...protowire.Number) time.Time {
	const year9999 = 253402214400 // JSON has no form for later times.
	stamp := m.at(path...)
	seconds, nanos := stamp.int(1), stamp.int(2)
	if seconds <= 0 || seconds > year9999 || nanos < 0 || nanos >= int64(time.Second) {
		return time.Time{}
	}
	return time.Unix(seconds, nanos).UTC()
}
