package safefile

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"time"
)

// keyFiles holds the files in which this process has keys locked, by path. On Unix
// those locks belong to the process: they do not keep its goroutines apart, and
// closing any descriptor of a file releases them all.
var keyFiles struct {
	sync.Mutex
	open map[string]*keyFile
}

type keyFile struct {
	file *os.File
	held map[uint32]bool
}

// AcquireKey is [Acquire] for one of many keys that share the file at path. It
// locks one byte of that empty file, so no file is left behind for each key. The
// lock ends with this process, and no child inherits it.
func AcquireKey(path, key string, wait time.Duration) (release func(), err error) {
	sum := sha256.Sum256([]byte(key))
	offset := binary.BigEndian.Uint32(sum[:]) >> 1 // Every file system takes 31 bits.
	if err := whileBusy(wait, func() error { return lockKey(path, offset) }); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return sync.OnceFunc(func() { unlockKey(path, offset) }), nil
}

// KeepKeysOnExec makes the locks of [AcquireKey] last until the program that this
// process is about to become has ended.
func KeepKeysOnExec() {
	keyFiles.Lock()
	defer keyFiles.Unlock()
	for _, f := range keyFiles.open {
		keepOnExec(f.file)
	}
}

func lockKey(path string, offset uint32) error {
	keyFiles.Lock()
	defer keyFiles.Unlock()
	f, err := openKeyFile(path)
	if err != nil {
		return err
	}
	defer f.closeIfUnused(path)
	if f.held[offset] {
		return ErrBusy
	}
	if err := lockByte(f.file, offset); err != nil {
		return err
	}
	f.held[offset] = true
	return nil
}

func unlockKey(path string, offset uint32) {
	keyFiles.Lock()
	defer keyFiles.Unlock()
	f := keyFiles.open[path]
	unlockByte(f.file, offset)
	delete(f.held, offset)
	f.closeIfUnused(path)
}

func openKeyFile(path string) (*keyFile, error) {
	if f := keyFiles.open[path]; f != nil {
		return f, nil
	}
	file, err := openLockFile(path)
	if err != nil {
		return nil, err
	}
	if keyFiles.open == nil {
		keyFiles.open = map[string]*keyFile{}
	}
	keyFiles.open[path] = &keyFile{file, map[uint32]bool{}}
	return keyFiles.open[path], nil
}

func (f *keyFile) closeIfUnused(path string) {
	if len(f.held) == 0 {
		_ = f.file.Close()
		delete(keyFiles.open, path)
	}
}
