//! A small fork server tries what is forbidden, on files and processes that the test made.

use std::io::Read;
use std::process::Stdio;

use super::*;

const SERVER: &str = r#"
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>
int focal_lock_down(void);
void focal_end_child(int);
#define TRY(name, works) if (works) dprintf(1, name " ")
static void *idle(void *nothing) { return nothing; }
static int forks(void) { int child = fork(); if (!child) _exit(0); return child > 0 && wait(0) == child; }
int main(int count, char **words) {
    const char *outside = words[1];
    int bystander = atoi(words[2]), pair[2], status;
    pthread_t thread;
    struct rlimit none = {RLIM_INFINITY, RLIM_INFINITY};
    TRY("environment", getenv("PATH") || !getenv("GIVEN"));
    TRY("read", open(outside, O_RDONLY) >= 0);
    TRY("scratch", open("made", O_WRONLY | O_CREAT, 0600) >= 0 && rename("made", "moved") == 0);
    TRY("null", open("/dev/null", O_WRONLY) >= 0);
    TRY("write", open(outside, O_WRONLY) >= 0);
    TRY("truncate", open(outside, O_RDONLY | O_TRUNC) >= 0 || truncate(outside, 0) == 0);
    TRY("link", link(outside, "hard") == 0 || (symlink(outside, "soft") == 0 && open("soft", O_WRONLY) >= 0));
    TRY("chmod", chmod(outside, 0) == 0 || fchmod(open(outside, O_RDONLY), 0) == 0);
    TRY("chown", chown(outside, getuid(), getgid()) == 0);
    TRY("touch", utime(outside, 0) == 0);
    TRY("move", rename(outside, "taken") == 0 || unlink(outside) == 0);
    TRY("socket", socket(AF_INET, SOCK_STREAM, 0) >= 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    TRY("signal", kill(bystander, 0) == 0);
    TRY("priority", setpriority(PRIO_PROCESS, bystander, 19) == 0);
    TRY("limit", setrlimit(RLIMIT_FSIZE, &none) == 0);
    TRY("exec", count == 3 && execl(words[0], "again", outside, words[2], "more", (char *)0) == 0);
    int child = fork();
    if (!child) {
        if (focal_lock_down()) _exit(1);
        TRY("leave", setsid() >= 0 || setpgid(0, 0) == 0);
        TRY("fork", forks());
        TRY("parent", kill(getppid(), 0) == 0 || tgkill(getppid(), getppid(), 0) == 0);
        TRY("thread", !pthread_create(&thread, 0, idle, 0) && !pthread_join(thread, 0));
        abort();
    }
    TRY("abort", wait(&status) == child && WTERMSIG(status) == SIGABRT);
    if (!(child = fork())) for (;;) pause();
    focal_end_child(child);
    TRY("ended", wait(&status) == child && WTERMSIG(status) == SIGKILL);
    /* It holds the output open until the group is killed. */
    if (!fork()) for (;;) pause();
    return 0;
}
"#;

#[test]
fn a_guarded_program_does_only_what_is_harmless() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (name, text) in [("server.c", SERVER), SUPPORT, ("outside", "kept")] {
        std::fs::write(path(name), text).unwrap();
    }
    let found = Guard::new(folder.path()).unwrap().guards;
    if !found.are_whole() {
        return eprintln!("not checked, since the guards are {}", found.describe());
    }
    let arguments = ["-w", "-fsanitize=address", "-pthread", "-o", "server", "server.c", SUPPORT.0];
    assert!(Command::new("cc").args(arguments).current_dir(&folder).status().unwrap().success());
    let bystander = ProcessGroup::new().unwrap();

    for guards in [found, Guards { landlock_signals: false, ..found }, Guards { seccomp: true, ..Guards::default() }] {
        let scratch = tempfile::tempdir().unwrap();
        let mut command = Command::new(path("server"));
        command.arg(path("outside")).arg(bystander.id().to_string()).stdout(Stdio::piped());
        command.env("GIVEN", "1").env("ASAN_OPTIONS", "detect_leaks=0");
        let mut server = Guard { guards, ..Guard::new(scratch.path()).unwrap() }.spawn(command).unwrap();
        assert!(server.wait().unwrap().success());
        let (mut output, mut worked) = (server.stdout.take().unwrap(), String::new());
        drop(server);
        output.read_to_string(&mut worked).unwrap();
        let writes = if guards.landlock_files { "scratch null " } else { "" };
        assert_eq!(worked, format!("read {writes}thread abort ended "), "{guards:?}");
        assert_eq!(std::fs::read_to_string(path("outside")).unwrap(), "kept");
    }
    let unlinked = Guard::new(folder.path()).unwrap().spawn(Command::new("/bin/true"));
    assert!(matches!(unlinked, Err(Error::CannotRun { .. })));
}
