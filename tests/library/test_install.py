"""The CPack archive, unpacked far from the build, and the source as part of another project."""

import re
import shutil
from pathlib import Path

import pytest
from built import BUILD, CACHE, ROOT, configure, links_the_library, run

EXAMPLE = ROOT / "examples/first_gemm.c"
ONE_KERNEL = "*_simt_anyf32_32x32x*"

pytestmark = links_the_library


def assert_multiplies(program: Path, libraries: Path | str = "") -> None:
    output = run(program, "33", "17", "9", LD_LIBRARY_PATH=libraries)
    assert re.fullmatch(r"33x17x9 on Simulated .*: 0 wrong rows\n", output)


def snippet_with(word: str) -> str:
    snippets: list[str] = re.findall(r"(?s)```cmake\n(.*?)```", (ROOT / "docs/install.md").read_text())
    (snippet,) = (snippet for snippet in snippets if word in snippet)
    return snippet


def build_outside_project(folder: Path, snippet: str, *flags: str) -> None:
    (folder / "snippet.cmake").write_text(snippet)
    files = (f"-DEXAMPLE={EXAMPLE}", f"-DSNIPPET={folder / 'snippet.cmake'}")
    configure(Path(__file__).parent / "outside", folder, *files, *flags)
    run("cmake", "--build", folder)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder: Path = tmp_path_factory.mktemp("archive")
    run(CACHE["CMAKE_CPACK_COMMAND"], "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (archive,) = folder.glob("gemmsmith-*.tar.gz")
    run("tar", "-xf", archive, "-C", folder)
    return (folder / archive.name.removesuffix(".tar.gz")).rename(folder / "moved")


@pytest.fixture(scope="module")
def lib(prefix: Path) -> Path:
    return prefix / CACHE["CMAKE_INSTALL_LIBDIR"]


def test_nothing_in_it_points_at_the_build(prefix: Path, lib: Path) -> None:
    for text_file in [*lib.glob("cmake/*/*"), *lib.glob("pkgconfig/*")]:
        assert str(ROOT) not in text_file.read_text()
    for binary in [prefix / "bin/gemmsmith", *lib.glob("*.so")]:
        assert str(BUILD) not in run("readelf", "--dynamic", binary)


def test_cmake_finds_both_libraries(prefix: Path, lib: Path, tmp_path: Path) -> None:
    build_outside_project(tmp_path, snippet_with("find_package"), f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_multiplies(tmp_path / "app")
    assert "libgemmsmith" not in run("readelf", "--dynamic", tmp_path / "static_app")
    assert_multiplies(tmp_path / "static_app", lib)  # for the simulator


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config_gives_the_flags(static: bool, lib: Path, tmp_path: Path) -> None:
    query = ("pkg-config", "--cflags", "--libs", *(["--static"] if static else []), "gemmsmith")
    flags = run(*query, PKG_CONFIG_PATH=lib / "pkgconfig")
    flags = flags.replace("-lgemmsmith", "-l:libgemmsmith.a") if static else flags
    run("cc", EXAMPLE, *flags.split(), "-o", tmp_path / "user")
    assert_multiplies(tmp_path / "user", lib)


def test_the_command_finds_its_libraries(prefix: Path, lib: Path) -> None:
    command = prefix / "bin/gemmsmith"
    assert "Plan: sm_90a_" in run(command, "explain", "--m=8", "--n=8", "--k=8")
    assert run(command, "run", "printenv", "LD_PRELOAD") == f"{lib}/libgemmsmith_cublas.so\n"


def test_the_generator_has_its_templates(prefix: Path, tmp_path: Path) -> None:
    generate = (prefix / "bin/gemmsmith-generate", "--arch=sm_90a", f"--kernels={ONE_KERNEL}")
    run(*generate, f"--out={tmp_path}")
    (source,) = tmp_path.glob(f"{ONE_KERNEL}.cu")
    assert source.read_text() == (BUILD / "generated" / source.name).read_text()


def test_another_project_builds_a_pack(prefix: Path, tmp_path: Path) -> None:
    configure(prefix / "share/doc/gemmsmith/examples/pack", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "distances", tmp_path / "distances.so").endswith(": 0 wrong\n")


def test_no_name_can_clash_with_a_programs(lib: Path) -> None:
    def names(*flags: str | Path) -> set[str]:
        return set(run("nm", "--defined-only", "--extern-only", "--just-symbols", *flags).split())

    assert {name for name in names(lib / "libgemmsmith.a") if not name.startswith("gms_")} == set()
    intercepted = {name for name in names("--dynamic", lib / "libgemmsmith_cublas.so") if "@" in name}
    assert "cublasGemmEx@libcublas.so.13" in intercepted
    assert all(name.startswith("cublas") for name in intercepted)


def test_fetchcontent_builds_only_the_library(tmp_path: Path) -> None:
    """The repository is made from the working tree, and borrows the build's code objects and simulator."""
    repository, build = tmp_path / "repository", tmp_path / "build"
    for folder in ("cmake", "generator", "include", "src", "templates", "tools"):
        shutil.copytree(ROOT / folder, repository / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    git = ("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--message=Start")
    build.mkdir()
    build_outside_project(
        build,
        snippet_with("FetchContent").replace(" URL ", f" {repository.as_uri()} ").replace("COMMIT", "main"),
        f"-DGEMMSMITH_CODE_OBJECTS={CACHE['GEMMSMITH_CODE_OBJECTS'] or BUILD / 'generated'}",
    )
    assert "\nCMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    shutil.copy(BUILD / "lib/libgemmsmith_sim_sm_90a.so", tmp_path)
    for program in ("app", "static_app"):
        assert_multiplies(build / program, tmp_path)
