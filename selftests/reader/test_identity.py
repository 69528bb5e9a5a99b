# SPDX-License-Identifier: GPL-2.0
"""A binary is its content: the ways in which a path stops leading to the code that ran."""

import os
import shutil
import time

import pytest
from binaries import BASE, PID, build_id, cache_entry, code_offsets, put, save, tool
from compare import READ, RECORD, share
from containers import boxed, running
from perfdata import F, Recording

EVENT = "-e cpu-clock:u -F 2000"
NO_ID = "-Wl,--build-id=none"
IN_BOX = "mount --bind box app && exec app/server"


def build(lab, path, name, flags=""):
    (lab.folder / path).parent.mkdir(exist_ok=True)
    return lab.compile("spin.c", path, f"-O1 -DNAME={name} {flags}")


def two_servers(lab, flags=""):
    return build(lab, "app/server", "on_host", flags), build(lab, "box/server", "in_box", flags)


def two_plugins(lab, flags=""):
    build(lab, "plugin.so", "old_code", f"-shared -fPIC {flags}")
    build(lab, "new.so", "new_code", f"-shared -fPIC {flags}")
    return lab.compile("plugins.c", "host")


@pytest.mark.parametrize("flags", ["", NO_ID])
@pytest.mark.parametrize("options", ["", "--buildid-mmap"])
def test_container_that_has_gone(lab, flags, options):
    _, inside = two_servers(lab, flags)
    recording = lab.record_ourselves("a.data", f"{EVENT} {options} {boxed(lab, IN_BOX)}")
    if not flags:
        assert build_id(lab, inside).hex() in lab.output("buildid-list", recording)
    inside.unlink()
    assert share(lab.names(recording), "^in_box$") > 0.9
    theirs = lab.perf("script -F ip,sym", recording)
    assert theirs.status == 0 and (flags or "in_box" in theirs.out)


@pytest.mark.parametrize("name", ["a.data", "a.pipe"])
def test_container_and_host_run_one_path(lab, name):
    two_servers(lab)
    put(lab.folder / "both", f"app/server; {boxed(lab, IN_BOX)}")
    recording = lab.record_ourselves(name, f"{EVENT} sh both")
    shutil.rmtree(lab.folder / "box")
    shutil.rmtree(lab.folder / "app")
    names = lab.names(recording)
    assert share(names, "^in_box$") > 0.3 and share(names, "^on_host$") > 0.3
    assert "in_box" in lab.same("script -F ip,sym", recording)


@pytest.mark.parametrize("options", ["", "-B"])
def test_perf_s_recording_of_a_container_that_has_gone(lab, options):
    host, inside = two_servers(lab)
    recording = lab.record("a.data", f"{EVENT} {options} {boxed(lab, IN_BOX)}")
    assert "on_host" in lab.perf("script -F ip,sym", recording).out
    assert "on_host" not in lab.names(recording)
    assert f"cause:  replaced: {host}" in lab.output("explain", recording)
    put(lab.folder / f"root{host}", inside.read_bytes())
    assert share(lab.names(recording, "--symfs root"), "^in_box$") > 0.9


@pytest.mark.parametrize("options", ["-N", "-B"])
def test_live_container_is_looked_into(lab, options):
    two_servers(lab)
    with running(lab, f"{IN_BOX} 20000", "server") as pid:
        recording = lab.record_ourselves("a.data", f"{EVENT} {options} -p {pid} sleep 0.2")
        assert share(lab.names(recording), "^in_box$") > 0.9
    assert "on_host" not in lab.names(recording)


def test_debug_file_inside_a_live_container(lab):
    _, inside = two_servers(lab, "-g")
    tool(lab, f"objcopy --only-keep-debug {inside} box/server.debug")
    tool(lab, f"objcopy --strip-all --add-gnu-debuglink=box/server.debug {inside}")
    with running(lab, f"{IN_BOX} 20000", "server") as pid:
        recording = lab.record_ourselves("a.data", f"{EVENT} -p {pid} sleep 0.2")
        assert share(lab.names(recording), "^in_box$") > 0.9


@pytest.mark.parametrize("options", ["", "-B"])
def test_running_program_was_deleted_and_replaced(lab, options):
    host, inside = two_servers(lab)
    with running(lab, "exec app/server 20000", "server") as pid:
        inside.replace(host)
        recording = lab.record_ourselves("a.data", f"{EVENT} {options} -p {pid} sleep 0.2")
        assert share(lab.names(recording), "^on_host$") > 0.9
    assert ("on_host" in lab.names(recording)) == (not options)
    assert "in_box" not in lab.names(recording)


