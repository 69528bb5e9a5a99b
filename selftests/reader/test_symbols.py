# SPDX-License-Identifier: GPL-2.0
"""Each source of symbols, against perf where perf has it."""

import http.server
import os
import random
import shutil
import threading
from pathlib import Path

import pytest

from binaries import (
    BASE,
    KERNEL_ID,
    KERNEL_TEXT,
    MODULE_TEXT,
    PID,
    addresses,
    build_id,
    cache_entry,
    code_offsets,
    in_kernel,
    jit_compiled,
    mapped,
    put,
    sampled_at,
    save,
    swept,
    tool,
)
from perfdata import KERNEL, Recording

PLACES = "script -F ip,sym,symoff,dso"
NAMES = "script -F ip,sym"


def names(text):
    return [line.split(None, 1)[1] for line in text.splitlines()]


@pytest.fixture
def program(lab, shared_lab):
    return Path(shutil.copy(shared_lab.compile("names.c", "names", "-O1 -g"), lab.folder / "prog"))


def split(lab, program, link=""):
    """Strips the program, and returns a recording of it and its debug file's contents."""
    recording = swept(lab, program)
    tool(lab, f"objcopy --only-keep-debug {program} prog.debug")
    tool(lab, f"objcopy --strip-all {link} {program}")
    debug = (lab.folder / "prog.debug").read_bytes()
    (lab.folder / "prog.debug").unlink()
    return recording, debug


@pytest.mark.parametrize(
    "flags",
    [
        "-pie",
        "-no-pie",
        "-no-pie -Wl,-z,noseparate-code,-Ttext-segment=0x1234000",
        "-pie -fuse-ld=lld -Wl,--build-id=sha1",
        "-no-pie -fuse-ld=lld -Wl,--build-id=md5",
        "-shared -fPIC",
        "-shared -fPIC -s",
        "-pie -Wl,-z,now",
        "-pie -fcf-protection -Wl,-z,ibtplt",
    ],
)
def test_every_address_of_each_layout(lab, flags):
    found = names(lab.same(PLACES, swept(lab, lab.compile("names.c", "prog", f"-O1 {flags}"))))
    for name in ("public_step+", "puts@plt+", "unsized"):
        assert any(line.startswith(name) for line in found), name


def test_system_libraries(lab, program):
    for name in ("libc.so.6", "libstdc++.so.6"):
        library = Path(tool(lab, f"g++ -print-file-name={name}").strip()).resolve()
        recording = sampled_at(lab, library, code_offsets(lab, library, 331))
        assert len(set(names(lab.same(NAMES, recording)))) > 500


@pytest.mark.parametrize("place", ["bin/prog.debug", "bin/.debug/prog.debug"])
def test_debuglink(lab, program, place):
    program = put(lab.folder / "bin/prog", program.read_bytes())
    recording, debug = split(lab, program, "--add-gnu-debuglink=prog.debug")
    assert "private_step" not in lab.same(PLACES, recording)
    put(lab.folder / place, debug)
    assert "private_step" in lab.same(PLACES, recording)


def test_debuglink_without_build_id_goes_by_checksum(lab):
    program = lab.compile("names.c", "prog", "-O1 -Wl,--build-id=none")
    recording = sampled_at(lab, program, code_offsets(lab, program))
    tool(lab, "objcopy --only-keep-debug prog prog.debug")
    tool(lab, "objcopy --strip-all --add-gnu-debuglink=prog.debug prog")
    assert "private_step" in lab.same(PLACES, recording)
    put(lab.folder / "prog.debug", (lab.folder / "prog.debug").read_bytes() + b"changed")
    assert "private_step" not in lab.output(PLACES, recording)


@pytest.mark.parametrize(
    "place",
    [
        "usr/lib/debug/.build-id/{id}.debug",
        "usr/lib/debug{path}.debug",
        "usr/lib/debug{path}",
        ".{folder}/.debug/prog",
        ".debug/.build-id/{id}/debug",
    ],
)
def test_debug_file_under_symfs(lab, program, place):
    recording, debug = split(lab, program)
    root, digits = lab.folder / "root", build_id(lab, program).hex()
    put(root / f".{program}", program.read_bytes())
    where = place.format(id=f"{digits[:2]}/{digits[2:]}", path=program, folder=program.parent)
    put(root / where, debug)
    assert "private_step" in lab.same(f"{PLACES} --symfs {root}", recording)


