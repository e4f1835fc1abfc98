//! What is read of CMake's, Meson's and Automake's files when there is no compile database.

use crate::checkout::{Checkout, assert_says};

/// No file's name says which system it is for, and the first by name is never the right one.
const SOURCES: &str = r#"
-- src/loop.c --
#include <pick.h>
int poll_once(void), backend(void);
void run(char *name) { poll_once(); backend(); mkdtemp(name); DEFINED(); PICKED();
#ifdef UNSURE
    wrong();
#endif
}
void defined_(void) {} void picked(void) {} void wrong(void) {}
-- src/a.c --
int poll_once(void) { return 1; }
char *mkdtemp(char *name) { return name; }
-- src/b.c --
int backend(void) { return 1; }
-- src/y.c --
int poll_once(void) { return 2; }
-- src/z.c --
int backend(void) { return 2; }
-- a/pick.h --
#define PICKED wrong
-- z/pick.h --
#define PICKED picked
"#;

const CMAKE: &str = r#"
-- CMakeLists.txt --
project(loop C) #[[ add_definitions(-DUNSURE)
]]
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Helpers)
option(USE_B "Use b; not z" OFF)
check_c_source_compiles("int main() {}" FOUND_IT)
if(FOUND_IT)
  set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -DUNSURE")
endif()
add_library(base INTERFACE)
target_include_directories(base INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/z>)
target_compile_definitions(base INTERFACE $<$<NOT:$<PLATFORM_ID:AIX>>:DEFINED=defined_>)
add_subdirectory(src)
-- cmake/Helpers.cmake --
function(part)
  cmake_parse_arguments(ARG "" "NAME" "SRCS" ${ARGN})
  add_library(${ARG_NAME} ${ARG_SRCS})
  target_link_libraries(${ARG_NAME} PRIVATE base)
endfunction()
-- src/CMakeLists.txt --
set(OTHER a.c)
file(GLOB all l*.c z.c)
if(WIN32 OR CMAKE_SYSTEM_NAME MATCHES "^(AIX|OS390)$")
  list(APPEND all ${OTHER})
else()
  foreach(name y)
    set(all ${all} ${name}.c)
  endforeach()
endif()
if(USE_B)
  list(REMOVE_ITEM all ${CMAKE_CURRENT_SOURCE_DIR}/z.c)
  list(APPEND all b.c)
endif()
part(NAME loop SRCS ${all})
"#;

const MESON: &str = "
-- meson_options.txt --
option('backend', type : 'combo', choices : ['z', 'b'])
-- meson.build --
project('loop', 'c')
if meson.get_compiler('c').compiles('''#include <it's.h>''', name : 'it')
  add_project_arguments('-DUNSURE', language : 'c')
endif
base = declare_dependency(include_directories : 'z', compile_args : ['-DDEFINED=@0@_'.format('defined')])
subdir('src')
-- src/meson.build --
all = files('loop.c')
if host_machine.system() not in ['aix', 'windows']
  all += 'y.c'
else
  all += files('a.c')
endif
all += get_option('backend') == 'b' ? ['b.c'] : ['z.c']
library('loop', all, dependencies : base)
";

const AUTOMAKE: &str = r#"
-- configure.ac --
AM_CONDITIONAL([ODD], [AS_CASE([$host_os], [aix*|mingw*], [true], [false])])
AM_CONDITIONAL([BIG], [test "x$backend" = xsunos])
-- Makefile.am --
SUBDIRS = src
-- src/Makefile.am --
AM_CPPFLAGS = -I$(top_srcdir)/z \
    -DDEFINED=defined_ @OTHERS@
if HAVE_ACCEPT4
AM_CPPFLAGS += -DUNSURE
endif
lib_LTLIBRARIES = libloop.la
if ODD
POLL = a.c
else
POLL = y.c
endif
libloop_la_SOURCES = loop.c $(POLL)
if BIG
libloop_la_SOURCES += b.c
endif
if !OS_HAIKU
libloop_la_SOURCES += z.c
endif
"#;