CHANGES = ["mv new.so plugin.so", "cp new.so plugin.so", "rm plugin.so; cp new.so plugin.so"]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("flags", ["", NO_ID])
def test_plugin_is_rebuilt_and_reloaded(lab, change, flags):
    host = two_plugins(lab, flags)
    recording = lab.record_ourselves("a.data", f"{EVENT} {host} '{change}'")
    (lab.folder / "plugin.so").unlink()
    names = lab.names(recording)
    assert 0.3 < share(names, "^old_code$") < 0.7 and 0.3 < share(names, "^new_code$") < 0.7
    if not flags:
        lab.same("script -F ip,sym", recording)


@pytest.mark.parametrize("change", CHANGES)
def test_perf_s_recording_of_a_reloaded_plugin(lab, change):
    recording = lab.record("a.data", f"{EVENT} {two_plugins(lab)} '{change}'")
    names = lab.names(recording)
    assert share(names, "^new_code$") < 0.7 and "old_code" not in names
    assert "new_code" in names or change.startswith("cp")
    assert "plugin.so is not the file that ran" in lab.read("report", recording).err


def test_overwriting_leaves_the_cache_alone(lab):
    host, inside = two_servers(lab)
    recording = lab.record_ourselves("a.data", f"{EVENT} {host}")
    host.write_bytes(inside.read_bytes())
    assert share(lab.names(recording), "^on_host$") > 0.9


def test_spoilt_link_in_the_cache_is_replaced(lab):
    host, inside = two_servers(lab)
    original, entry = host.read_bytes(), cache_entry(lab.home, build_id(lab, host))
    lab.record("theirs.data", f"{EVENT} {host}")
    host.write_bytes(inside.read_bytes() + bytes(4096))
    put(lab.folder / "again", original).chmod(0o755)
    lab.record_ourselves("a.data", f"{EVENT} ./again")
    assert (entry / "elf").read_bytes() == original


@pytest.mark.parametrize("recorder", ["record", "record_ourselves"])
def test_same_build_installed_again_keeps_its_names(lab, recorder):
    host, _ = two_servers(lab)
    recording = getattr(lab, recorder)("a.data", f"{EVENT} -N {host}")
    time.sleep(0.05)
    put(lab.folder / "copy", host.read_bytes()).replace(host)
    assert share(lab.names(recording), "^on_host$") > 0.9


def test_overwritten_file_without_a_build_id_has_no_names(lab):
    host, inside = two_servers(lab, NO_ID)
    recording = lab.record("a.data", f"{EVENT} {host}")
    time.sleep(0.05)
    host.write_bytes(inside.read_bytes())
    assert "in_box" not in lab.names(recording)
    assert "in_box" in lab.names(recording, "--symfs /")


def test_archive_has_both_builds_without_an_id(lab):
    host = two_plugins(lab, NO_ID)
    recording = lab.record_ourselves("a.data", f"{EVENT} {host} 'mv new.so plugin.so'")
    lab.output("archive -o a.tar", recording)
    (lab.folder / "root").mkdir()
    tool(lab, "tar -xf a.tar -C root")
    assert lab.names(recording, "--symfs root") == lab.names(recording)


@pytest.mark.parametrize("first_hand", [False, True])
def test_another_machine_s_paths_prove_nothing(lab, first_hand):
    host, _ = two_servers(lab)
    rec = Recording()
    if first_hand:
        rec.features[F.CMDLINE] = rec.strings(["perf", "record"])
    rec.mmap2(PID, BASE, 1 << 20, str(host), time=1)
    rec.mmap2(PID, BASE + (1 << 20), 8192, "[vdso]", time=1)
    for offset in [*code_offsets(lab, host), *range(1 << 20, (1 << 20) + 4096, 16)]:
        rec.sample(pid=PID, ip=BASE + offset, time=2)
    recording = save(lab, rec)
    assert (set(lab.names(recording)) == {"[unknown]"}) == first_hand
    assert f"cause:  {'replaced' if first_hand else 'unchecked'}" in lab.output(
        "explain", recording
    )