@pytest.mark.parametrize("file", ["elf", ""], ids=["folder", "old style"])
def test_build_id_cache_outlives_the_binary(lab, program, file):
    recording = swept(lab, program)
    put(cache_entry(lab.home, build_id(lab, program)) / file, program.read_bytes())
    program.unlink()
    assert "private_step" in lab.same(PLACES, recording)


@pytest.mark.parametrize("in_map", [False, True], ids=["header", "MMAP2"])
def test_another_build_is_never_used(lab, program, in_map):
    recording, identity = swept(lab, program), build_id(lab, program)
    if in_map:
        rec = Recording()
        rec.mmap2(PID, BASE, 1 << 24, str(program), build_id=identity, time=1)
        rec.sample(pid=PID, ip=BASE + addresses(lab, program)["main"], time=2)
        recording = save(lab, rec)
    assert "main" in lab.same(NAMES, recording)
    program.unlink()
    lab.compile("names.c", program.name, "-O1 -DSALT=5")
    put(cache_entry(lab.home, identity) / "elf", program.read_bytes())
    assert set(names(lab.same(NAMES, recording))) == {"[unknown]"}


def test_minidebuginfo(lab, program):
    whole = lab.same(PLACES, swept(lab, program))
    recording, debug = split(lab, program)
    put(lab.folder / "mini", debug)
    tool(lab, "xz mini")
    tool(lab, f"objcopy --add-section .gnu_debugdata=mini.xz {program}")
    assert lab.output(PLACES, recording) == whole


def test_stripped_static_program_with_debuglink(lab):
    program = lab.compile("names.c", "prog", "-O1 -static -Wl,-z,noseparate-code")
    recording = sampled_at(lab, program, code_offsets(lab, program, 997)[2:])
    whole = lab.output(PLACES, recording)
    tool(lab, "objcopy --only-keep-debug prog prog.debug")
    tool(lab, "objcopy --strip-all --add-gnu-debuglink=prog.debug prog")
    assert len(set(names(whole))) > 100 and lab.output(PLACES, recording) == whole


