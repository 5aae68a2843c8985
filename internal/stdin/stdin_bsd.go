//go:build unix && !linux

package stdin

// bytesWaiting is the ioctl FIONREAD, which x/sys does not define.
const bytesWaiting = 0x4004667f
