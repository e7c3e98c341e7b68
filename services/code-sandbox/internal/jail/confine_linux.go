package jail

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const nobody = 65534

func confinement() (*syscall.SysProcAttr, []byte, error) {
	attributes := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	filter, err := seccompFilter()
	return attributes, filter, err
}

// seccompFilter refuses new namespaces, the kernel's riskier interfaces, and memory that no limit would count.
func seccompFilter() ([]byte, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	const (
		load, ret               = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_RET | unix.BPF_K
		equal, atLeast, hasBits = unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JGE, unix.BPF_JMP | unix.BPF_JSET
		number, abi, argument   = 0, 4, 16
		x32                     = 0x40000000
		// Libraries fall back on older calls when they get ENOSYS.
		refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	program := []unix.SockFilter{
		{Code: load, K: abi}, {Code: equal, K: arch, Jt: 1}, {Code: ret, K: unix.SECCOMP_RET_KILL_PROCESS},
		{Code: load, K: number}, {Code: atLeast, K: x32, Jf: 1}, {Code: ret, K: refuse},
	}
	for _, call := range []uint32{
		unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_CLONE3, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
		unix.SYS_FSOPEN, unix.SYS_FSMOUNT, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_BY_HANDLE_AT,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_USERFAULTFD, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG,
		unix.SYS_KEXEC_LOAD, unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET,
		unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
	} {
		program = append(program, unix.SockFilter{Code: equal, K: call, Jf: 1}, unix.SockFilter{Code: ret, K: refuse})
	}
	allow := unix.SockFilter{Code: ret, K: unix.SECCOMP_RET_ALLOW}
	program = append(program, []unix.SockFilter{
		{Code: equal, K: unix.SYS_CLONE, Jf: 4}, {Code: load, K: argument}, {Code: hasBits, K: unix.CLONE_NEWUSER, Jf: 1}, {Code: ret, K: refuse}, allow,
		// Other families, such as vsock, are not held by a network namespace.
		{Code: equal, K: unix.SYS_SOCKET, Jf: 6}, {Code: load, K: argument},
		{Code: equal, K: unix.AF_UNIX, Jt: 4}, {Code: equal, K: unix.AF_INET, Jt: 3}, {Code: equal, K: unix.AF_INET6, Jt: 2}, {Code: equal, K: unix.AF_NETLINK, Jt: 1},
		{Code: ret, K: refuse}, allow,
	}...)
	return binary.Append(nil, binary.NativeEndian, program)
}
