"""A compiler that is interrupted anywhere can be asked again."""

import pytest
from exact import MODELS, log_weights, log_z
from ways import finished, searcher
from whole import Whole

from truedraw.engine.refiners import compilers


class InterruptedTake:
    """Ctrl-C during a kernel is raised once that kernel has returned."""

    def __init__(self, compilation):
        self._compilation = compilation
        self._taken = False

    def __getattr__(self, name):
        return getattr(self._compilation, name)

    def take(self):
        assert not self._taken, "the kernel's graph is gone, and must not be read again"
        self._taken = True
        self._compilation.take()
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("kind", "arguments", "name"),
    [
        (compilers.TableCompiler, [0], "knapsack"),
        (searcher, [True], "knapsack"),
        (compilers.Eliminator, [], "knapsack"),
        (compilers.Enumerator, [], "assignment"),
    ],
)
def test_ctrl_c_while_the_graph_is_handed_over(kind, arguments, name, monkeypatch):
    model = MODELS[name]()
    whole = Whole(model)
    compiler = kind(whole.planner.structure, whole.planner.target, *arguments)
    start = compiler.start
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "start", lambda limits: InterruptedTake(start(limits)))
        with pytest.raises(KeyboardInterrupt):
            finished(compiler)
    log_mass = finished(compiler).log_mass + whole.log_constant
    assert log_mass == pytest.approx(log_z(log_weights(model)))
