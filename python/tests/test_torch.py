"""What only PyTorch's tensors can be, and the routing of its own products."""

import threading

import anyblas
import pytest
from anyblas._libraries import library_of

torch = pytest.importorskip("torch")
forward_ad = torch.autograd.forward_ad
SIDE = 1200


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    torch.manual_seed(0)
    return request.param


def integers(device, *shape, dtype=torch.float32):
    parts = torch.randint(-2, 3, (2, *shape), device=device).float()
    return torch.complex(*parts) if dtype.is_complex else parts[0].to(dtype)


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_conjugate_and_negative_bits_are_honoured(device):
    a, out = (integers(device, 4, 4, dtype=torch.complex64) for _ in range(2))
    negated = a.conj().imag
    assert a.mH.is_conj() and negated.is_neg()
    same(anyblas.matmul(a.mH, anyblas.conj(a.conj())), a.mH @ a)
    same(anyblas.matmul(a, a, alpha=a.conj()[0, 1]), a[0, 1].conj() * (a @ a))
    same(anyblas.matmul(negated, a.real), negated @ a.real)
    expected = a @ a + out.conj()
    same(anyblas.matmul(a, a, out.conj(), beta=1), expected)
    same(anyblas.matmul(a.real, a.real, out.conj().imag), a.real @ a.real)


def test_tensors_are_read_from_capsules_where_pytorch_has_no_exchange_table(device, monkeypatch):
    monkeypatch.setattr(library_of(torch.Tensor), "exchange", None)
    a = integers(device, 5, 4)[1:]
    same(anyblas.matmul(a.T, a), a.T @ a)


def test_bfloat16_and_float8(device):
    a, scale = integers(device, 32, 32), torch.tensor(0.5, device=device)
    same(anyblas.matmul(a.bfloat16(), a.bfloat16()), (a @ a).bfloat16())
    x, y = a.to(torch.float8_e4m3fn), a.to(torch.float8_e5m2)
    same(anyblas.matmul(x, y.T, dtype=torch.float32), a @ a.T)
    same(anyblas.matmul_fused(y, x, dtype=torch.bfloat16, a_scales=scale), (a @ a / 2).bfloat16())


def test_mixed_types_libraries_and_devices_are_refused(device):
    a = integers(device, 2, 2)
    with pytest.raises(RuntimeError, match="a is torch.float32 and b is torch.float64"):
        anyblas.matmul(a, a.double())
    with pytest.raises(TypeError, match="b is a numpy.ndarray, but a is taken as PyTorch's"):
        anyblas.matmul(a, a.cpu().numpy())
    for odd in (a.to("meta"), a.to_sparse()):
        with pytest.raises((RuntimeError, BufferError)):
            anyblas.matmul(a, odd)
    if device == "cuda":
        with pytest.raises(RuntimeError, match="b is on cpu, but a is on cuda:0"):
            anyblas.matmul(a, a.cpu())


