package launch

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/exit"
)

// A confined [Start] runs this binary as a helper, with these first two arguments.
const (
	// Unlike the binary's path, self cannot lead to a file that an earlier agy put there.
	self          = "/proc/self/exe"
	helperCommand = "__confine"
)

// The helper takes over here, so that it waits for no other package to start up, and so that
// any program with this package can confine, a test too. It is on the main thread.
func init() {
	if len(os.Args) > 2 && os.Args[0] == self && os.Args[1] == helperCommand {
		syscall.Exit(runHelper(os.Args[2:]))
	}
}

// An order is what the helper is to do. It travels in arguments, which keep any byte of a
// path, and the program's environment is the helper's own.
type order struct {
	box       Sandbox
	addresses []string
	dir       string
	// argv has an empty program for a trial, which starts none.
	argv     []string
	channel  int
	landlock int // the version to use
	uid, gid int // the caller's
}

func (o *order) lists() map[byte]*[]string {
	return map[byte]*[]string{'w': &o.box.Writable, 's': &o.box.Sockets, 'r': &o.box.ReadOnly, 'h': &o.box.Hidden, 't': &o.box.Throwaway, 'a': &o.addresses}
}

func (o *order) numbers() map[byte]*int {
	return map[byte]*int{'c': &o.channel, 'l': &o.landlock, 'u': &o.uid, 'g': &o.gid}
}

// args returns words that each have a letter, "=" and a value, then "--" and the program's.
func (o *order) args() []string {
	words := []string{"d=" + o.dir, "n=" + strconv.FormatBool(o.box.Namespaces)}
	for letter, number := range o.numbers() {
		words = append(words, string(letter)+"="+strconv.Itoa(*number))
	}
	for letter, list := range o.lists() {
		for _, value := range *list {
			words = append(words, string(letter)+"="+value)
		}
	}
	return slices.Concat(words, []string{"--"}, o.argv)
}

func parseOrder(args []string) (o *order, ok bool) {
	end := slices.Index(args, "--")
	if end < 0 || end == len(args)-1 {
		return nil, false
	}
	o = &order{argv: args[end+1:]}
	lists, numbers := o.lists(), o.numbers()
	for _, word := range args[:end] {
		if len(word) < 2 {
			return nil, false
		}
		var err error
		switch letter, value := word[0], word[2:]; {
		case letter == 'd':
			o.dir = value
		case letter == 'n':
			o.box.Namespaces, err = strconv.ParseBool(value)
		case numbers[letter] != nil:
			*numbers[letter], err = strconv.Atoi(value)
		case lists[letter] != nil:
			*lists[letter] = append(*lists[letter], value)
		default:
			return nil, false
		}
		if err != nil {
			return nil, false
		}
	}
	return o, true
}

func (o *order) command() Command {
	return Command{Path: o.argv[0], Args: o.argv[1:], Env: os.Environ(), Dir: o.dir}
}

// runHelper returns the helper's exit code, unless it becomes the program.
func runHelper(args []string) int {
	o, ok := parseOrder(args)
	// Outside new namespaces, root's helper would change the machine's mounts.
	if !ok || (o.box.Namespaces && os.Getpid() != 1) {
		return int(exit.Usage)
	}
	syscall.CloseOnExec(o.channel)
	wrapper := channel(o.channel)
	var err error
	if o.box.Namespaces {
		err = runInit(o, wrapper)
	} else if err = confineThread(o.box, o.landlock); err != nil {
		err = cannotConfine(err)
	} else {
		err = Exec(o.command())
	}
	if err == nil {
		return 0
	}
	code := int(exit.CodeOf(err, exit.Failed))
	_ = wrapper.send(message{kind: failed, number: code, text: err.Error()})
	return code
}

// A channel is one end of the socket pair between the wrapper and its helper.
type channel int

type messageKind byte

const (
	_ messageKind = iota // The other end has gone.

	// From the helper.
	failed    // number is an exit code, and text the error
	listening // rights holds the listener of the next port
	running
	suspended
	ended // number is a wait status

	// From the wrapper.
	prepared  // The paths exist.
	signalled // number is a signal for the program
)

type message struct {
	kind   messageKind
	number int
	text   string
	// rights is a control message with descriptors.
	rights []byte
}

func (c channel) send(m message) error {
	packet := append(binary.NativeEndian.AppendUint32([]byte{byte(m.kind)}, uint32(m.number)), m.text...)
	for {
		if err := unix.Sendmsg(int(c), packet, m.rights, nil, unix.MSG_NOSIGNAL); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (c channel) receive() message {
	const header, maxText = 5, 16 << 10
	packet, rights := make([]byte, header+maxText), make([]byte, unix.CmsgSpace(4))
	for {
		n, rightsLen, _, _, err := unix.Recvmsg(int(c), packet, rights, unix.MSG_CMSG_CLOEXEC)
		// A reset says that the other end left a message unread. What it sent comes after that.
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNRESET) {
			continue
		}
		if err != nil || n < header {
			return message{}
		}
		return message{messageKind(packet[0]), int(binary.NativeEndian.Uint32(packet[1:])), string(packet[header:n]), rights[:rightsLen]}
	}
}
