//! Holds the preloaded library's copy of glibc's constants and structures against the `libc` crate.

#[path = "probe/abi.rs"]
#[allow(
    dead_code,
    reason = "`libc` lacks `MADV_GUARD_INSTALL` and the structures of `_dl_find_object`; real crashes test those"
)]
mod abi;

use std::mem::offset_of;

use nix::libc;

#[test]
fn constants_are_glibcs() {
    macro_rules! assert_same {
        ($($name:ident)*) => { $(assert_eq!(abi::$name, libc::$name, stringify!($name));)* };
    }
    assert_same!(AT_BASE AT_FDCWD O_ACCMODE O_WRONLY O_CREAT O_APPEND O_CLOEXEC PROT_READ PROT_WRITE MAP_PRIVATE MAP_ANONYMOUS PT_LOAD);
    assert_same!(SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGSEGV SIGCHLD SIGURG SIG_DFL SIG_IGN SS_DISABLE);
    assert_same!(EACCES SI_KERNEL SA_SIGINFO SA_ONSTACK SA_RESTART SA_NODEFER PR_SET_PDEATHSIG PR_SET_DUMPABLE);
    assert_eq!([abi::RTLD_DEFAULT, abi::RTLD_NEXT], [libc::RTLD_DEFAULT as isize, libc::RTLD_NEXT as isize]);
    assert_same!(ENOMEM PROT_NONE MAP_NORESERVE MADV_DONTNEED MADV_NOHUGEPAGE RTLD_NOW RTLD_GLOBAL);
    assert_eq!([abi::SYS_GETTID, abi::SYS_MMAP], [libc::SYS_gettid, libc::SYS_mmap]);
    assert_eq!([abi::O_PATH, abi::PR_SET_NO_NEW_PRIVS], [libc::O_PATH, libc::PR_SET_NO_NEW_PRIVS]);
    assert_eq!(
        [abi::SYS_CREATE_RULESET, abi::SYS_ADD_RULE, abi::SYS_RESTRICT_SELF],
        [libc::SYS_landlock_create_ruleset, libc::SYS_landlock_add_rule, libc::SYS_landlock_restrict_self]
    );
}

#[test]
fn structures_are_laid_out_as_glibcs() {
    macro_rules! assert_fields {
        ($ours:ident, $theirs:ident: $($field:tt = $their_field:ident),*) => {
            $(assert_eq!(offset_of!(abi::$ours, $field), offset_of!(libc::$theirs, $their_field), stringify!($field));)*
        };
    }
    assert_fields!(SignalAction, sigaction: handler = sa_sigaction, mask = sa_mask, flags = sa_flags, restorer = sa_restorer);
    assert_fields!(SignalInfo, siginfo_t: signal = si_signo, errno = si_errno, code = si_code);
    assert_fields!(SignalStack, stack_t: base = ss_sp, flags = ss_flags, size = ss_size);
    assert_fields!(ProgramHeader, Elf64_Phdr: kind = p_type, address = p_vaddr, size = p_memsz);
    assert_fields!(LoadedModule, dl_phdr_info: base = dlpi_addr, path = dlpi_name, headers = dlpi_phdr, header_count = dlpi_phnum);
    assert_fields!(Message, msghdr: parts = msg_iov, part_count = msg_iovlen, control = msg_control, control_length = msg_controllen);
    assert_fields!(Part, iovec: 0 = iov_base, 1 = iov_len);
    assert_fields!(Descriptors, cmsghdr: length = cmsg_len, level = cmsg_level, kind = cmsg_type);
    assert_eq!(offset_of!(abi::Descriptors, fds), size_of::<libc::cmsghdr>());
    assert_eq!(
        [size_of::<abi::SignalAction>(), size_of::<abi::ProgramHeader>(), size_of::<abi::Message>()],
        [size_of::<libc::sigaction>(), size_of::<libc::Elf64_Phdr>(), size_of::<libc::msghdr>()]
    );
}

#[test]
fn registers_are_where_glibc_has_them() {
    let word = |offset: usize| (offset_of!(libc::ucontext_t, uc_mcontext) + offset) / size_of::<usize>();
    #[cfg(target_arch = "x86_64")]
    let expected =
        [libc::REG_RSP, libc::REG_RIP].map(|index| word(offset_of!(libc::mcontext_t, gregs)) + index as usize);
    #[cfg(target_arch = "aarch64")]
    let expected = [offset_of!(libc::mcontext_t, sp), offset_of!(libc::mcontext_t, pc)].map(word);
    assert_eq!([abi::context::SP, abi::context::PC], expected);
}
