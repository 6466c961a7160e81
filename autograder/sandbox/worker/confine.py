"""Linux's limits on a worker: resource caps always; a uid, Landlock and seccomp for someone else's code."""

import contextlib
import ctypes
import errno
import math
import os
import resource
import signal
import site
import socket
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

NOBODY = 65534
MB = 2**20
libc = ctypes.CDLL(None, use_errno=True)

# From linux/prctl.h, linux/capability.h, linux/sched.h and linux/landlock.h.
PR_SET_PDEATHSIG, PR_SET_KEEPCAPS, PR_SET_NO_NEW_PRIVS = 1, 8, 38
CAPABILITY_VERSION_3, CAP_DAC_READ_SEARCH = 0x20080522, 2
CLONE_THREAD = 0x10000
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14
ORDINARY_FILES = WRITE_FILE | READ_FILE | READ_DIR | 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 13 | TRUNCATE

# Everything else fails, which rules out sockets, new processes, signals to others, chmod and ptrace.
SYSTEM_CALLS = """
    read write readv writev pread64 pwrite64 lseek open openat close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate
    stat fstat lstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    mmap munmap mremap mprotect madvise brk mbind futex set_robust_list rseq sched_yield sched_getaffinity
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall setitimer getitimer alarm pause
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times select pselect6 poll ppoll
    getpid getppid gettid getuid geteuid getgid getegid getrusage getrandom uname sysinfo exit exit_group
""".split()  # noqa: SIM905
# Not those that the host uses, so that a worker's end can't be passed off as the host's doing.
OWN_SIGNALS = (0, signal.SIGINT, signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGPROF)
SAFE_FCNTLS = (0, 1, 2, 3, 1030)  # duplicate a descriptor or read its flags; F_SETOWN could signal the judge


class Confinement:
    """Prepared once by the fork server, and entered by each worker. With `secrets=None` the code is trusted."""

    def __init__(self, secrets: list[str] | None) -> None:
        self.is_strict = secrets is not None
        if secrets is not None:
            self._landlock = landlock_version()
            self._readable = list(_library_rules([Path(secret).resolve() for secret in secrets]))
            self._python = [os.__file__, *_existing_site_dirs()]
            self._filter = _system_call_filter()

    def enter(self, scratch: str, cpu_seconds: float, memory_mb: int) -> None:
        _cap_resources(cpu_seconds, memory_mb)
        if self.is_strict:
            os.environ.clear()
            os.environ["HOME"] = scratch
            if os.geteuid() == 0:
                os.chown(scratch, NOBODY, NOBODY)
                self._drop_root()
            _checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
            if self._landlock:
                _restrict_files(self._landlock, scratch, self._readable)
        libc.prctl(PR_SET_PDEATHSIG, 9, 0, 0, 0)  # a change of uid would clear it
        if self.is_strict:
            _restrict_system_calls(self._filter)

    def _drop_root(self) -> None:
        _checked(libc.prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0))
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        # A Python under root's home is closed to this uid. Where Landlock decides what is readable, ownership needn't.
        closed = not all(os.access(folder, os.R_OK) for folder in (*self._python, os.getcwd()))
        kept = 1 << CAP_DAC_READ_SEARCH if self._landlock and closed else 0
        header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITY_VERSION_3, 0))
        if libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)) < 0:
            raise OSError(f"other users can't read the Python in {sys.base_prefix}; use one outside root's home")


