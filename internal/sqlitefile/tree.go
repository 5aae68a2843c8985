package sqlitefile

import (
	"errors"
	"iter"
	"math"
)

// A Tree is a table or an index.
type Tree struct {
	file *File
	root int64
}

// From yields the rows of a table in the order of their ids, starting at first. A row
// and its bytes are valid until the next one is read.
func (t Tree) From(first int64) iter.Seq2[*Row, error] { return t.rows(first, false) }

// Backward yields all rows of a table as [Tree.From] does, the last first.
func (t Tree) Backward() iter.Seq2[*Row, error] { return t.rows(math.MinInt64, true) }

func (t Tree) rows(first int64, backward bool) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		w := walk{first: first, backward: backward, yield: yield, pagesLeft: t.file.pages}
		w.row = Row{file: t.file, joined: buffers.Get().(*[]byte)}
		defer buffers.Put(w.row.joined)
		if err := w.visit(t.root, 0); err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

var errStopped = errors.New("the caller has had enough rows")

// A walk goes through the rows of a table.
type walk struct {
	first    int64
	backward bool
	yield    func(*Row, error) bool
	// row is the latest row, if began is set.
	row   Row
	began bool
	// pagesLeft ends a walk through pages that damage has linked more than once.
	pagesLeft int64
}

func (w *walk) visit(number int64, depth int) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	p, err := w.row.file.page(number, tableTree, depth, buffer)
	w.pagesLeft--
	if err != nil || w.pagesLeft < 0 {
		return ErrUnusual
	}
	count := p.cells()
	if !p.leaf {
		count++
	}
	for i := 0; i < count && err == nil; i++ {
		at := i
		if w.backward {
			at = count - 1 - i
		}
		child, cell := p.cell(at)
		if p.leaf {
			err = w.take(cell)
			continue
		}
		highest, rest := varint(cell)
		if rest == nil || highest >= w.first {
			err = w.visit(child, depth+1)
		}
	}
	return err
}

// take yields the row in a leaf's cell.
func (w *walk) take(cell []byte) error {
	size, cell := varint(cell)
	id, cell := varint(cell)
	inOrder := !w.began || (w.backward && id < w.row.ID) || (!w.backward && id > w.row.ID)
	if cell == nil || !inOrder {
		return ErrUnusual
	}
	w.began, w.row.ID = true, id
	if id < w.first {
		return nil
	}
	if err := w.row.load(cell, size); err != nil {
		return err
	}
	if !w.yield(&w.row, nil) {
		return errStopped
	}
	return nil
}

// Count returns the number of entries of an index, and so of its table's rows.
func (t Tree) Count() (count int64, err error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	pages := []int64{t.root}
	for i := 0; i < len(pages); i++ {
		p, err := t.file.page(pages[i], indexTree, min(i, 1), buffer)
		if err != nil || int64(len(pages)) > t.file.pages {
			return 0, ErrUnusual
		}
		count += int64(p.cells())
		for at := 0; !p.leaf && at <= p.cells(); at++ {
			child, _ := p.cell(at)
			pages = append(pages, child)
		}
	}
	return count, nil
}

// First returns the lowest id of the rows that have this key in an index.
func (t Tree) First(key int64) (id int64, found bool, err error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	entry := Row{file: t.file}
	for number, depth := t.root, 0; ; depth++ {
		p, err := t.file.page(number, indexTree, depth, buffer)
		if err != nil {
			return 0, false, err
		}
		number = p.last
		for at := range p.cells() {
			child, cell := p.cell(at)
			if err := entry.loadEntry(cell); err != nil {
				return 0, false, err
			}
			if entry.Int(0) == key {
				id, found = entry.Int(1), true
			}
			if entry.Int(0) >= key {
				number = child
				break
			}
		}
		if p.leaf {
			return id, found, nil
		}
	}
}
