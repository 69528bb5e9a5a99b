# SPDX-License-Identifier: GPL-2.0
"""What needs no guest: the command line, and perf_event_open on programs that the tests start."""

import re
import shlex
from pathlib import Path

import pytest
from compare import RECORD, stock_perf


def record(lab, args):
    result = lab.run(RECORD, "--backend=kernel", *shlex.split(args))
    if "kernel.perf_event_paranoid" in result.err and result.status:
        pytest.skip("this user may not record: lower kernel.perf_event_paranoid")
    return result


@pytest.fixture(scope="module")
def job(shared_lab):
    source = Path(__file__).with_name("job.c")
    return shared_lab.compile(source, "record-job", "-D_GNU_SOURCE -O1 -pthread")


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("-e nonesuch", "unknown event 'nonesuch'; --list"),
        ("-e ,", "event"),
        ("-e {cs", "a group is written"),
        ("-e {cs,{faults}}", "holds no group"),
        ("-e {}", "needs at least one event"),
        ("-e {cs,faults}:S", "leader sampling (:S) is not supported"),
        ("-e cs:x", "modifier 'x'"),
        ("-e cs:pppp", "at most three"),
        ("-e cs/period=1", "closing '/'"),
        ("-e cs/period=0/", "period must be a number from 1"),
        ("-e cs/colour=1/", "term 'colour' is not supported"),
        ("-e software/colour=1/", "'software' has no term 'colour'"),
        ("-e mem:0x1000/0", "mem:ADDRESS[/LENGTH][:rwx]"),
        ("-e mem:0x10zz:w", "mem:ADDRESS[/LENGTH][:rwx]"),
        ("-e mem:0x1000/config=1/", "term 'config' is not supported"),
        ("--call-graph guess", "dwarf"),
        ("--call-graph dwarf,70000", "from 1 to 65528"),
        ("--user-callchains", "need -g"),
        ("--call-graph dwarf --kernel-callchains", "no use for a dwarf"),
        ("--list -g", "--list records nothing"),
        ("-F 99 -c 1", "exclude each other"),
        ("--all-user -e cpu-clock:k", "--all-user and cpu-clock:k exclude each other"),
        ("--all-kernel -e faults:u", "--all-kernel and faults:u exclude each other"),
        ("-F fast", "neither a positive number nor max"),
        ("-F 9999999 --strict-freq", "above the limit"),
        ("-c 0", "-c must be"),
        ("-m 3x", "neither a number of pages"),
        ("-m 1G", "at most 65536 pages"),
        ("-z99", "level must be"),
        ("-C 2-1", "not a list"),
        ("-k sundial", "not one of monotonic"),
        ("--abi 4.0", "not one of 2.6.37, 3.11, current"),
        ("--abi 3.11", "exclude each other"),
        ("-S", "--snapshot (-S) is not supported"),
    ],
)
def test_wrong_usage(lab, args, complaint):
    result = record(lab, f"{args} true")
    assert result.status == 2
    (line,) = result.err.splitlines()
    assert complaint in line
    assert not list(lab.folder.glob("perf.data*"))


def test_every_option_of_perf_record_is_known(lab):
    options = lab.run(stock_perf(), "record", "--list-opts").out.split()
    assert len(options) > 70
    answers = {option: lab.run(RECORD, option, "--version", "--version") for option in options}
    assert not [option for option, result in answers.items() if "unknown option" in result.err]


def test_help_and_version(lab):
    assert "Examples:\n  perfx-record -g" in lab.run(RECORD, "--help").out
    assert re.fullmatch(r"perfx-record \d+\.\d+\.\d+\n", lab.run(RECORD, "--version").out)


@pytest.mark.parametrize(
    "events",
    [
        "faults:u",
        "cs/period=7/u,task-clock/freq=99/u",
        "{cpu-clock:u,minor-faults:uI},major-faults:u",
        "software/config=2,name=touch,call-graph=fp,max-stack=9/u",
        "mem:0x1000:u",
        "mem:0x1000:x:u",
        "mem:4096/8:w/period=3,name=store/u",
    ],
)
def test_syntax_means_what_it_means_to_perf(lab, events):
    def meaning(recording):
        wanted = r"^\S+|\b(?:type|config|freq|sample_max_stack|exclude_(?:user|kernel|idle)): \w+"
        attrs = lab.perf("evlist -v", recording).out
        unions = r"(?:sample_freq|config1|config2) }: \w+|bp_type: \d+"
        return re.findall(rf"(?m){wanted}|{unions}", attrs)

    assert record(lab, f"-e '{events}' true").status == 0
    assert meaning("perf.data") == meaning(lab.record("theirs", f"-e '{events}' true"))