def test_links_cannot_leave_a_container(lab):
    host, _ = two_servers(lab)
    (lab.folder / "jail/tmp").mkdir(parents=True)
    build(lab, "jail/server", "in_box", "-static")
    (lab.folder / f"jail{lab.folder}").mkdir(parents=True)
    (lab.folder / f"jail{lab.folder}/out").symlink_to(host)
    (lab.folder / f"jail{lab.folder}/up").symlink_to("../" * 20 + str(host))
    os.mkfifo(lab.folder / f"jail{lab.folder}/fifo")
    with running(lab, "exec /usr/sbin/chroot jail /server 20000", "server") as pid:
        rec = Recording()
        for n, name in enumerate(["out", "up", "fifo"]):
            start = BASE + (n << 20)
            path = str(lab.folder / name)
            rec.mmap2(pid, start, 1 << 20, path, build_id=build_id(lab, host), time=1)
            for offset in code_offsets(lab, host):
                rec.sample(pid=pid, ip=start + offset, time=2)
        assert set(lab.names(save(lab, rec))) == {"[unknown]"}
        put(lab.folder / f"jail{host}", host.read_bytes())
        assert "on_host" in lab.names(save(lab, rec))


def test_notes_survive_repair_and_perf_reads_past_them(lab):
    _, inside = two_servers(lab, NO_ID)
    recording = lab.record_ourselves("a.data", f"{EVENT} {boxed(lab, IN_BOX)}")
    inside.unlink()
    assert lab.read("check", recording).status == 0
    lab.output("repair -o b.data", recording)
    assert lab.names("b.data") == lab.names(recording)
    lab.same("report --header-only", recording)
    assert lab.perf("inject -o c.data", recording).status == 0
    result = lab.read("script -F ip,sym", "c.data")
    assert result.status == 0 and "unknown header" not in result.err
    assert "on_host" not in result.out


def test_namespaces_are_recorded(lab):
    if os.geteuid():
        pytest.skip("the kernel gives NAMESPACES records to root alone")
    recording = lab.record_ourselves("a.data", f"{EVENT} --namespaces {boxed(lab, 'true')}")
    lines = lab.same("script --show-namespace-events", recording).split()
    ours = f"{os.stat('/proc/self/ns/mnt').st_ino:#x}"
    seen = {lines[n + 1].split("/")[1].rstrip(",") for n, x in enumerate(lines) if x == "5/mnt:"}
    assert ours in seen and len(seen) == 2


@pytest.mark.parametrize("copier", ["cp a.data b.data", "{read} repair -i a.data -o b.data"])
def test_copy_of_perf_s_recording_is_doubted_too(lab, copier):
    two_servers(lab)
    lab.record("a.data", f"{EVENT} sh -c 'app/server; mv box/server app/server'")
    tool(lab, copier.format(read=READ))
    assert "in_box" not in lab.names("b.data")


@pytest.mark.parametrize(
    ("recorder", "options"),
    [("record", "-B"), ("record_ourselves", ""), ("record_ourselves", "-N")],
)
@pytest.mark.parametrize("copier", ["cp", "cp -p"])
def test_file_is_overwritten_while_it_is_recorded(lab, recorder, options, copier):
    two_servers(lab, NO_ID)
    command = f"sh -c 'app/server; {copier} box/server app/server'"
    recording = getattr(lab, recorder)("a.data", f"{EVENT} {options} {command}")
    assert "in_box" not in lab.names(recording)


def test_pipe_shows_that_a_file_was_overwritten_meanwhile(lab):
    two_servers(lab, NO_ID)
    command = "sh -c 'touch app/server; app/server; cp box/server app/server; box/server'"
    tool(lab, f'sh -c "{RECORD} --backend=kernel -o - {EVENT} {command} >a.pipe"')
    assert 0.3 < share(lab.names("a.pipe"), "^in_box$") < 0.7


def test_contents_are_checked_even_under_symfs(lab):
    host = two_plugins(lab, NO_ID)
    recording = lab.record_ourselves("a.data", f"{EVENT} -N {host} 'cp new.so plugin.so'")
    assert 0.3 < share(lab.names(recording, "--symfs /"), "^new_code$") < 0.7


def test_deleted_file_can_be_put_back(lab):
    host, _ = two_servers(lab)
    rec = Recording()
    rec.mmap2(PID, BASE, 1 << 20, f"{host} (deleted)", build_id=build_id(lab, host), time=1)
    for offset in code_offsets(lab, host):
        rec.sample(pid=PID, ip=BASE + offset, time=2)
    assert "on_host" in lab.names(save(lab, rec))


def test_cache_that_cannot_be_written_is_reported(lab):
    host, _ = two_servers(lab)
    put(lab.home / ".debug", "a file")
    result = lab.run(RECORD, "--backend=kernel", *EVENT.split(), host)
    assert result.status == 0 and "cannot copy binaries to" in result.err
