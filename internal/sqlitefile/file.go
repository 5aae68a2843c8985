// Package sqlitefile reads rows straight from the pages of a SQLite file that has no
// write-ahead log. Opening a file with SQLite costs several times as much as reading a
// conversation from it, which counts when there are thousands.
//
// It knows only ordinary tables and indexes of one integer. Whatever else it meets,
// damage included, is [ErrUnusual], and the caller then asks SQLite. The format is
// described at https://www.sqlite.org/fileformat2.html.
package sqlitefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sync"
)

// ErrUnusual says that only SQLite can tell what the file holds.
var ErrUnusual = errors.New("not a plain SQLite file")

// A File is a database. It is not safe for concurrent use.
type File struct {
	r io.ReaderAt
	// pageSize is also the usable size: no bytes of a page are reserved.
	pageSize int
	pages    int64
	trees    []schemaEntry
}

type schemaEntry struct {
	sql  []byte
	root int64
}

const headerSize = 100

// Open reads the header and the schema of a database of size bytes.
func Open(r io.ReaderAt, size int64) (*File, error) {
	var header [headerSize]byte
	if _, err := r.ReadAt(header[:], 0); err != nil {
		return nil, ErrUnusual
	}
	number := func(at int) int64 { return int64(binary.BigEndian.Uint32(header[at:])) }
	f := &File{r: r, pageSize: int(binary.BigEndian.Uint16(header[16:])), pages: number(28)}
	const smallestPage, newestFormat, utf8 = 512, 4, 1
	// The read version, no reserved bytes, and the three fixed fractions of a page.
	knownLayout := header[19] <= 2 && string(header[20:24]) == "\x00\x40\x20\x20"
	wholePages := f.pageSize >= smallestPage && f.pageSize&(f.pageSize-1) == 0 && f.pages*int64(f.pageSize) == size
	if string(header[:16]) != "SQLite format 3\x00" || !knownLayout || !wholePages || number(44) != newestFormat || number(56) != utf8 {
		return nil, ErrUnusual
	}
	const rootColumn, sqlColumn = 3, 4
	for row, err := range (Tree{f, 1}).From(math.MinInt64) {
		if err != nil {
			return nil, err
		}
		f.trees = append(f.trees, schemaEntry{bytes.Clone(row.Text(sqlColumn)), row.Int(rootColumn)})
		if row.Err() != nil {
			return nil, row.Err()
		}
	}
	return f, nil
}

// Tree returns the table or index whose CREATE statement has this start and this end.
func (f *File) Tree(start, end string) (Tree, error) {
	for _, entry := range f.trees {
		if bytes.HasPrefix(entry.sql, []byte(start)) && bytes.HasSuffix(entry.sql, []byte(end)) {
			return Tree{f, entry.root}, nil
		}
	}
	return Tree{}, ErrUnusual
}

// buffers holds the memory of pages and payloads that are not in use.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// read fills a buffer with a page.
func (f *File) read(number int64, buffer *[]byte) error {
	if number < 1 || number > f.pages {
		return ErrUnusual
	}
	if cap(*buffer) < f.pageSize {
		*buffer = make([]byte, f.pageSize)
	}
	*buffer = (*buffer)[:f.pageSize]
	if _, err := f.r.ReadAt(*buffer, (number-1)*int64(f.pageSize)); err != nil {
		return ErrUnusual
	}
	return nil
}

// The kinds of tree. A leaf's type has leafBit set too.
const indexTree, tableTree, leafBit = 2, 5, 8

// A page is a node of a tree.
type page struct {
	data []byte
	leaf bool
	// pointers has the offset of each cell, in two bytes.
	pointers []byte
	// last is the child behind all cells.
	last int64
}

// page reads a node of a tree of that kind, so many levels below its root.
func (f *File) page(number int64, kind byte, depth int, buffer *[]byte) (page, error) {
	const deepest = 20 // SQLite's own limit
	if err := f.read(number, buffer); err != nil {
		return page{}, err
	}
	header := *buffer
	if number == 1 {
		header = header[headerSize:]
	}
	p := page{data: *buffer, leaf: header[0] == kind|leafBit, pointers: header[8:]}
	if !p.leaf {
		p.last, p.pointers = int64(binary.BigEndian.Uint32(header[8:])), header[12:]
	}
	cells := int(binary.BigEndian.Uint16(header[3:]))
	if header[0]&^leafBit != kind || depth > deepest || 2*cells > len(p.pointers) || (cells == 0 && depth > 0) {
		return page{}, ErrUnusual
	}
	p.pointers = p.pointers[:2*cells]
	return p, nil
}

func (p page) cells() int { return len(p.pointers) / 2 }

// cell returns the page from a cell on, behind the child before that cell if the page
// is no leaf. Past the last cell there is only a child. What is out of bounds is nil and 0.
func (p page) cell(i int) (child int64, data []byte) {
	if i == p.cells() {
		return p.last, nil
	}
	at := int(binary.BigEndian.Uint16(p.pointers[2*i:]))
	contentStart := cap(p.data) - cap(p.pointers) + len(p.pointers)
	switch {
	case at < contentStart || at+4 > len(p.data):
		return 0, nil
	case p.leaf:
		return 0, p.data[at:]
	}
	return int64(binary.BigEndian.Uint32(p.data[at:])), p.data[at+4:]
}

// varint splits off a number in SQLite's encoding. rest is nil if data ends within it.
func varint(data []byte) (n int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | int64(b), data[i+1:]
		}
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			return n, data[i+1:]
		}
	}
	return 0, nil
}
