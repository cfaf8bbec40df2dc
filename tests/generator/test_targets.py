"""The built-in targets, and files that extend them."""

import pytest
from conftest import Generator

from generator.__main__ import keep_sample
from generator.arch import load_arch
from generator.arch_file import built_in_names
from generator.expand import expand_arch

AMPERE = 'name = "mine"\nextends = "sm_80"\n'
TILE = "{ types = ['f32'], tile = [64, 64, 16], warp = [32, 32], stages = 9 }"
SMALL_MEMORY = "limits = { shared_bytes_per_block = 32768, shared_bytes_per_sm = 33792 }\n"


@pytest.mark.parametrize("name", built_in_names())
def test_every_type_has_a_kernel_that_later_gpus_run_too(name: str) -> None:
    kernels = [kernel for kernel in expand_arch(load_arch(name)) if kernel.portable]
    simt = {(kernel.type, kernel.accumulator) for kernel in kernels if kernel.loop == "simt"}
    assert simt >= {(None, "f32"), (None, "s32"), (None, "cf32"), (None, "cf64"), ("f64", "f64")}
    records = {(kernel.type, kernel.tile[2]) for kernel in kernels if kernel.loop == "records"}
    assert records == {(half, k) for half in ("bf16", "f16") for k in (64, 128)}
    assert {kernel.loop for kernel in kernels} >= {"skinny", "small", "pack", "packer", "reduce", "count"}


def test_a_sample_has_each_loop_and_instruction() -> None:
    kernels = expand_arch(load_arch("sm_80"))
    sample = keep_sample(kernels)
    assert sum(kernel.is_gemm for kernel in sample) < sum(kernel.is_gemm for kernel in kernels) / 3
    assert {kernel.loop for kernel in sample} == {kernel.loop for kernel in kernels}
    assert {h.name for k in sample for h in k.headers} == {h.name for k in kernels for h in k.headers}
    assert [k for k in sample if not k.is_gemm] == [k for k in kernels if not k.is_gemm]


def test_inherited_sets_shrink_to_the_limits(generator: Generator) -> None:
    generator.arch.write_text(AMPERE + SMALL_MEMORY)
    kernels = expand_arch(load_arch(str(generator.arch)))
    assert max(kernel.shared_bytes for kernel in kernels) <= 32768
    assert {kernel.loop for kernel in kernels} == {kernel.loop for kernel in expand_arch(load_arch("sm_80"))}


def test_an_own_set_never_shrinks(generator: Generator) -> None:
    message = generator.refusal(f"{AMPERE}{SMALL_MEMORY}loops.simt.more_sets = [{TILE}]")
    assert "stages = 9: needs 78336 bytes of shared memory; a block may have 32768" in message


def test_sets_replace_more_sets_add_and_false_removes(generator: Generator) -> None:
    def simt_names(keys: str) -> set[str]:
        return {name for name in generator.names(AMPERE + keys, "--kernels=*_s[im]*") if "_simt_" in name}

    own = {"mine_simt_f32_64x64x16_w32x32_s9"}
    assert simt_names(f"loops.simt.sets = [{TILE}]") == own
    assert simt_names(f"loops.simt.more_sets = [{TILE}]") == simt_names("") | own
    assert simt_names("loops.simt = false") == set()


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ('extends = "sm80"', "did you mean 'sm_80'?"),
        ('extends = "my gpu.toml"', "leads back to this file"),
        ('extends = "absent.toml"', "there is no file"),
        ('extends = "sm_80"', "without this key, it is the file's name"),
        ('name = "mine"\nextends = "sm_90a"\nhas.wgmma = false', "`loops.wgmma = false` removes the loop"),
    ],
)
def test_a_faulty_extension(generator: Generator, spec: str, expected: str) -> None:
    assert expected in generator.refusal(spec)
