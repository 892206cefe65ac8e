//! Functions of the C library that say something about the code that calls them.

/// Each has a `__*_chk` form in glibc, and writes into its caller's buffer.
const FILLING: &str = "confstr explicit_bzero fgets fgets_unlocked fgetws fread fread_unlocked getcwd getdomainname getgroups \
    gethostname getlogin_r gets getwd mbsnrtowcs mbsrtowcs mbstowcs memcpy memmove mempcpy memset pread pread64 ptsname_r \
    read readlink readlinkat realpath recv recvfrom snprintf sprintf stpcpy stpncpy strcat strcpy strlcat strlcpy strncat \
    strncpy swprintf ttyname_r vsnprintf vsprintf vswprintf wcpcpy wcpncpy wcrtomb wcscat wcscpy wcsncat wcsncpy \
    wcsnrtombs wcsrtombs wcstombs wctomb wmemcpy wmemmove wmempcpy wmemset";

/// These have a checked form for other reasons.
const OTHERS: &str = "asprintf dprintf fprintf fwprintf longjmp poll ppoll printf syslog vasprintf vdprintf vfprintf \
    vfwprintf vprintf vsyslog vwprintf wprintf";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// `strcpy` of `__strcpy_chk`.
fn unchecked(name: &str) -> Option<&str> {
    name.strip_prefix("__")?.strip_suffix("_chk")
}

pub fn has_checked_form(name: &str) -> bool {
    name.len() < 20 && (lists(FILLING, name) || lists(OTHERS, name))
}

pub fn is_checked_form(name: &str) -> bool {
    unchecked(name).is_some_and(|name| name == "fdelt" || has_checked_form(name))
}

pub fn fills_a_buffer(name: &str) -> bool {
    name.len() < 24 && lists(FILLING, unchecked(name).unwrap_or(name))
}

/// Compilers call these for plain assignments and loops.
pub fn is_implicit(name: &str) -> bool {
    matches!(name, "memcpy" | "memmove" | "memset")
}
