"""Pack files, up to the point where a compiler would start; and builds cut down by type."""

from pathlib import Path

import pytest
from conftest import HOPPER, Generator

from generator import build_pack
from generator.fields import SpecError
from generator.kernel_pack import Pack, load_pack

BF16 = 'types = ["bf16"]\n'
WGMMA = BF16 + '[loops.wgmma]\nwarp = [64, "n"]\n'
NAMES = '\nscalars = { gamma = 0.5 }\nvectors = { x = "row", label = { per = "column", type = "s32" } }\n'


def pack_of(folder: Path, text: str | bytes, archs: list[str] | None = None) -> Pack:
    path = folder / "mine.toml"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return load_pack(path, archs)


def refusal_of(folder: Path, text: str | bytes) -> str:
    with pytest.raises(SpecError, match=r"mine\.toml") as caught:
        pack_of(folder, text)
    return str(caught.value)


def with_expression(expression: str) -> str:
    return f'{BF16}kernels = ["*_64x8x64_*"]\n[epilogue]\nexpression = "{expression}"{NAMES}'


def test_ranges_give_every_legal_combination(tmp_path: Path) -> None:
    ranges = 'tile = [128, "64:128:32,256", 64]\nstages = [4, 5]\ncluster = [[1, 1], [2, 1]]\n'
    pack = pack_of(tmp_path, WGMMA + ranges)
    found = {(kernel.tile[1], kernel.stages, kernel.cluster[0]) for kernel in pack.kernels}
    legal = {(n, s, c) for n in (64, 96, 128, 256) for s in (4, 5) for c in (1, 2) if (n, s) != (256, 5)}
    assert found == legal
    assert all(kernel.name.endswith("_mine") for kernel in pack.kernels)
    assert "2  left out: wgmma.stages: needs too many bytes of shared memory" in pack.summary()


def test_sets_take_the_loops_keys_and_repeats_count_once(tmp_path: Path) -> None:
    sets = "stages = 4\nsets = [{ tile = [128, '64,128', 64] }, { tile = [128, 128, 64] }]\n"
    assert [kernel.tile[1] for kernel in pack_of(tmp_path, WGMMA + sets).kernels] == [64, 128]


def test_a_loop_is_left_out_where_the_gpu_lacks_it(tmp_path: Path) -> None:
    text = 'kernels = "*simt*_32x32*"\n' + WGMMA + "tile = [128, 64, 64]\nstages = 4\n"
    kinds = {(kernel.arch, kernel.loop) for kernel in pack_of(tmp_path, text, ["sm_80", "sm_90a"]).kernels}
    assert kinds == {("sm_80", "simt"), ("sm_90a", "simt"), ("sm_90a", "wgmma")}


def test_an_epilogue_brings_a_last_resort_and_a_reduce_kernel(tmp_path: Path) -> None:
    assert [k.loop for k in pack_of(tmp_path, with_expression("acc")).kernels] == ["wgmma", "simt", "reduce"]


def test_a_file_from_windows_is_the_same(tmp_path: Path) -> None:
    text = f'{BF16}[epilogue]\nexpression = """\nacc\n  * gamma // scaled\n"""{NAMES}'
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert pack_of(tmp_path, saved) == pack_of(tmp_path, text)
    assert "mine.toml:5:5: unknown name 'gama'" in refusal_of(tmp_path, saved.replace(b"* gamma", b"* gama"))
    assert "must be saved as UTF-8" in refusal_of(tmp_path, text.encode("utf-16"))


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("acc - x[row] * 2.f;", "(acc - (vector[0].number * (real)2.))"),
        ("row >= col ? acc : -INFINITY", "(row >= col) ? acc : (-(real)INFINITY)"),
        ("label % 2 == (int)x", "((vector[1].integer % 2) == (int64_t)vector[0].number)"),
        ("max(expf(gamma), 0)", "custom_fmax((real)(custom_exp((real)(scalar[0]))), (real)(0))"),
        ("(batch ? 1 : 2) * acc", "((batch ? 1 : 2) * acc)"),
    ],
)
def test_an_expression_keeps_the_meaning_that_it_has_in_c(expression: str, code: str, tmp_path: Path) -> None:
    epilogue = pack_of(tmp_path, with_expression(expression)).epilogue
    assert epilogue
    assert epilogue.code == code


