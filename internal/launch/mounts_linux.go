package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// inert keeps setuid bits and device nodes from working.
	inert = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	// blank is the file that covers hidden files. It is there only while the mounts are made.
	blank = "/dev/.hidden"
)

// mountProc parts this mount namespace from the caller's, and gives it a /proc that shows
// only the sandbox's processes.
func mountProc() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return thisSystem().refusal(stepUse, err)
	}
	// The kernel wants the new one to treat access times as the old one does.
	var old unix.Statfs_t
	_ = unix.Statfs("/proc", &old)
	flags := uintptr(old.Flags) & (unix.MS_NOATIME | unix.MS_NODIRATIME)
	if old.Flags&(unix.ST_NOATIME|unix.ST_RELATIME) == 0 {
		flags |= unix.MS_STRICTATIME
	}
	if err := unix.Mount("proc", "/proc", "proc", flags|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return thisSystem().refusal(stepProc, err)
	}
	return nil
}

// A layer is a mount that is ready to be attached.
type layer struct {
	mount
	// tree is a detached copy of what the path shows, unless that is to be hidden.
	tree   int
	folder bool
}

// mountAll carries plan out. It returns the devices that it has put in /dev.
func mountAll(plan mountPlan) (devices []string, err error) {
	// The copies are taken first, while all is still in sight and writable.
	layers, err := copyDevices()
	if err != nil {
		return nil, err
	}
	for _, device := range layers {
		devices = append(devices, device.path)
	}
	for _, m := range plan.mounts {
		l, err := copyTree(m.path, m)
		if err != nil {
			return nil, err
		}
		layers = append(layers, l)
	}
	// A folder cannot be renamed while it is a mount point anywhere in the namespace. These
	// mounts end up under the copies, so files can still be renamed into and out of them.
	for _, pin := range plan.pins {
		if err := unix.Mount(pin, pin, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return nil, pathError("mount", pin, err)
		}
	}
	// To root, /proc and /sys are the kernel's settings even without capabilities.
	locked := []string{"/"}
	if plan.writableRoot {
		locked = []string{"/proc", "/sys"}
	}
	for _, path := range locked {
		if err := unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | inert}); err != nil {
			return nil, pathError("protect", path, err)
		}
	}
	if err := mountDev(); err != nil {
		return nil, err
	}
	return devices, attachAll(layers)
}

// open is [openPath], but a read-only path may end in a link. That is mounted on itself, so
// that it cannot be replaced.
func (m mount) open(path string) (int, error) {
	if m.access == readOnly {
		return openWith(path, unix.O_NOFOLLOW)
	}
	return openPath(path)
}

// copyTree returns the layer that shows source at m's path.
func copyTree(source string, m mount) (layer, error) {
	fd, err := m.open(source)
	if err != nil {
		return layer{}, err
	}
	defer unix.Close(fd)
	l := layer{mount: m, folder: isFolder(fd)}
	if m.access == hidden || m.access == throwaway {
		return l, nil
	}
	l.tree, err = unix.OpenTree(fd, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return layer{}, pathError("bind", source, err)
	}
	attr := unix.MountAttr{Attr_set: inert}
	if strings.HasPrefix(m.path, "/dev/") {
		attr.Attr_set = unix.MOUNT_ATTR_NOSUID
	}
	if m.access == readOnly {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	return l, pathError("protect", source, unix.MountSetattr(l.tree, "", unix.AT_RECURSIVE|unix.AT_EMPTY_PATH, &attr))
}

// copyDevices returns the harmless devices, and the caller's terminal as /dev/console. A device
// on a read-only mount can be written, but its mode and owner stay.
func copyDevices() (layers []layer, err error) {
	for _, path := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		l, err := copyTree(path, mount{path, readOnly})
		if os.IsNotExist(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		layers = append(layers, l)
	}
	for fd, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if !term.IsTerminal(fd) {
			continue
		}
		// In a container the terminal's name may mean another one, or none.
		path, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
		named, _ := os.Stat(path)
		if own, _ := stream.Stat(); os.SameFile(own, named) && path != "/dev/tty" {
			l, err := copyTree(path, mount{"/dev/console", readOnly})
			return append(layers, l), err
		}
	}
	return layers, nil
}

// mountDev covers /dev with one that has no device yet, and terminals and shared memory of its own.
func mountDev() error {
	if err := mountEmpty("/dev", "mode=755"); err != nil {
		return err
	}
	return cmp.Or(
		os.Mkdir("/dev/shm", 0o755),
		mountEmpty("/dev/shm", "mode=1777"),
		os.Mkdir("/dev/pts", 0o755),
		pathError("mount", "/dev/pts", unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=666,mode=600")),
		os.Symlink("pts/ptmx", "/dev/ptmx"),
		os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("/proc/self/fd/0", "/dev/stdin"),
		os.Symlink("/proc/self/fd/1", "/dev/stdout"),
		os.Symlink("/proc/self/fd/2", "/dev/stderr"),
		os.WriteFile(blank, nil, 0),
	)
}

func mountEmpty(path, options string) error {
	return pathError("cover", path, unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options))
}

// attachAll attaches layers in order. The covers stay writable until the mount points in them are made.
func attachAll(layers []layer) error {
	covers := []string{"/dev"}
	for _, l := range layers {
		if l.access == hidden && l.folder {
			covers = append(covers, l.path)
		}
		if err := l.attach(); err != nil {
			return err
		}
	}
	if err := os.Remove(blank); err != nil {
		return err
	}
	for _, path := range covers {
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return pathError("protect", path, err)
		}
	}
	return nil
}

func (l layer) attach() (err error) {
	switch {
	case l.access == throwaway:
		return mountThrowaway(l.path)
	case l.access == hidden && l.folder:
		return mountEmpty(l.path, "mode=755")
	case l.access == hidden:
		if l, err = copyTree(blank, mount{l.path, readOnly}); err != nil {
			return err
		}
	}
	defer unix.Close(l.tree)
	target, err := l.open(l.path)
	if os.IsNotExist(err) { // It lies under a cover.
		if err := l.makeMountPoint(); err != nil {
			return err
		}
		target, err = l.open(l.path)
	}
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return pathError("mount", l.path, unix.MoveMount(l.tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH))
}

func (l layer) makeMountPoint() error {
	if l.folder {
		return os.MkdirAll(l.path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(l.path, nil, 0o600)
}
