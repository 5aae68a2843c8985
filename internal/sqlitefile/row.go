package sqlitefile

import "encoding/binary"

// A Row is a record of a table. Its methods give zero for a value of another type, and
// for one that cannot be read, which [Row.Err] then reports.
type Row struct {
	ID int64

	file    *File
	columns []column
	// payload is as much of the record as has been read. The rest starts on page overflow,
	// and is joined to it in the buffer joined only when a value needs it.
	payload  []byte
	overflow int64
	joined   *[]byte
	err      error
}

// A column has a serial type, and its bounds in the payload.
type column struct{ serial, start, end int64 }

// The serial types. Those from firstBlob on are blobs if even and texts if odd.
const float, zero, one, firstBlob = 7, 8, 9, 12

func (c column) isInt() bool { return 0 < c.serial && c.serial <= one && c.serial != float }

// load takes a table's cell from its payload on, which has size bytes in all.
func (r *Row) load(cell []byte, size int64) error {
	usable := int64(r.file.pageSize)
	if size < 0 || size > r.file.pages*usable {
		return ErrUnusual
	}
	local, pointer := size, int64(0)
	if most := usable - 35; size > most {
		least := (usable-12)*32/255 - 23
		local, pointer = least+(size-least)%(usable-4), 4
		if local > most {
			local = least
		}
	}
	if local+pointer > int64(len(cell)) {
		return ErrUnusual
	}
	r.payload, r.overflow, r.err = cell[:local], 0, nil
	if pointer > 0 {
		r.overflow = int64(binary.BigEndian.Uint32(cell[local:]))
	}
	return r.parseHeader(size)
}

// loadEntry takes an index's cell, which must be two integers: a key and a row's id.
func (r *Row) loadEntry(cell []byte) error {
	size, cell := varint(cell)
	if size < 0 || size > int64(len(cell)) {
		return ErrUnusual
	}
	r.payload = cell[:size]
	if r.parseHeader(size) != nil || len(r.columns) != 2 || !r.columns[0].isInt() || !r.columns[1].isInt() {
		return ErrUnusual
	}
	return nil
}

// parseHeader finds the columns, which must fill size exactly.
func (r *Row) parseHeader(size int64) error {
	at, rest := varint(r.payload)
	used := int64(len(r.payload) - len(rest))
	if rest == nil || at < used || at > int64(len(r.payload)) {
		return ErrUnusual
	}
	r.columns = r.columns[:0]
	for types := r.payload[used:at]; len(types) > 0; {
		var serial, length int64
		serial, types = varint(types)
		switch {
		case types == nil || serial < 0 || (serial > one && serial < firstBlob):
			return ErrUnusual
		case serial < firstBlob:
			length = [...]int64{0, 1, 2, 3, 4, 6, 8, 8, 0, 0}[serial]
		default:
			length = (serial - firstBlob) / 2
		}
		if length > size-at {
			return ErrUnusual
		}
		r.columns = append(r.columns, column{serial, at, at + length})
		at += length
	}
	if at != size {
		return ErrUnusual
	}
	return nil
}

// Err reports whether a value that was asked for could not be read.
func (r *Row) Err() error { return r.err }

func (r *Row) column(i int) column {
	if i >= len(r.columns) { // It was added later, and has a default that only SQLite knows.
		r.err = ErrUnusual
		return column{}
	}
	return r.columns[i]
}

// Len returns the size of a value in bytes, without reading it.
func (r *Row) Len(i int) int64 {
	c := r.column(i)
	return c.end - c.start
}

// Int returns a value that is an integer.
func (r *Row) Int(i int) (n int64) {
	c := r.column(i)
	if !c.isInt() {
		return 0
	} else if c.serial >= zero {
		return c.serial - zero
	}
	for at, b := range r.bytes(c) {
		if at == 0 {
			n = int64(int8(b))
		} else {
			n = n<<8 | int64(b)
		}
	}
	return n
}

// Blob returns a value that is a blob.
func (r *Row) Blob(i int) []byte { return r.bytesOf(i, 0) }

// Text returns a value that is a text.
func (r *Row) Text(i int) []byte { return r.bytesOf(i, 1) }

func (r *Row) bytesOf(i int, parity int64) []byte {
	c := r.column(i)
	if c.serial < firstBlob || c.serial%2 != parity {
		return nil
	}
	return r.bytes(c)
}

func (r *Row) bytes(c column) []byte {
	if c.end > int64(len(r.payload)) {
		r.join(c.end)
	}
	if r.err != nil {
		return nil
	}
	return r.payload[c.start:c.end:c.end]
}

// join reads overflow pages until the payload has size bytes.
func (r *Row) join(size int64) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	joined := (*r.joined)[:0]
	if room := size + int64(r.file.pageSize); int64(cap(joined)) < room {
		joined = make([]byte, 0, room)
	}
	joined = append(joined, r.payload...)
	for r.err == nil && int64(len(joined)) < size {
		r.err = r.file.read(r.overflow, buffer)
		if r.err == nil {
			r.overflow, joined = int64(binary.BigEndian.Uint32(*buffer)), append(joined, (*buffer)[4:]...)
		}
	}
	r.payload, *r.joined = joined, joined
}
