package run

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func setTemp(t *testing.T, dir string) {
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, dir)
	}
}

func TestASpoolKeepsAllInOrderForAReaderThatStartsLate(t *testing.T) {
	temp := t.TempDir()
	setTemp(t, temp)
	reader, writer := io.Pipe()
	s := newSpool(writer, true)
	random := rand.New(rand.NewPCG(1, 2))
	var want []byte
	write := func(total int) {
		for goal := len(want) + total; len(want) < goal; {
			piece := bytes.Repeat([]byte{byte(random.Int())}, random.IntN(100_000))
			want = append(want, piece...)
			if _, err := s.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
	}
	write(5 * spoolMemory)
	got := make(chan []byte)
	go func() {
		data, _ := io.ReadAll(reader)
		got <- data
	}()
	write(5 * spoolMemory)
	if err := errors.Join(s.Close(), writer.Close()); err != nil || !bytes.Equal(<-got, want) {
		t.Errorf("the bytes differ (%v)", err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func TestAFullSpoolFailsOnlyIfItMustKeepUp(t *testing.T) {
	setTemp(t, filepath.Join(t.TempDir(), "missing"))
	for mustKeepUp, want := range map[bool]error{true: errFarBehind, false: nil} {
		reader, writer := io.Pipe()
		defer reader.Close()
		if !mustKeepUp {
			go func() { _, _ = io.Copy(io.Discard, reader) }()
		}
		s := newSpool(writer, mustKeepUp)
		for range 5 {
			_, _ = s.Write(make([]byte, spoolMemory))
		}
		if err := s.Close(); !errors.Is(err, want) {
			t.Errorf("mustKeepUp is %v: %v", mustKeepUp, err)
		}
	}
}
