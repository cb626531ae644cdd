import gzip
import random
from dataclasses import replace

import numpy as np
import pytest

from ncmk_solvers import InvalidInput, StandardForm, read_sdpa, solve, write_sdpa
from ncmk_solvers.files import atomic_write

PLAIN = "2\n2\n-1 2\n1 1.5\n0 1 1 1 0.5\n0 2 1 2 -1\n1 1 1 1 1\n1 2 1 1 1\n2 2 2 2 1\n"
ORNATE = (
    '\ufeff" title\r\n* 3 4\r\n2 = mDIM\r\n2=nBLOCK\r\n(-1, 2) bLOCKsTRUCT\r\n{+1.0,15e-1}\r\n\r\n'
    "2,2,2,2,1\r\n0 2 2 1 -1 * lower\r\n0\t1 1 1 .5\r\n1 1 1 1 1\r\n1 2 1 1 1"
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="p.dat-s"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sdpa(tmp_path / name)

    return read


def check(problem):
    form = StandardForm(problem)
    assert form.c.tolist() == [1, 1.5] and form.g.tolist() == [-0.5, 0, 1, 1, 0]
    assert form.F.toarray().T.tolist() == [[1, 1, 0, 0, 0], [0, 0, 0, 0, 1]]


@pytest.mark.parametrize("text", [PLAIN, ORNATE, PLAIN + "0 2 2 1 -1\n"])
def test_spellings(read, text):
    check(read(text))


@pytest.mark.parametrize("name", ["out.dat-s", "out.dat-s.gz"])
def test_round_trip(read, tmp_path, name):
    problem = read(PLAIN)
    write_sdpa(replace(problem, title="a\n7\r\x1b"), tmp_path / name)
    check(read_sdpa(tmp_path / name))
    write_sdpa(replace(problem, constant=-3.0), tmp_path / name)
    assert solve(read_sdpa(tmp_path / name)).objective == pytest.approx(6**0.5 - 3, abs=1e-5)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        *((1, text) for text in ("0", "two", "2.5", "99999999999", "2 2")),
        (2, "1000000000"),
        *((3, text) for text in ("-1", "0 2", "-1 1e300", "9000 9000", "-1 nan")),
        *((4, text) for text in ("1", "1 2 3", "1 inf", "1 1e999")),
        *((6, text) for text in ("0 2 1 2", "0 2 1 2 1,5", "0 2 1 2 x", "0 2 1 2 nan")),
        *((6, text) for text in ("3 2 1 2 1", "0 3 1 1 1", "0 2 0 1 1", "0 2 1 3 1")),
        *((7, text) for text in ("0 2 1.5 1 1", "0 2 1 2 -1", "0 2 2 1 4", "1 1 1 1 2*3")),
    ],
)
def test_errors_name_the_line(read, line, text):
    lines = PLAIN.splitlines()
    lines[line - 1] = text
    with pytest.raises(InvalidInput, match=f"line {line + 2}:"):
        read("* comment\n\n" + "\n".join(lines))


def test_line_numbers_hold_across_chunks(read):
    body = "".join(f"1 1 {i} {i} 1\n" for i in range(1, 100_001))
    with pytest.raises(InvalidInput, match="line 100005:"):
        read(f"1\n1\n-100000\n1\n{body}oops\n{body}")


def test_bad_files(read):
    with pytest.raises(InvalidInput, match="line 1: the file ends"):
        read("")
    with pytest.raises(InvalidInput, match="diagonal"):
        read("1\n1\n-2\n1\n1 1 1 2 1")
    with pytest.raises(InvalidInput, match="gzip"):
        read(gzip.compress(PLAIN.encode())[:-9], "p.gz")
    with pytest.raises(InvalidInput, match="compression"):
        read(gzip.compress(b"0" * 2**24) * 100, "p.gz")


def test_mutations_are_read_or_refused(read):
    rng, refused = random.Random(0), 0
    for _ in range(1500):
        name = rng.choice(["p", "p", "p", "p.gz"])
        data = rng.choice([PLAIN, ORNATE]).encode()
        data = bytearray(gzip.compress(data, mtime=0) if name == "p.gz" else data)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choices(b'0129-+.e \n\r*"{,=n\0\xff', k=1)
        try:
            form = StandardForm(read(bytes(data), name))
        except InvalidInput as error:
            refused += 1
            assert "line" in str(error) or "gzip" in str(error)
        else:
            assert np.isfinite(np.r_[form.c, form.g, form.F.data]).all()
    assert 500 < refused < 1490


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    with pytest.raises(InvalidInput, match="folder"), atomic_write(tmp_path):
        pass
