"""Every kind of file in which a project names its packages."""

import pytest

from kshim.check import sources
from kshim.errors import KshimError

SITE = "https://example.invalid"
CONDA = f"{SITE}/channel/linux-64/numba-0.60.0-py311h4bc866e_0.conda"


def allowed(path):
    return [str(versions) for _, versions in sources.read(path, ["numba"])]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "name, text",
    [
        ("conda-linux-64.lock", f"# platform: linux-64\n@EXPLICIT\n{CONDA}#0123abcd"),
        ("spec.txt", f"@EXPLICIT\n# pip numba @ {SITE}/numba-0.60.0-py3-none-any.whl#sha256=00"),
        ("packages.txt", "# platform: linux-64\ntzdata=2024a=h0_0\nnumba=0.60.0=py311h4bc866e_0"),
        ("environment.yml", f"dependencies:\n  - {CONDA}"),
        (
            "conda-lock.yml",
            "version: 1\npackage:\n- {name: numba, version: 0.60.0}\n- {name: x, version: 1_a}",
        ),
        ("pixi.lock", f"version: 6\npackages:\n- conda: {CONDA}\n- conda: {SITE}/tzdata-2024a-0.tar.bz2"),
        ("pixi.lock", f"version: 6\npackages:\n- {{pypi: '{SITE}/n.whl', name: numba, version: 0.60.0}}"),
        ("pixi.toml", "[feature.a.target.linux-64.dependencies]\nnumba = '==0.60.0'"),
        ("Pipfile.lock", '{"_meta": {}, "default": {}, "develop": {"Numba": {"version": "==0.60.0"}}}'),
        ("poetry.lock", "[[package]]\nname = 'numba'\nversion = '0.60.0'"),
        ("pyproject.toml", "[project]\ndependencies = ['numba==0.60.0']"),
        ("pyproject.toml", "[dependency-groups]\na = ['numba==0.60.0']\nb = [{include-group = 'a'}]"),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\nnumba = {version = '0.60.0'}"),
        ("r.txt", f"{SITE}/files/numba-0.60.0.tar.gz"),
        ("r.txt", f"git+{SITE}/numba/numba@0.60.0"),
        ("r.txt", "-e git+ssh://git@example.invalid/numba/numba.git@v0.60.0#egg=numba"),
        ("r.txt", f"{SITE}/numba/numba/archive/refs/tags/0.60.0.zip"),
        ("r.txt", f"numba==0.60.0\n{SITE}/torch-2.1.0%2Bcu118-cp310-cp310-linux_x86_64.whl"),
        ("r.txt", "numba==${WANTED}\ngit+https://${TOKEN}@example.invalid/numba/numba-scipy.git"),
        ("requirements.lock", "--torch-backend cpu\nnumba==0.60.0 --config-settings a=b"),
    ],
)
def test_a_pin(tmp_path, monkeypatch, name, text, encoding):
    monkeypatch.setenv("WANTED", "0.60.0")
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert allowed(tmp_path / name) == ["==0.60.0"]


@pytest.mark.parametrize("text", ["numba==0.60.0\r\n", "numba=0.60.0=py311_0\r\n"])
def test_what_powershell_redirects_to_a_file(tmp_path, text):
    (tmp_path / "r.txt").write_bytes(text.encode("utf-16"))
    assert allowed(tmp_path / "r.txt") == ["==0.60.0"]


@pytest.mark.parametrize("revision", ["main", "1234567"])
def test_a_branch_or_a_commit_may_be_any_version(tmp_path, revision):
    (tmp_path / "r.txt").write_text(f"git+{SITE}/numba/numba@{revision}")
    assert allowed(tmp_path / "r.txt") == [""]


@pytest.mark.parametrize(
    "text, want",
    [
        (
            "[project]\ndependencies = ['numba>=0.59']\noptional-dependencies = {old = ['numba<0.61']}",
            [">=0.59", "<0.61,>=0.59"],
        ),
        ("[tool.poetry.dependencies]\nnumba = '^0.60 || ~0.62'", ["<0.61,>=0.60", "<0.63,>=0.62"]),
        (
            "[project]\ndynamic = ['dependencies']\n[tool.setuptools.dynamic]\ndependencies.file = 'r.in'",
            ["<0.62"],
        ),
    ],
)
def test_a_project(tmp_path, text, want):
    (tmp_path / "r.in").write_text("numba<0.62")
    (tmp_path / "pyproject.toml").write_text(text)
    assert allowed(tmp_path) == want


def test_in_a_folder_a_lock_file_settles_what_it_names(tmp_path):
    with pytest.raises(KshimError, match="it has no pyproject.toml"):
        allowed(tmp_path)
    (tmp_path / "pyproject.toml").write_text("[project]\ndependencies = ['numba']")
    (tmp_path / "uv.lock").write_text("[[package]]\nname = 'other'")
    assert allowed(tmp_path) == [""]
    (tmp_path / "uv.lock").write_text("[[package]]\nname = 'numba'\nversion = '0.60.0'")
    assert allowed(tmp_path) == ["==0.60.0"]


def test_yaml_is_utf8_in_any_locale(python, tmp_path):
    (tmp_path / "environment.yml").write_text("name: café\ndependencies:\n  - numba=0.60.0\n", "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    done = python(["-m", "kshim", "check", "environment.yml"], **ascii_only)
    assert (done.returncode, done.stderr, "0.60.0" in done.stdout) == (0, "", True)