def forbid_writes_outside(scratch: str) -> None:
    """For a worker that is not confined, where the kernel has Landlock. This also stops libraries written in C."""
    if version := landlock_version():
        _checked(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        _restrict_files(version, scratch, [("/", READ_FILE | READ_DIR)])


def _restrict_files(version: int, scratch: str, readable: list[tuple[str, int]]) -> None:
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1  # the rights that this kernel knows
    ruleset = _checked(libc.syscall(CREATE_RULESET, struct.pack("Q", handled), ctypes.c_size_t(8), 0))
    for path, rights in [*readable, (scratch, ORDINARY_FILES), (os.devnull, READ_FILE | WRITE_FILE | TRUNCATE)]:
        target = os.open(path, os.O_PATH)
        _checked(libc.syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & handled, target), 0))
        os.close(target)
    _checked(libc.syscall(RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def landlock_version() -> int:
    return max(libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1), 0)


def breaches(secrets: list[str]) -> list[str]:
    """Run in a confined worker before any student code: what it can do that it should not."""
    found = []
    with contextlib.suppress(OSError):
        socket.socket().close()
        found.append("open a socket")
    with contextlib.suppress(OSError):
        if os.fork() == 0:
            os._exit(0)
        found.append("start a process")
    for secret in secrets:
        with contextlib.suppress(OSError):
            os.close(os.open(secret, os.O_RDONLY | os.O_NONBLOCK))
            found.append(f"read {secret}")
    try:
        Path(os.__file__).read_bytes()
        Path(sys.modules["numpy"].__path__[0], "__init__.py").read_bytes()
    except OSError:
        found.append(f"not read Python's own libraries under {sys.base_prefix}; use a Python outside root's home")
    return found


def _cap_resources(cpu_seconds: float, memory_mb: int) -> None:
    pages = Path("/proc/self/statm").read_text().split()
    mapped, data = (int(pages[field]) * resource.getpagesize() for field in (0, 5))
    caps = {
        resource.RLIMIT_AS: mapped + memory_mb * MB,  # unlike RLIMIT_DATA, this counts shared mappings
        resource.RLIMIT_DATA: data + memory_mb * MB,
        resource.RLIMIT_CPU: math.ceil(cpu_seconds) + 2,
        resource.RLIMIT_FSIZE: 64 * MB,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_NPROC: 8192,  # threads; the count includes all else that this user runs
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (cap if hard == resource.RLIM_INFINITY else min(cap, hard),) * 2)
    # SIGXCPU comes a second before SIGKILL. The kernel counts in ticks, so a SIGKILL could pass for the host's.
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (hard - 1, hard))


def _existing_site_dirs() -> list[str]:
    return [folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder)]


def _library_rules(secrets: list[Path]) -> Iterator[tuple[str, int]]:
    system = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/fonts", "/etc/ld.so.cache", "/dev/urandom"]
    python = [f"{sys.base_prefix}/lib", os.path.dirname(os.__file__), *_existing_site_dirs()]
    roots = {Path(root).resolve() for root in [*system, *python] if os.path.exists(root)}
    installs = [*site.getsitepackages([sys.base_prefix]), *_existing_site_dirs()]
    secrets = secrets + [copy.resolve() for folder in installs if (copy := Path(folder, "autograder")).exists()]
    for root in roots:
        yield from _all_but(root, secrets)


def _all_but(path: Path, secrets: list[Path]) -> Iterator[tuple[str, int]]:
    """Landlock can only allow, so a folder with a secret below it is allowed piece by piece."""
    if path in secrets:
        return
    if not any(secret.is_relative_to(path) for secret in secrets):
        yield str(path), (READ_FILE | READ_DIR if path.is_dir() else READ_FILE)
        return
    yield str(path), READ_DIR  # imports list their folders
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _all_but(child, secrets)


def _system_call_filter() -> Any:
    import pyseccomp as seccomp

    allowed = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    for name in SYSTEM_CALLS:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            allowed.add_rule(seccomp.ALLOW, name)
    for command in SAFE_FCNTLS:
        allowed.add_rule(seccomp.ALLOW, "fcntl", seccomp.Arg(1, seccomp.EQ, command))
    allowed.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    allowed.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    # clone3's flags can't be inspected, and ioctl is how Python asks about terminals. Both have a fallback.
    allowed.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    allowed.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    return allowed


def _restrict_system_calls(allowed: Any) -> None:
    import pyseccomp as seccomp

    itself = seccomp.Arg(0, seccomp.EQ, os.getpid())
    for number in OWN_SIGNALS:
        allowed.add_rule(seccomp.ALLOW, "kill", itself, seccomp.Arg(1, seccomp.EQ, number))
        allowed.add_rule(seccomp.ALLOW, "tgkill", itself, seccomp.Arg(2, seccomp.EQ, number))
    try:
        allowed.load()
    except OSError as error:
        raise OSError(f"the kernel refused the seccomp filter ({error}), as it does under emulation") from None


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