@pytest.fixture
def server():
    """A debuginfod server on loopback, with the files in .files and a log of .requests."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            body = httpd.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.requests = {}, []
        httpd.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{httpd.server_port}"}
        threading.Thread(target=httpd.serve_forever, args=(0.05,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize("deleted", [False, True], ids=["stripped", "deleted"])
def test_debuginfod(lab, program, server, deleted):
    command, prefix = f"{PLACES},srcline", f"/buildid/{build_id(lab, program).hex()}"
    whole = lab.read(command, swept(lab, program), **server.env).out
    assert "names.c:" in whole and not server.requests
    recording, debug = split(lab, program)
    server.files = {f"{prefix}/debuginfo": debug, f"{prefix}/executable": program.read_bytes()}
    if deleted:
        program.unlink()
    assert "private_step" not in lab.output(command, recording)
    assert lab.read(command, recording, **server.env).out == whole
    assert (f"{prefix}/executable" in server.requests) == deleted


def test_debuginfod_answer_is_checked(lab, program, server):
    recording, _ = split(lab, program)
    other = lab.compile("names.c", "other", "-O1 -g -DSALT=5")
    server.files = {f"/buildid/{build_id(lab, program).hex()}/debuginfo": other.read_bytes()}
    result = lab.read(PLACES, recording, **server.env)
    assert server.requests and result.status == 0 and "private_step" not in result.out


@pytest.mark.native("vdso")
def test_vdso(lab):
    program = lab.compile("mix.c", "mix", "-O1 -pthread")
    for name in ("cached.data", "own.pipe"):
        recording = lab.record(name, f"-e cpu-clock:u -F 10000 {program}")
        assert "([vdso])" in lab.same(PLACES, recording)
    rec = mapped("[vdso]")
    for offset in range(0, 0x2000, 8):
        rec.sample(pid=PID, ip=BASE + offset, time=3)
    assert "clock_gettime" in lab.same(NAMES, save(lab, rec))


def with_symbols(lab, mangled):
    """A recording with one sample in a function of each name."""
    source = "".join(f'.type "{n}", %function\n"{n}": .skip 8\n.size "{n}", 8\n' for n in mangled)
    library = lab.compile(put(lab.folder / "lib.s", source), "lib.so", "-shared -nostdlib")
    return sampled_at(lab, library, [addresses(lab, library)[name] for name in mangled])


def test_demangling(lab):
    expected = {
        "_ZN5shape4areaERKSt6vectorIiSaIiEE": (
            "shape::area(std::vector<int, std::allocator<int> > const&)"
        ),
        "_Z4workv.cold": "work() [clone .cold]",
        "_ZN4core3ptr13drop_in_place17h1c7f3a9e5b2d1c7fE": "core::ptr::drop_in_place",
        "_ZN36_$LT$T$u20$as$u20$core..any..Any$GT$2id17h1c7f3a9e5b2d1c7fE": (
            "<T as core::any::Any>::id"
        ),
        "camlList__map_$3e_233": "List.map_>_233",
        "camlA__B___c$2b$zz$": "A.B._c+$zz$",
        "Ljava/lang/String;indexOf([BILjava/lang/Object;)I": None,
        "_Znot_mangled": "_Znot_mangled",
    }
    recording = with_symbols(lab, expected)
    for want, got in zip(expected.values(), names(lab.same(NAMES, recording)), strict=True):
        assert want in (None, got)
    assert names(lab.same(f"{NAMES} --no-demangle", recording)) == list(expected)


def test_names_that_perf_gets_wrong(lab):
    expected = {
        "f": "f",
        "Pi": "Pi",
        "_RNvNtCs1234_5crate6module4work": "crate::module::work",
        "_ZN4main28_$u7b$$u7b$closure$u7d$$u7d$17h1c7f3a9e5b2d1c7fE": "main::{{closure}}",
        "_ZN4core3fmt5write17h3c8e2fa1b9d04756E": "core::fmt::write",
        "_ZN1a4work17h1c7f3a9e5b2d1c7fE.llvm.8812": "a::work",
    }
    assert names(lab.output(NAMES, with_symbols(lab, expected))) == list(expected.values())


@pytest.mark.parametrize("seed", range(3))
def test_of_overlapping_symbols_the_one_that_starts_last_wins(lab, seed):
    """Functions hold labels and have aliases, and the symbol table is in no order."""
    chance = random.Random(seed)
    lines = []
    for n in range(150):
        at = f"base + {n * 16}"
        lines += [
            f"outer{n}_{k} = {at}; .size outer{n}_{k}, 16" for k in range(chance.randint(1, 3))
        ]
        lines += [f"label{n}_{k} = {at} + {k}" for k in (4, 8, 12) if chance.random() < 0.5]
    lines = [
        f".globl {line.split()[0]}; {line}" if chance.random() < 0.5 else line for line in lines
    ]
    chance.shuffle(lines)
    source = "base: .skip 2400\n" + "\n".join(lines) + "\n"
    library = lab.compile(put(lab.folder / "lib.s", source), "lib.so", "-shared -nostdlib")
    start = addresses(lab, library)["base"]
    found = names(lab.output(NAMES, sampled_at(lab, library, range(start, start + 2400, 4))))
    assert len(found) == 600
    for index, name in enumerate(found):
        n, at = index // 4, index % 4 * 4
        labels = [f"label{n}_{k}" for k in range(4, at + 1, 4) if f"label{n}_{k} =" in source]
        assert name == labels[-1] if labels else name.startswith(f"outer{n}_")


def test_innermost_of_nested_symbols(lab):
    source = "outer: .skip 8\ninner: .skip 8\n.size inner, 8\n.skip 8\n.size outer, 24\n"
    library = lab.compile(put(lab.folder / "lib.s", source), "lib.so", "-shared -nostdlib")
    start = addresses(lab, library)["outer"]
    found = names(lab.output(NAMES, sampled_at(lab, library, range(start, start + 32, 8))))
    assert found == ["outer", "inner", "outer", "[unknown]"]


@pytest.mark.parametrize("kind", ["fifo", "device", "folder", "text", "cut"])
def test_files_that_are_not_binaries(lab, program, kind):
    path = Path("/dev/zero") if kind == "device" else lab.folder / kind
    if kind == "fifo":
        os.mkfifo(path)
    elif kind == "folder":
        path.mkdir()
    elif kind != "device":
        put(path, program.read_bytes()[:5000] if kind == "cut" else "\x1f\x8b not ELF")
    assert names(lab.output(NAMES, sampled_at(lab, path, [0x1100]))) == ["[unknown]"]


def kallsyms(text=KERNEL_TEXT):
    rows = [
        (text, "T _text"),
        (text, "T _stext"),
        (text + 0x100, "t local_work"),
        (text + 0x200, "W weak_work"),
        (text + 0x200, "t __last_alias"),
        (text + 0x300, "r read_only"),
        (text + 0x400, "T _ZN4rust4workEv"),
        (text + 0x2000, "t init_work"),
        (text + 0x3010, "b last_variable"),
        (MODULE_TEXT + 0x80, "t module_exit\t[my_mod]"),
        (MODULE_TEXT, "t module_work\t[my_mod]"),
        (MODULE_TEXT + 0x8000, "t unmapped_work\t[other]"),
    ]
    return "".join(f"{address:016x} {rest}\n" for address, rest in rows)


KERNEL_IPS = [
    *range(KERNEL_TEXT + 8, KERNEL_TEXT + 0x6000, 0x100),
    *range(MODULE_TEXT + 8, MODULE_TEXT + 0x9000, 0x7C0),
]


@pytest.mark.parametrize("text", [KERNEL_TEXT, 0xFFFFFFFF81000000], ids=["same boot", "relocated"])
def test_kallsyms(lab, text):
    recording = in_kernel(lab, KERNEL_IPS)
    assert set(names(lab.same(NAMES, recording))) == {"[unknown]"}
    put(lab.folder / "kallsyms", kallsyms(text))
    given = lab.same(f"{PLACES} --kallsyms kallsyms", recording)
    for place in ("__last_alias+0x108 ([kernel", "init_work+0x8 ([kernel", "module_work+0x8 ([my_"):
        assert place in given
    assert "last_variable+0x" in lab.same("report --stdio --kallsyms kallsyms", recording)
    put(lab.home / f".debug/[kernel.kallsyms]/{KERNEL_ID.hex()}/kallsyms", kallsyms(text))
    assert lab.same(PLACES, recording) == given


def test_cached_kallsyms_of_another_load_names_no_module(lab):
    def module_names(*options):
        return set(names(lab.output(" ".join([NAMES, *options]), recording)))

    def names_from_archive(options=""):
        lab.read(f"archive -o symbols.tar {options}", recording)
        assert lab.run("tar", "-xf", "symbols.tar", "-C", "unpacked").status == 0
        return module_names("--symfs unpacked")

    recorded, other = bytes(range(20)), bytes(range(1, 21))
    ips = [KERNEL_TEXT + 0x108, MODULE_TEXT + 8]
    recording = in_kernel(lab, ips, module_id=recorded)
    copy = lab.home / f".debug/[kernel.kallsyms]/{KERNEL_ID.hex()}/kallsyms"
    put(copy, kallsyms())
    put(copy.with_suffix(".modules"), f"{other.hex()}\r\n{recorded.hex().upper()}\r\n")
    assert module_names() == {"local_work", "module_work"}

    put(copy.with_suffix(".modules"), f"{other.hex()}\n")
    assert module_names() == {"local_work", "[unknown]"}
    (lab.folder / "unpacked").mkdir()
    assert names_from_archive("--dsos [kernel.kallsyms]") == {"local_work", "[unknown]"}

    copy.with_suffix(".modules").unlink()
    assert names_from_archive() == {"local_work", "module_work"}
    put(copy, kallsyms() + f"{MODULE_TEXT - 0x4000:016x} t moved_work\t[my_mod]\n")
    assert module_names() == {"local_work", "[unknown]"}


def test_running_kernel(lab):
    if lab.run("head", "-c4", "/proc/kallsyms").out == "0000":
        pytest.skip("this user may not see the kernel's addresses")
    for name in ("cached.data", "live.pipe"):
        recording = lab.record(name, "-e cpu-clock -F 10000 -g ls -lR /usr/include/linux")
        assert "do_syscall" in lab.same(PLACES, recording)


UNTIDY = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
    "upper case": lambda text: "".join(s[:16].upper() + s[16:] for s in text.splitlines(True)),
    "0x": lambda text: "".join(f"0x{line}" for line in text.splitlines(True)),
    "no last newline": lambda text: text[:-1],
    "noise": lambda text: "# saved on Monday\nffff\n" + text + "f" * 40 + " T too_wide\n",
}


@pytest.mark.parametrize("change", UNTIDY.values(), ids=UNTIDY)
def test_untidy_kallsyms(lab, change):
    recording, text = in_kernel(lab, KERNEL_IPS), kallsyms().replace("local_work", "local work")
    put(lab.folder / "clean", text)
    put(lab.folder / "untidy", change(text))
    clean = lab.output(f"{PLACES} --kallsyms clean", recording)
    assert "local work+0x8" in clean and "module_work" in clean
    assert lab.output(f"{PLACES} --kallsyms untidy", recording) == clean


def test_unusable_kallsyms_is_named(lab):
    recording = in_kernel(lab, KERNEL_IPS)
    put(lab.folder / "zeros", "".join("0" * 16 + s[16:] for s in kallsyms().splitlines(True)))
    result = lab.read(f"{NAMES} --kallsyms zeros", recording)
    assert result.status == 0 and set(names(result.out)) == {"[unknown]"}
    assert "every address in zeros is zero" in result.err and "kptr_restrict" in result.err
    put(lab.folder / "prose", "not a symbol in sight\n")
    assert "prose has no kernel symbols" in lab.read(f"{NAMES} --kallsyms prose", recording).err
    os.mkfifo(lab.folder / "fifo")
    for name, why in (("absent", "No such file"), ("fifo", "not a regular file")):
        result = lab.read(f"{NAMES} --kallsyms {name}", recording)
        assert result.status == 1 and why in result.err


KERNEL_SOURCE = """
asm(".text; .globl _text; _text: .skip 16");
int counter = 1;
int first(int n) { return n * counter; }
int second(int n) { return first(n) + 7; }
__attribute__((section(".init.text"))) int setup(void) { return second(3); }
"""


def test_vmlinux_with_relocation(lab):
    source = put(lab.folder / "kernel.c", KERNEL_SOURCE)
    flags = "-g -fno-pie -no-pie -mcmodel=kernel -nostdlib -static -Wl,-Ttext=0xffffffff81000000"
    vmlinux = lab.compile(source, "image", f"{flags},-e,first")
    linked = addresses(lab, vmlinux)
    shift = KERNEL_TEXT - linked["_text"]
    ips = [linked[name] + shift + 4 for name in ("first", "second", "setup")]
    recording = in_kernel(lab, ips, build_id(lab, vmlinux))
    found = lab.same(f"{PLACES} -k {vmlinux}", recording)
    assert "second+0x4" in found and "setup+0x4 ([kernel.kallsyms].init.text)" in found
    assert "kernel.c:5" in lab.output(f"{PLACES},srcline -k {vmlinux}", recording)
    lab.same(f"report -D -k {vmlinux}", recording)
    put(cache_entry(lab.home, build_id(lab, vmlinux)) / "elf", vmlinux.read_bytes())
    assert lab.same(PLACES, recording) == found

    result = lab.read(f"{NAMES} -k {vmlinux}", in_kernel(lab, ips))
    assert set(names(result.out)) == {"[unknown]"} and "not the recorded kernel" in result.err


@pytest.mark.parametrize("packer", ["", "gzip", "xz", "zstd"])
def test_module_file(lab, packer):
    module = lab.compile(put(lab.folder / "kernel.c", KERNEL_SOURCE), "my-mod.ko", "-g -c")
    ips = [KERNEL_TEXT + 8, MODULE_TEXT + addresses(lab, module)["second"] + 4]
    if packer:
        tool(lab, f"{packer} {module}")
        module = next(lab.folder.glob("my-mod.ko.*"))
    put(lab.folder / "kallsyms", kallsyms())
    command, recording = f"{PLACES} --kallsyms kallsyms", in_kernel(lab, ips, module=module)
    # perf cannot unpack zstd modules, nor find lines in packed ones.
    assert "second+0x4" in (lab.output if packer == "zstd" else lab.same)(command, recording)
    assert "kernel.c:5" in lab.output(f"{PLACES},srcline", recording)


@pytest.mark.parametrize("size", [0x1000, 2**64 - 1 - KERNEL_TEXT])
def test_kernel_map_is_fitted_though_a_module_came_first(lab, size):
    rec = Recording()
    rec.mmap(-1, KERNEL_TEXT, size, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    rec.mmap(-1, MODULE_TEXT, 0x1000, "/none/my-mod.ko", time=1)
    for ip in MODULE_TEXT, KERNEL_TEXT + 8, KERNEL_TEXT + 0x1008, KERNEL_TEXT + (1 << 20):
        rec.sample(pid=PID, ip=ip, time=2, misc=KERNEL)
    put(lab.folder / "kallsyms", kallsyms())
    args = f"{PLACES} --kallsyms kallsyms", save(lab, rec)
    # perf has no name for the first.
    ours, theirs = (text.splitlines()[1:] for text in (lab.output(*args), lab.perf(*args).out))
    assert ours == theirs and "([unknown])" in ours[-1]


def test_ksymbol(lab):
    rec, start = Recording(), 0xFFFFFFFFC0200000
    rec.mmap(-1, KERNEL_TEXT, 0x1000, "[kernel.kallsyms]_text", pgoff=KERNEL_TEXT, time=1)
    for time, name in ((10, "bpf_prog_1234_filter"), (20, "bpf_trampoline_77")):
        rec.ksymbol(start, 0x40, name, time=time)
        rec.sample(pid=PID, ip=start + 8, time=time + 1, misc=KERNEL)
        rec.ksymbol(start, 0x40, name, flags=1, time=time + 2)
        rec.sample(pid=PID, ip=start + 8, time=time + 3, misc=KERNEL)
    recording = save(lab, rec)
    assert "bpf_prog_1234_filter+0x8" in lab.same(f"{PLACES} --symfs none", recording)
    lab.same("report --stdio --symfs none", recording)
    lab.same("report -D --symfs none", recording)


@pytest.fixture
def jit_map():
    """Named after this process, so that it is nobody else's."""
    path = Path(f"/tmp/perf-{os.getpid()}.map")
    yield path
    path.unlink(missing_ok=True)


