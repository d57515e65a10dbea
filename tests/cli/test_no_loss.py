"""No file is lost, cut or mixed up in silence, however the command is run."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

TRAIN = ["word2vec", "corpus.txt", "--dim=4", "--threads=1", "-o", "v"]
VECTORS = "oak 1 2\nelm 3 4\n"
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


def shell(program, command, **options):
    return subprocess.run(
        ["bash", "-c", command, program.path], capture_output=True, text=True, timeout=60, **options
    )


def test_a_checkpoint_is_replaced_only_when_asked(warpfit, text, save):
    run = [*TRAIN, "--checkpoint=run"]
    assert "run: there is no checkpoint yet" in warpfit.run(*run, "--resume").stderr
    assert "resuming after 5 of 5" in warpfit.run(*run, "--resume").stderr
    warpfit.fails(
        *run, "--epochs=1", says="run: this checkpoint exists; go on from it with --resume"
    )
    assert len(warpfit.json(*run, "--epochs=1", "--overwrite")["loss"]) == 1

    warpfit.run("svm", "train", save("d", "1 1:1\n2 2:1\n"), "-o", "model")
    for other in (save("notes", "Keep this.\n"), "model"):
        for flags in ([], ["--overwrite"], ["--resume"]):
            warpfit.fails(*TRAIN, "--checkpoint", other, *flags, says="this file is no checkpoint")


@pytest.mark.parametrize("ending", ["bz2", "xz", "zst"])
def test_a_name_does_not_promise_a_compression_that_it_lacks(warpfit, save, ending):
    warpfit.fails("convert", save("v", VECTORS), f"v.txt.{ending}", says="name it .gz")


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_output_to_a_stream_is_appended(release, text, save, stream):
    save("log", "earlier\n")
    save("in", VECTORS)
    shell(release, f"$0 {' '.join(TRAIN)} --log {stream} >> log; $0 convert in {stream} >> log")
    lines = Path("log").read_text().splitlines()
    assert (lines[0], lines[1][:6], lines[-1], len(lines)) == ("earlier", "epoch,", "elm 3 4", 10)


def test_messages_do_not_land_in_the_log_when_standard_error_is_closed(release, text):
    assert shell(release, f"$0 {' '.join(TRAIN)} --log log 2>&-").returncode == 0
    assert [line.count(",") for line in Path("log").read_text().splitlines()] == [3] * 6


def test_a_link_is_written_through_even_to_a_new_file(warpfit, save):
    Path("folder").mkdir()
    Path("folder/link").symlink_to("../target")
    for _ in range(2):
        warpfit.run("convert", save("in", VECTORS), "folder/link")
        assert Path("folder/link").is_symlink() and Path("target").read_text() == "2 2\n" + VECTORS


@pytest.fixture
def shared(cpu_only):
    """A folder that anyone may use, with the command, an input, and an output of user 1's."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copy(cpu_only.path, folder)
        (folder / "in").write_text(VECTORS)
        (folder / "out").write_text("An old text, which is longer than the new one.\n")
        (folder / "out").chmod(0o646)
        os.chown(folder / "out", 1, 1)
        yield folder


def convert_as(user, folder, source="in"):
    command = ["./warpfit", "convert", source, "out"]
    return subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)


@as_root
@pytest.mark.parametrize("user", [0, NOBODY])
def test_a_replaced_file_keeps_its_owner_and_mode(shared, user):
    assert convert_as(user, shared).returncode == 0
    info = (shared / "out").stat()
    assert (info.st_uid, info.st_gid, info.st_mode & 0o777) == (1, 1, 0o646)
    assert (shared / "out").read_text() == "2 2\n" + VECTORS and len(list(shared.iterdir())) == 3


@as_root
def test_a_sticky_folder_refuses_before_any_work(shared):
    shared.chmod(0o1777)
    (shared / "broken").write_text("This would fail, if it were read.\n")
    assert "out: cannot replace" in convert_as(NOBODY, shared, "broken").stderr


@pytest.mark.parametrize("has_old_keys", [False, True])
def test_an_array_and_its_keys_are_replaced_as_a_pair(release, save, has_old_keys):
    """The array, whose name has an n in third place, cannot be renamed."""
    save("in", "".join(f"w{i} 1\n" for i in range(3)))
    if has_old_keys:
        save("v.keys.txt", "old\n")
    save(
        "fail.c",
        "int rename(char *a, char *b) { return b[2] == 'n' ? -1 : renameat(-100, a, -100, b); }",
    )
    subprocess.run(["gcc", "-w", "-shared", "-fPIC", "fail.c", "-o", "fail.so"], check=True)
    release.run("convert", "in", "v.npy", status=1, env={"LD_PRELOAD": "./fail.so"})
    left = {path.name: path.read_text() for path in Path().glob("v.*")}
    assert left == ({"v.keys.txt": "old\n"} if has_old_keys else {})


def test_an_input_that_shrinks_is_an_error(release, save):
    """predict is held up by its output, which nobody reads until the input is cut."""
    release.run("svm", "train", save("d", "1 1:1\n2 2:1\n"), "-o", "m")
    save("rows", "1 1:1\n" * 3_000_000)
    command = [release.path, "svm", "predict", "m", "rows", "--threads=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        os.truncate("rows", 12_000_000)
        assert b"rows: the file shrank" in process.communicate()[1] and process.returncode == 1


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ([], "interrupted; nothing was saved"),
        (["--checkpoint=run"], "interrupted; run holds the run after"),
    ],
)
def test_ctrl_c_says_what_was_saved(release, text, flags, says):
    command = [release.path, *TRAIN, "--epochs=1000000", "--log=-", *flags]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert says in process.communicate()[1] and process.returncode == -signal.SIGINT
    assert (Path("run").exists(), Path("v").exists()) == (bool(flags), False)


def test_a_checkpoint_to_start_from_must_be_a_file(release, text):
    release.run(*TRAIN, "--checkpoint=run")
    for source in ("- < run", "<(cat run)"):
        assert "not a pipe" in shell(release, f"$0 {' '.join(TRAIN)} --init {source}").stderr


def test_all_neighbours_stream_in_constant_memory(release, save):
    save("v", "".join(f"w{i} {i % 97} {i % 89} 1\n" for i in range(8000)))
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
        "print(resource.getrusage(-1).ru_maxrss)"
    )

    def peak(k):
        command = [release.path, "nearest", "v", "--all", "--json", f"-k{k}", "--threads=1"]
        return int(subprocess.check_output([sys.executable, "-c", measure, *command]))

    assert peak(300) < peak(140) + 4096  # In KiB. The hits alone would add 10,000.


@pytest.mark.parametrize("kib", range(100_000, 600_000, 100_000))
def test_a_tight_address_space_does_not_hang(cpu_only, communities, kib):
    result = shell(cpu_only, f"ulimit -v {kib}; OMP_NUM_THREADS=2 $0 graph graph.tsv -o v")
    assert result.returncode == 0 or "out of memory" in result.stderr
