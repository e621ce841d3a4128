"""Runs the manual's examples in Python, C, Fortran and the shell, and follows its links. Those in Rust are doctests.

It needs the release build, and the wheel installed. `scripts/test.sh` sees to both.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)

# Commands that are not run here, and why.
SKIPS = {
    r"cuda|hip\b": "it needs a GPU",
    r"\bcargo |\bpip |apt-get |scripts/(install|test)\w*\.sh": "it builds or installs, as other steps do",
    r"mpirun|\$CONDA_PREFIX": "it needs a program or a library of the reader's own",
}

# Later options override earlier ones, so these cut each run down to a few cases.
PRELUDE = """
python() { "$PYTHON" "$@" $(shorten "${@:3}"); }
anyblas() { target/release/anyblas "$@" $(shorten "$@"); }
shorten() {
    case "$*" in
        "bench all"*) echo --time 0 --rounds 1 --no-search --peer OpenBLAS --class tiny ;;
        bench*) echo --time 0 --rounds 1 --no-search --peer OpenBLAS --budget 0 ;;
        test*) echo --case 0 ;;
    esac
}
"""


def blocks(language):
    """Each block of a language, with the place where it starts."""
    for page in PAGES:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            if block[1] == language:
                yield block[2], f"{page.name}:{len(text[: block.start()].splitlines()) + 1}"


def scripts():
    """What can run of each shell block, and each command that cannot."""
    for block, place in blocks("sh"):
        runnable = []
        for command in block.replace("\\\n", "").splitlines():
            code = command.partition(" #")[0]
            if reason := next((reason for pattern, reason in SKIPS.items() if re.search(pattern, code)), None):
                yield pytest.param(code, id=f"{place} {code.strip()}", marks=pytest.mark.skip(reason=reason))
            else:
                runnable.append(command)
        if runnable:
            yield pytest.param("\n".join(runnable), id=place)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run([ROOT / "scripts/install.sh", "--from", ROOT / "target/release", prefix], check=True)
    return prefix


@pytest.fixture
def shell(prefix, tmp_path):
    """Runs a script beside the manual's source files, each of which has its name in its first line."""
    for source, _ in [*blocks("c"), *blocks("fortran")]:
        if name := re.match(r"\S+ (\w+\.(c|f90))\b", source):
            (tmp_path / name[1]).write_text(source)
    for folder in ("target", "scripts", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    environment = {**os.environ, "PREFIX": str(prefix), "PYTHON": sys.executable, "ANYBLAS_DEVICE": "cpu"}

    def run(script, **options):
        subprocess.run(["bash", "-ec", PRELUDE + script], cwd=tmp_path, env=environment, check=True, **options)

    run("gfortran solver.f90 -l:libblas.so.3 -o solver")
    return run


@pytest.mark.parametrize("script", list(scripts()))
def test_commands_succeed(shell, script):
    shell(script)


@pytest.mark.parametrize("source", [pytest.param(source, id=place) for source, place in blocks("c")])
def test_c_compiles(shell, source):
    includes = '-I"$PREFIX/include" -I"$PREFIX/include/anyblas"'
    shell(f"cc -Wall -Wextra -Werror {includes} -fsyntax-only -x c -", input=source, text=True)


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(source, id=place + " torch" * ("import anyblas.torch" in source))
        for source, place in blocks("python")
    ],
)
def test_python_runs(source):
    if "import anyblas.torch" in source:
        pytest.importorskip("torch")
    subprocess.run([sys.executable, "-c", source], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_is_in_a_language_that_is_tested(page):
    is_doctest = any(f'/{page.name}")]' in source.read_text() for source in ROOT.glob("crates/anyblas/src/*.rs"))
    tested = {"sh", "c", "fortran", "python", *["rust"] * is_doctest}
    assert {block[1] for block in BLOCK.finditer(page.read_text())} <= tested


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_names_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path
    for path in re.findall(r"`(anyblas[-\w]*/src/[\w/.]+)`", text):
        assert (ROOT / "crates" / path).exists(), path
    declared = set(re.findall(r"\w+", (ROOT / "include/anyblas.h").read_text()))
    assert set(re.findall(r"`(anyblas[A-Z]\w+)", text)) <= declared