JIT_LINES = "".join(
    f"{BASE + offset:016x} {size:x} {name}\n"
    for offset, size, name in [
        (0x200, 0x80, "LazyCompile:*sum /app/a b.js:3"),
        (0, 0xA0, "_ZN3not9demangledEv"),
        (0x100, 1, "one byte"),
    ]
)


@pytest.mark.parametrize("change", UNTIDY.values(), ids=UNTIDY)
def test_jit_map(lab, jit_map, change):
    recording = jit_compiled(lab, os.getpid(), range(BASE, BASE + 0x300, 0x40))
    jit_map.write_text(JIT_LINES)
    clean = lab.same(PLACES, recording)
    assert "LazyCompile:*sum /app/a b.js:3+0x40" in clean
    put(jit_map, change(JIT_LINES))
    assert lab.output(PLACES, recording) == clean


def test_jit_map_has_short_names_and_reused_addresses(lab, jit_map):
    jit_map.write_text(f"{BASE:x} 40 old\n{BASE:x} 20 f\n")
    recording = jit_compiled(lab, os.getpid(), [BASE, BASE + 0x30])
    assert names(lab.output(NAMES, recording)) == ["f", "old"]
    jit_map.unlink()
    os.mkfifo(jit_map)
    assert names(lab.output(NAMES, recording)) == ["[unknown]"] * 2