@pytest.mark.parametrize(
    ("expression", "column", "words"),
    [
        ("acc * gama", 7, "unknown name 'gama': did you mean 'gamma'?"),
        ("sqr(acc)", 1, "unknown function 'sqr': did you mean 'sqrt'?"),
        ("fmax(acc)", 1, "takes 2 arguments, not 1"),
        ("(acc + 1", 9, "expected ')', not the end"),
        ("acc ^ 2", 5, "use pow(x, y)"),
        ("acc ** 2", 6, "expected a number, a name or '(', not '*'"),
        ("2 acc", 3, "expected an operator, not 'acc'"),
        ("acc = 1", 5, "expected an operator, not '='"),
        ("acc \u2212 1", 5, "not '\u2212'"),
        ("x[col]", 3, "is x[row]"),
        ("", 1, "not the end"),
    ],
)
def test_a_mistake_is_shown_in_the_file(expression: str, column: int, words: str, tmp_path: Path) -> None:
    message = refusal_of(tmp_path, with_expression(expression))
    assert words in message
    assert f"mine.toml:4:{column + 14}: " in message or not expression
    assert message.endswith(f"\n    {expression}\n    {' ' * (column - 1)}^")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "types: this key is required"),
        ('types = ["bfloat16"]', "did you mean 'bf16'?"),
        (BF16 + "arch = 'sm_80'", "did you mean 'archs'?"),
        (BF16 + "archs = ['sm_91a']", "did you mean 'sm_90a'?"),
        (BF16 + "kernels = ['*fp8*']", "matches no built-in kernel of these types"),
        (BF16 + "[loops.reduce]\nthreads = 256", "is not a main loop"),
        (BF16 + "[loops.wide]\nstages = 4", "multiplies none of ['bf16']"),
        ("archs = 'sm_80'\n" + WGMMA, "needs has.wgmma"),
        (WGMMA + "tile = [128, '256:64', 64]", "must count upwards"),
        (WGMMA + "tile = [128, '64-256', 64]", "must be a number, or FIRST:LAST[:STEP]"),
        (WGMMA + "tile = ['1:999', '1:999', 64]", "998001 combinations"),
        (WGMMA + "tile = [128, 256, 64]\nstages = '7:9'", "the 2 other combinations are illegal too"),
        ('types = ["cf32"]\n[epilogue]\nexpression = "acc"', "cf32 cannot have an epilogue"),
        (BF16 + '[epilogue]\nexpression = "acc"\nscalars = { row = 1 }', "this name is taken"),
        (BF16 + '[epilogue]\nexpression = "acc"\nvectors = { x = "col" }', "did you mean 'column'?"),
        (BF16 + 'archs = "gfx942"\n[epilogue]\nexpression = "erf(acc)"', "on AMD there is no 'erf'"),
    ],
)
def test_a_bad_file_is_explained(text: str, words: str, tmp_path: Path) -> None:
    assert words in refusal_of(tmp_path, text)


def test_the_name_comes_from_the_files(tmp_path: Path) -> None:
    path = tmp_path / "My pack-2.toml"
    path.write_text(with_expression("acc"))
    assert load_pack(path, None).name == "my_pack_2"
    assert "must be up to 31 small letters" in refusal_of(tmp_path, 'name = "../up"\n' + BF16)


def test_counting_writes_nothing(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    pack = pack_of(tmp_path, WGMMA + 'tile = [128, "8:64:8", 64]\nstages = 4\n')
    assert build_pack.main([str(pack.path), "--count", f"--out={tmp_path}"]) == 0
    assert capsys.readouterr().out.startswith("mine.toml expands to 8 kernels\n")
    assert list(tmp_path.iterdir()) == [pack.path]


def test_a_library_is_cut_down_by_type(generator: Generator) -> None:
    names = " ".join(generator.names(HOPPER, "--types=u4,cf64"))
    for kept in ("wgmma_int4", "wgmma_int8", "simt_anys32", "simt_anycf64", "reduce_f32"):
        assert kept in names
    for dropped in ("bf16", "fp8", "simt_anyf32", "weights", "wgmma_b1"):
        assert dropped not in names
    assert generator.run(HOPPER, "--types=half") == 2