def test_gradients_are_never_silently_wrong(device):
    weight, x = torch.nn.Parameter(integers(device, 2, 2)), integers(device, 2, 2)
    with pytest.raises(RuntimeError, match="b requires grad"):
        anyblas.matmul(x, weight)
    loss = (x @ weight).sum()
    with torch.no_grad():
        assert type(anyblas.matmul(weight, weight)) is torch.Tensor
        anyblas.matmul(weight, weight, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_a_tangent_is_never_dropped(device):
    a = integers(device, 2, 2)
    with forward_ad.dual_level(), pytest.raises(RuntimeError, match="b requires grad or has a tangent"):
        anyblas.matmul(a, forward_ad.make_dual(a, a))


def test_any_build_of_pytorch_can_be_enabled(device):
    a = integers(device, 2, 2)
    with anyblas.torch.enable():
        product = a @ a
    assert not anyblas.torch.is_enabled()
    same(product, a @ a)


def test_a_subclass_is_kept(device):
    class Tagged(torch.Tensor):
        pass

    a = integers(device, 2, 2)
    assert type(anyblas.matmul(a, a.as_subclass(Tagged))) is Tagged


@pytest.fixture
def routed(device, monkeypatch):
    """The products that reach anyblas. Without a GPU, the same routing is put on the CPU's kernels."""
    if device == "cpu":
        monkeypatch.setattr(anyblas.torch, "_DISPATCH_KEY", "CPU")
        monkeypatch.setattr(anyblas.torch, "_is_faster", lambda a, b: a.shape[-1] >= SIDE)
    calls, multiply = [], anyblas.torch._multiply
    monkeypatch.setattr(anyblas.torch, "_multiply", lambda *given: calls.append(1) or multiply(*given))
    return calls


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64])
def test_each_form_of_each_product_is_routed(device, routed, dtype):
    a, b, c = (integers(device, 1, SIDE, SIDE, dtype=dtype) for _ in range(3))
    forms = [
        lambda: torch.mm(a[0], b[0].mH),
        lambda: torch.mm(a[0], b[0], out=c[0].clone().T),
        lambda: torch.bmm(a.mT, b),
        lambda: torch.bmm(a, b, out=c.clone()),
        lambda: torch.addmm(c[0, 0], a[0], b[0], alpha=2, beta=-1),
        lambda: torch.addmm(c[0] * torch.nan, a[0], b[0], beta=0, out=c[0].clone()),
        lambda: c[0].clone().addmm_(a[0], b[0], beta=2),
        lambda: torch.baddbmm(c[0, :, :1], a, b),
        lambda: torch.baddbmm(c.conj(), a, b, out=c.clone()),
        lambda: c.clone().baddbmm_(a, b, alpha=3),
        lambda: torch.nn.functional.linear(a, b[0], c[0, 0]),
    ]
    for form in forms:
        with anyblas.torch.enable():
            result = form()
        same(result, form())
    assert len(routed) == len(forms)


def test_backward_passes_and_other_threads_are_routed(device, routed):
    a, b = (integers(device, SIDE, SIDE).requires_grad_() for _ in range(2))
    with anyblas.torch.enable():
        gradients = torch.autograd.grad(a @ b, (a, b), a.detach())
        thread = threading.Thread(target=torch.mm, args=(a, b))
        thread.start()
        thread.join()
    assert len(routed) == 4
    same(gradients, torch.autograd.grad(a @ b, (a, b), a.detach()))


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_tangents_are_routed(device, routed):
    a, b = (integers(device, SIDE, SIDE) for _ in range(2))
    with anyblas.torch.enable(), forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(forward_ad.make_dual(a, b) @ a).tangent
    assert routed
    same(tangent, b @ a)


def test_everything_else_is_left_to_pytorch(device, routed):
    a = integers(device, SIDE, SIDE)
    with anyblas.torch.enable():
        small, double = a[:8, :8] @ a[:8, :8], a.double() @ a.double()
        resized = torch.mm(a, a, out=a.new_empty(0))
        with torch.autocast(device, torch.bfloat16):
            assert (a[:64] @ a).dtype == torch.bfloat16
        for wrong in (lambda: torch.mm(a, a[1:]), lambda: torch.mm(a, a.double()), lambda: torch.addmm(a[:2], a, a)):
            with pytest.raises(RuntimeError, match="^(?!matmul)"):
                wrong()
    assert not routed
    same((small, double.float(), resized), (a[:8, :8] @ a[:8, :8], a @ a, a @ a))


def test_leaving_a_block_restores_what_was_there(device, routed):
    before = torch._C._dispatch_dump("aten::mm")
    with pytest.raises(KeyError), anyblas.torch.enable():
        with anyblas.torch.enable("fast"), anyblas.torch.disable():
            assert torch._C._dispatch_dump("aten::mm") == before
        assert anyblas.torch.is_enabled() and torch._C._dispatch_dump("aten::mm") != before
        raise KeyError
    with pytest.raises(ValueError, match="^enable: unknown precision"):
        anyblas.torch.enable("quick")
    assert torch._C._dispatch_dump("aten::mm") == before


@pytest.mark.filterwarnings("ignore")
def test_compiled_functions_give_the_same_answer(device, routed):
    a = integers(device, SIDE, SIDE)
    with anyblas.torch.enable():
        result = torch.compile(lambda x: anyblas.matmul(x @ x, x.sign()), backend="aot_eager")(a)
    assert len(routed) == 1
    same(result, a @ a @ a.sign())