fn closure(checkout: &Checkout, arguments: &str) -> Vec<String> {
    checkout.run(&format!("build run {arguments}"));
    checkout.rows("SELECT file, name FROM functions WHERE name != 'run'")
}

const TAKEN: [&str; 4] = ["src/loop.c defined_", "src/loop.c picked", "src/y.c poll_once", "src/z.c backend"];

#[test]
fn the_build_chooses_files_definitions_and_include_folders() {
    for (build, command) in [(CMAKE, "cmake -B build"), (MESON, "meson setup"), (AUTOMAKE, "bear -- make")] {
        let checkout = Checkout::new(&format!("{SOURCES}{build}"));
        assert_eq!(closure(&checkout, "--target linux"), TAKEN, "{command}");
        assert_says(&checkout.run("doctor"), &["build files read: ", "sources: 3 taken", "macros: DEFINED\n", command]);
        let on_windows = closure(&checkout, "--target windows -UDEFINED");
        assert_eq!(on_windows, ["src/a.c mkdtemp", "src/a.c poll_once", TAKEN[1], TAKEN[3]], "{command}");
    }
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn checks_are_answered_from_the_systems_files() {
    let cmake = |check: &str| {
        let arms = "if(GOT)\nadd_library(x src/y.c)\nelse()\nadd_library(x src/a.c)\nendif()";
        format!("-- CMakeLists.txt --\nadd_library(loop src/loop.c src/b.c src/z.c)\n{check}\n{arms}")
    };
    let meson = |check: &str| {
        let arms = "library('x', 'src/y.c')\nelse\nlibrary('x', 'src/a.c')\nendif";
        let start = "project('loop', 'c')\nlibrary('loop', 'src/loop.c', 'src/b.c', 'src/z.c')";
        format!("-- meson.build --\n{start}\nif meson.get_compiler('c').{check}\n{arms}")
    };
    for (build, taken) in [
        (cmake("check_include_file(sys/epoll.h GOT)"), Some("y")),
        (cmake("check_include_files(\"stdio.h;no/such.h\" GOT)"), Some("a")),
        (cmake("check_symbol_exists(AF_UNIX sys/socket.h GOT)"), Some("y")),
        (cmake("check_symbol_exists(kqueue sys/socket.h GOT)"), Some("a")),
        (cmake("check_function_exists(flock GOT)"), Some("y")),
        (cmake("check_function_exists(port_create GOT)"), Some("a")),
        (cmake("set(CMAKE_REQUIRED_LIBRARIES m)\ncheck_function_exists(cbrt GOT)"), None),
        (cmake("check_include_file(../include/stdio.h GOT)"), None),
        (cmake("check_type_size(\"unsigned int\" SIZE)\nstring(REGEX REPLACE [4] 1 GOT x${SIZE})"), Some("y")),
        (cmake("check_struct_has_member(\"struct stat\" st_mtim sys/stat.h GOT)"), Some("y")),
        (cmake("check_struct_has_member(\"struct stat\" st_birthtimespec sys/stat.h GOT)"), Some("a")),
        (
            cmake("set(CMAKE_EXTRA_INCLUDE_FILES sys/stat.h)\ncheck_type_size(\"struct stat\" S)\nset(GOT ${HAVE_S})"),
            Some("y"),
        ),
        (cmake("check_c_source_compiles(\"int main() { return __builtin_ctz(1); }\" GOT)"), Some("y")),
        (cmake("check_c_source_compiles(\"#include <no/such.h>\nint main() {}\" GOT)"), Some("a")),
        (cmake("check_c_source_compiles(\"int main() { return __builtin_rare(1); }\" GOT)"), None),
        (cmake("find_package(Threads)\nset(GOT ${Threads_FOUND})"), Some("y")),
        (cmake("find_package(Rare)\nset(GOT ${Rare_FOUND})"), None),
        (cmake("find_package(Rare)\nif(Rare_FOUND)\nset(GOT 0)\nendif()"), Some("a")),
        (meson("has_header_symbol('sys/epoll.h', 'epoll_create')"), Some("y")),
        (meson("has_function('port_create')"), Some("a")),
        (meson("has_header('no/such.h', args : '-I/opt')"), None),
    ] {
        let checkout = Checkout::new(&format!("{SOURCES}{build}"));
        let (found, health) = (closure(&checkout, ""), checkout.run("doctor"));
        assert_says(&health, &[if taken.is_some() { "4 taken, 1 optional" } else { "2 undecided" }]);
        assert!(taken.is_none_or(|file| found.contains(&format!("src/{file}.c poll_once"))), "{build}: {found:?}");
    }
}

#[test]
fn a_header_that_the_build_writes_gives_its_definitions() {
    let source = "-- a.c --\n#include \"config.h\"\nvoid fast(void) {} void named(void) {} void wrong(void) {}
void run(void) { NAMED();\n#if defined USE_FAST && defined USE_SLOW && !USE_SLOW\nfast();\n#endif
#if defined UNSURE || defined OFF_\nwrong();\n#endif\n}\n";
    let cmake = "-- CMakeLists.txt --\noption(USE_FAST \"\" ON)\noption(USE_SLOW \"\" OFF)\nset(PICK named)
try_compile(UNSURE a b)\nconfigure_file(config.h.in config.h)\nadd_library(a a.c)
-- config.h.in --\n#ifndef GUARD\n#define GUARD\n#cmakedefine USE_FAST\n#cmakedefine01 USE_SLOW
#if USE_SLOW\n#define NAMED wrong\n#elif defined(USE_FAST)\n#define NAMED @PICK@ /* or\n#define UNSURE */\n#endif
#cmakedefine UNSURE 1\n#cmakedefine OFF_
#ifdef _WIN32\n#define UNSURE\n#endif\n#endif";
    let meson = "-- meson.build --\nproject('a', 'c')\ndata = configuration_data()\ndata.set('USE_FAST', true)
data.set10('USE_SLOW', false)\ndata.set('NAMED', 'wrong')\ndata.set('NAMED', 'named')\ndata.set('OFF_', false)
data.set('UNSURE', dependency('z').found())\nconfigure_file(output : 'config.h', configuration : data)
library('a', 'a.c')";
    let autoconf = "-- configure.ac --\nAC_INIT([a], [1])\nAC_CONFIG_HEADERS([config.h])\ndnl AC_DEFINE([OFF_])
AC_CHECK_HEADER([stdio.h], [AC_DEFINE([USE_FAST], [1], [If it is (so) fast])], [AC_DEFINE([OFF_])])
AS_CASE([$host_os], [*bsd*], [AC_DEFINE([OFF_])], [AC_DEFINE(USE_SLOW, 0)])
case \"$host\" in\n*-aix* | *-irix*) AC_DEFINE([NAMED], [wrong]) ;;\n*-*-*) AC_DEFINE([NAMED], [named]) ;;
*) AC_DEFINE([OFF_]) ;;\nesac\nif test $a = b; then AC_DEFINE([UNSURE]) fi
-- Makefile.am --\nbin_PROGRAMS = a\na_SOURCES = a.c";
    for build in [cmake, meson, autoconf] {
        let checkout = Checkout::new(&format!("{source}{build}"));
        assert_eq!(closure(&checkout, ""), ["a.c fast", "a.c named"], "{build}");
        checkout.write("msvc/config.h", "#ifndef CONFIG_H\n#define CONFIG_H\n#define UNSURE\n#endif\n");
        assert_eq!(closure(&checkout, ""), ["a.c fast", "a.c named"], "{build}");
        checkout.write("config.h", "#define NAMED named\n");
        assert_eq!(closure(&checkout, ""), ["a.c named"], "{build}");
    }
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn autoconfs_checks_are_answered_from_the_systems_files() {
    let checkout = Checkout::new(
        "-- a.c --\nvoid right(void) {} void wrong(void) {}\nvoid run(void) {
#if HAVE_SYS_EPOLL_H && HAVE_FLOCK && HAVE_DECL_AF_UNIX && HAVE_STRUCT_STAT_ST_MTIM && SIZEOF_INT == 4 && defined linux
right();\n#endif\n#if HAVE_SYS_NONE_H || HAVE_PORT_CREATE\nwrong();\n#endif\n}
-- configure.ac --\nAC_INIT([a], [1])\nAC_CHECK_HEADERS([sys/epoll.h \\\n sys/none.h])\nAC_CHECK_FUNCS(flock port_create)
AC_CHECK_DECLS([AF_UNIX], [], [], [[#include <sys/socket.h>]])\nAC_CHECK_MEMBERS([struct stat.st_mtim])
AC_CHECK_SIZEOF([int])\nAC_CHECK_FUNCS([never closed
-- Makefile.am --\nbin_PROGRAMS = a\na_SOURCES = a.c",
    );
    assert_eq!(closure(&checkout, ""), ["a.c right"]);
}

#[test]
fn configures_variables_and_options_decide_conditionals_and_definitions() {
    let checkout = Checkout::new(
        r#"-- main.c --
void poll_once(void); void traced(void) {} void counted(void) {}
void run(void) { poll_once();
#ifdef TRACE
traced();
#endif
#ifdef COUNT
counted();
#endif
}
-- a.c --
void poll_once(void) {}
-- z.c --
void poll_once(void) {}
-- configure.ac --
case "$host_os" in
aix*) style=old ;; # if it is not new
*) style="new" ;;
esac
AC_ARG_ENABLE([trace], [AS_HELP_STRING([--enable-trace], [if wanted])], [], [enable_trace=yes])
AC_ARG_ENABLE([count], [for tests])
if test "x$enable_count" = xyes; then AC_DEFINE([COUNT])
elif test "x$enable_trace" != xno && test -n "$style"; then AC_DEFINE([TRACE]); fi
AC_DEFUN([LOOK], [seen=yes LOOK])
seen=no
LOOK
AS_IF([test $seen = no], [AC_DEFINE([COUNT])])
AM_CONDITIONAL([OLD], [test "$style" = old])
-- Makefile.am --
bin_PROGRAMS = a
if OLD
a_SOURCES = main.c a.c
else
a_SOURCES = main.c z.c
endif"#,
    );
    assert_eq!(closure(&checkout, ""), ["main.c traced", "z.c poll_once"]);
}

#[test]
fn configure_chooses_by_classes_of_characters_lone_tests_and_replacement_objects() {
    let checkout = Checkout::new(
        r#"-- main.c --
void wall(void); void right(void) {} void wrong(void) {}
void run(void) { wall();
#if ON_LINUX && WANTED && !UNCALLED && !UNWANTED
right();
#else
wrong();
#endif
}
-- a.c --
void wall(void) {}
-- z.c --
void wall(void) {}
-- configure.ac --
case $host_os in freebsd[[1-4]]*) ;; linux*) AC_DEFINE(ON_LINUX) ;; esac
want=yes
test "x$want" = xyes && AC_DEFINE(WANTED)
test "x$want" = xyes || AC_DEFINE(UNWANTED)
uncalled() {
  AC_DEFINE(UNCALLED)
}
AC_CHECK_HEADERS([net/none.h])
if test "$ac_cv_header_net_none_h" = yes; then AC_LIBOBJ([a]); else AC_LIBOBJ([z]); fi
-- Makefile.am --
bin_PROGRAMS = a
a_SOURCES = main.c
a_LDADD = @LIBOBJS@"#,
    );
    assert_eq!(closure(&checkout, ""), ["main.c right", "z.c wall"]);
}

#[test]
fn mesons_header_is_not_taken_for_a_namesake_and_its_template_picks_entries() {
    let checkout = Checkout::new(
        "-- net/a.c --\nvoid fast(void) {} void wrong(void) {}\nvoid run(void) {
#ifdef FAST\nfast();\n#endif\n#ifdef UNUSED\nwrong();\n#endif\n}\n-- io/features.h --\n
-- meson.build --\nproject('a', 'c')\nsubdir('net')\n-- net/features.h.in --\n#mesondefine FAST
-- net/meson.build --\ndata = configuration_data()\ndata.set('FAST', true)\ndata.set('UNUSED', true)
configure_file(input : 'features.h.in', output : 'features.h', configuration : data)\nlibrary('a', 'a.c')",
    );
    assert_eq!(closure(&checkout, ""), ["net/a.c fast"]);
}

#[test]
fn a_shim_that_the_build_does_not_name_is_no_callee() {
    let checkout = Checkout::new(
        "-- a.c --\n#include <sys/epoll.h>\nvoid extra(void);\nvoid run(void) { epoll_create1(0); extra(); }
-- shim.c --\nint epoll_create1(int flags) { return -1; }\nvoid extra(void) {}
-- CMakeLists.txt --\nadd_library(a a.c)",
    );
    assert_eq!(closure(&checkout, ""), ["shim.c extra"]);
}

#[test]
fn another_programs_libc_is_no_callee_of_cpp_or_of_a_header() {
    let checkout = Checkout::new(
        "-- a.h --\n#include <cstdio>\ninline void greet() { printf(\"a\"); }
-- a.cpp --\n#include \"a.h\"\nvoid run() { printf(\"b\"); greet(); }
-- guest/print.cpp --\nextern \"C\" int printf(const char *, ...) { return 0; }
-- CMakeLists.txt --\nadd_library(a a.cpp)",
    );
    assert_eq!(closure(&checkout, ""), ["a.h greet"]);
}

#[test]
fn an_edit_to_a_build_file_is_followed() {
    let checkout = Checkout::new(&format!("{SOURCES}{CMAKE}"));
    assert_eq!(closure(&checkout, "--target linux"), TAKEN);
    let top = std::fs::read_to_string(checkout.root.join("CMakeLists.txt")).unwrap();
    checkout.write("CMakeLists.txt", top.replace("=defined_", "=wrong"));
    assert!(closure(&checkout, "").contains(&"src/loop.c wrong".into()));
    checkout.write("CMakeLists.txt", top.replace("OFF", "ON"));
    assert!(closure(&checkout, "").contains(&"src/b.c backend".into()));
}

#[test]
fn what_is_not_understood_takes_no_call_away() {
    let without = closure(&Checkout::new(SOURCES), "--target linux");
    let start = "add_library(loop src/loop.c)\nif(WIN32)\nadd_library(w src/a.c src/b.c)\nendif()\n";
    for (rest, said) in [
        ("their_library(x src/a.c src/b.c)", "4 undecided"),
        ("execute_process(OUTPUT_VARIABLE name)\nadd_library(x src/${name}.c)", "4 undecided"),
        ("add_definitions(-DUNSURE)\nif(", "CMakeLists.txt:6 is not understood"),
        ("function(f)\nf(src/a.c src/b.c)\nendfunction()\nf()", "4 undecided"),
        (
            "function(f)\ncheck_type_size(a GOT)\nendfunction()\nf()\nif(GOT)\nadd_library(x src/a.c src/b.c)\nendif()",
            "4 undecided",
        ),
        ("set(a x)\nforeach(i RANGE 99)\nset(a ${a}${a})\nendforeach()", "limit of 5000000 steps"),
    ] {
        let checkout = Checkout::new(&format!("{SOURCES}-- CMakeLists.txt --\n{start}{rest}"));
        assert_eq!(closure(&checkout, "--target linux"), without, "{rest}");
        assert_says(&checkout.run("doctor"), &[said]);
    }
}

#[test]
fn a_function_that_the_project_declares_is_found_though_only_another_system_builds_it() {
    let build = "add_library(loop src/loop.c)\nif(CMAKE_SYSTEM_NAME STREQUAL Generic)\ntarget_sources(loop PRIVATE src/a.c)\nendif()";
    let checkout = Checkout::new(&format!("{SOURCES}-- CMakeLists.txt --\n{build}"));
    let found = closure(&checkout, "--exclude y.c");
    assert!(found.contains(&"src/a.c poll_once".into()) && !found.contains(&"src/a.c mkdtemp".into()), "{found:?}");
}

#[test]
fn an_excluded_build_file_is_not_read() {
    let checkout = Checkout::new(&format!("{SOURCES}{CMAKE}"));
    assert!(!checkout.run("doctor --exclude CMakeLists.txt").contains("DEFINED"));
}