def test_earlier_file_becomes_old(lab):
    (lab.folder / "perf.data").write_text("earlier")
    assert record(lab, "true").status == 0
    assert (lab.folder / "perf.data.old").read_text() == "earlier"
    assert (lab.folder / "perf.data").stat().st_mode & 0o777 == 0o600
    assert len(list(lab.folder.glob("perf.data*"))) == 2


def test_command_does_not_start_if_the_earlier_file_cannot_be_kept(lab):
    (lab.folder / "perf.data").write_text("earlier")
    (lab.folder / "perf.data.old").mkdir()
    result = lab.run(RECORD, "--backend=kernel", "-e", "faults:u", "--", "touch", "started")
    assert result.status == 1 and "perf.data.old: Is a directory" in result.err
    assert (lab.folder / "perf.data").read_text() == "earlier"
    assert not (lab.folder / "started").exists() and len(list(lab.folder.glob("perf.*"))) == 2


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("-o missing/file", "cannot create missing/file: No such file"),
        ("-o home", "cannot create home: Is a directory"),
        ("-o /dev/full", "No space left on device; make room"),
        ("-p 4194304", "there is no task 4194304"),
        ("-e faults:u -k 99", "probably the clock; try -k monotonic"),
        ("-e faults:u --call-graph fp,65535", "raise kernel.perf_event_max_stack"),
        ("-e faults:u --call-graph dwarf -m 1", "8192 bytes does not fit the ring; raise -m"),
    ],
)
def test_command_does_not_run_if_recording_cannot_start(lab, args, complaint):
    result = record(lab, f"-q {args} touch ran")
    assert result.status == 1
    (line,) = result.err.splitlines()
    assert complaint in line
    assert not (lab.folder / "ran").exists()


def test_command_keeps_its_own_state(lab):
    probe = "sh -c 'grep Sig[BI] /proc/self/status; nice; ulimit -n; ls /proc/self/fd'"
    assert record(lab, probe).out == lab.run(*shlex.split(probe)).out
    assert record(lab, "sh -c 'kill -SEGV $$'").status == 139


@pytest.mark.parametrize(
    ("events", "noted"), [("cs/period=1/u", True), ("cs/period=1/u,cs:u", False)]
)
def test_rate_that_reaches_no_event_is_noted(lab, events, noted):
    result = record(lab, f"-F 99 -e {events} true")
    assert result.status == 0
    assert ("-F has no effect" in result.err) == noted


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_commands_output_stays_out_of_a_pipe(lab, output):
    result = record(lab, f"-q -o {output} sh -c 'echo $((6 * 7))x'")
    assert result.err == "42x\n"
    assert lab.perf("report --stats", "-", stdin=result.out.encode("latin-1")).err == ""


def test_reader_that_leaves_ends_the_recording(lab, job):
    script = f"{RECORD} --backend=kernel -q -o - {job} burn 600000 | head -c 30000 | wc -c"
    assert lab.run("bash", "-o", "pipefail", "-c", script) == (0, "30000\n", "")


def test_cache_keeps_symbols_of_a_binary_that_is_gone(lab, job):
    for flag, kept in (("-N", False), ("", True)):
        lab.run("cp", job, "gone")
        assert record(lab, f"{flag} -e cpu-clock:u ./gone burn 30").status == 0
        (lab.folder / "gone").unlink()
        assert ("three_quarters" in lab.perf("report --stdio").out) == kept


def test_flight_recorder_through_the_kernel(lab, job):
    assert record(lab, f"--overwrite -m 1 -d -c 1 -e faults:u {job} pages 2000").status == 0
    script = lab.perf("script -F comm,ip,sym")
    assert script.err == ""
    assert 50 < script.out.count("touch_pages") < 1000


@pytest.mark.parametrize("compress", ["", "-z"])
@pytest.mark.parametrize("blocks", [9, 17, 40])
def test_file_that_cannot_grow_stays_valid(lab, job, compress, blocks):
    command = f"{RECORD} --backend=kernel {compress} -c 1 -d -e faults:u {job} pages 50000"
    result = lab.run("bash", "-c", f"ulimit -f {blocks * (4 if compress else 1)}; exec {command}")
    assert result.status == 1
    assert "perf.data is readable up to here" in result.err
    script = lab.perf("script -F event")
    assert script.status == 0
    assert "faults:u" in script.out
