package store

import (
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. As in agy's files, zero values are left out.
type message []byte

func (m message) num(field protowire.Number, value int) message {
	if value == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) str(field protowire.Number, value string) message {
	if value == "" {
		return m
	}
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) sub(field protowire.Number, value message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) time(field protowire.Number, t time.Time) message {
	return m.sub(field, message{}.num(1, int(t.Unix())).num(2, t.Nanosecond()))
}

// get follows a path of fields and returns the first value at its end, or zero values.
func (m message) get(path ...protowire.Number) (body message, number int) {
	for len(m) > 0 {
		field, kind, tagSize := protowire.ConsumeTag(m)
		_, _, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		switch {
		case field != path[0]:
		case kind == protowire.VarintType:
			value, _ := protowire.ConsumeVarint(m[tagSize:])
			return nil, int(value)
		case kind == protowire.BytesType:
			body, _ = protowire.ConsumeBytes(m[tagSize:])
			if len(path) == 1 {
				return body, 0
			}
			return body.get(path[1:]...)
		}
		m = m[size:]
	}
	return nil, 0
}

func (m message) getNum(path ...protowire.Number) int {
	_, number := m.get(path...)
	return number
}

func (m message) getStr(path ...protowire.Number) string {
	body, _ := m.get(path...)
	return string(body)
}
