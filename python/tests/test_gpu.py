"""Streams, graphs and the caller's allocator."""

import anyblas
import pytest

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch has no GPU")
SIDE = 2048
# Cycles for which a stream is held up, so that work on any other would start too soon.
DELAY = 100_000_000


@pytest.fixture
def ones():
    ones = torch.ones(SIDE, SIDE, device="cuda")
    anyblas.matmul(ones, ones)
    torch.cuda.synchronize()
    return ones


def test_pytorchs_side_streams_need_no_synchronising(ones):
    streams, results = [torch.cuda.Stream() for _ in range(3)], []
    for value, stream in enumerate(streams):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(DELAY)
            # Each input is dropped, and its memory written again, while the product is still queued.
            product = anyblas.matmul(ones * value, ones)
            torch.full_like(ones, torch.nan)
            results.append(anyblas.matmul(product, ones).aminmax())
    assert not streams[-1].query(), "anyblas waited"
    torch.cuda.synchronize()
    assert [[end.item() for end in ends] for ends in results] == [[value * SIDE**2] * 2 for value in range(3)]


def test_cupys_side_streams_need_no_synchronising(ones):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.zeros((SIDE, SIDE), "float32")
        a += 1
        anyblas.matmul(a, a)
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(DELAY)
        a += 1
        product = anyblas.matmul(a, a)
        assert not stream.done, "anyblas waited"
        assert (product.get() == 4 * SIDE).all()


def test_workspace_is_pytorchs_and_goes_back_to_it(ones):
    def outside_pytorch():
        free, total = torch.cuda.mem_get_info()
        return total - free - torch.cuda.memory_reserved()

    streams, out = [torch.cuda.Stream() for _ in range(16)], torch.empty_like(ones)
    allocated, outside = torch.cuda.memory_allocated(), outside_pytorch()
    for stream in streams:
        with torch.cuda.stream(stream):
            anyblas.matmul(ones, ones, out)
    assert torch.cuda.memory_allocated() == allocated
    assert outside_pytorch() - outside < ones.nbytes


def test_a_product_is_right_with_no_memory_to_spare(ones):
    out = torch.empty_like(ones)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)
    try:
        anyblas.matmul(ones, ones, out)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert (out == SIDE).all()


def test_products_can_be_captured_in_a_graph(ones):
    graph = torch.cuda.CUDAGraph()
    with anyblas.torch.enable():
        ones @ ones
        with torch.cuda.graph(graph):
            result = torch.addmm(ones[0], anyblas.matmul(ones, ones), ones)
    ones *= 0.5
    graph.replay()
    assert (result == SIDE**2 / 8 + 0.5).all()


def test_a_graph_keeps_its_table_of_groups(ones):
    graph, blocks = torch.cuda.CUDAGraph(), [ones[:side, :side] for side in (3, 20, 41)]
    anyblas.matmul_groups(blocks, blocks)
    with torch.cuda.graph(graph):
        results = anyblas.matmul_groups(blocks, blocks)
    for _ in range(200):
        anyblas.matmul_groups(blocks[:2], blocks[:2], alpha=3)
    ones *= 2
    graph.replay()
    assert [result.unique().tolist() for result in results] == [[12], [80], [164]]


def test_tf32_is_left_to_pytorch(ones):
    assert anyblas.torch._is_faster(ones, ones) == (torch.cuda.get_device_capability() == (9, 0))
    torch.set_float32_matmul_precision("high")
    try:
        assert not anyblas.torch._is_faster(ones, ones)
    finally:
        torch.set_float32_matmul_precision("highest")
