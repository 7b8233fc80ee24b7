import itertools
import math

import pytest

import truedraw as td

pyo = pytest.importorskip("pyomo.environ")
gdp = pytest.importorskip("pyomo.gdp")


@pytest.fixture
def model():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(["a", "b"], range(2), domain=pyo.Integers, bounds=(0, 3))
    return model


def how_many(holds):
    return sum(bool(holds(*x)) for x in itertools.product(range(4), repeat=4))


def test_an_indexed_variable_gives_a_dict_and_a_slice_a_list(model):
    model.sum = pyo.Constraint(expr=model.x["a", 0] + model.x["b", 1] == 3)
    samples = td.sample(model, 5, seed=0)
    values = samples.of(model.x)
    assert (values["a", 0] + values["b", 1]).tolist() == [3] * 5
    assert samples[0][model.x["a", :]] == [samples[0]["x[a,0]"], samples[0]["x[a,1]"]]
    assert td.count(model, over="x[a,*]") == 16


def test_parameters_fixed_variables_and_inactive_parts_are_read_as_they_stand(model):
    a, b, c, d = model.x.values()
    model.most = pyo.Param(initialize=1, mutable=True)
    model.part, model.off = pyo.Block(), pyo.Block()
    model.part.load = pyo.Expression(expr=a * b + c)
    model.part.limit = pyo.Constraint(expr=(2, model.part.load, model.most))
    model.off.spare = pyo.Var()
    model.off.never = pyo.Constraint(expr=d <= -1)
    model.off.deactivate()
    model.alias = pyo.Reference(model.x["a", :])
    model.most = 5
    a.fix(2)
    assert td.count(model) == how_many(lambda a, b, c, d: a == 2 and 2 <= a * b + c <= 5)


def test_a_fixed_boolean_fixes_its_binary_and_a_false_rule_leaves_nothing(model):
    model.on, model.truth = pyo.Var(domain=pyo.Binary), pyo.BooleanVar()
    model.truth.associate_binary_var(model.on)
    model.truth.fix(True)
    assert td.count(model, over=model.on) == 1
    model.never = pyo.Constraint(rule=lambda _: pyo.Constraint.Infeasible)
    assert td.count(model) == 0


def test_nonlinear_functions_of_integers(model):
    a, b, c, d = model.x.values()
    model.near = pyo.Constraint(expr=abs(a - 0.5 * b) <= 1)
    model.cubic = pyo.Constraint(expr=a * b * c - d**3 / 2 + pyo.Expr_if(a >= 2, b, -c) >= 0)

    def holds(a, b, c, d):
        return abs(a - b / 2) <= 1 and a * b * c - d**3 / 2 + (b if a >= 2 else -c) >= 0

    assert td.count(model) == how_many(holds)


def test_coefficients_of_many_digits_need_no_over(model):
    a, b, c, _ = model.x.values()
    model.far = pyo.Constraint(expr=abs(math.pi * a - math.e * b) + c >= 2.5)
    assert td.count(model) == how_many(lambda a, b, c, _: abs(math.pi * a - math.e * b) + c >= 2.5)


def test_disjunctions_nest(model):
    a, b, *_ = model.x.values()
    model.low, model.high = gdp.Disjunct(), gdp.Disjunct()
    model.low.rule = pyo.Constraint(expr=a <= 1)
    model.high.rule = pyo.Constraint(expr=a >= 1)
    model.high.inner = gdp.Disjunction(expr=[[b == 0], [b >= 2]])
    model.choice = gdp.Disjunction(expr=[model.low, model.high])
    inner_settings = 4  # as in gdp.bigm, both inner indicators are free when `low` is chosen
    assert td.count(model) == (2 * 4 * inner_settings + 3 * 3) * 16
    assert td.count(model, over=[a, b]) == 2 * 4 + 2 * 3
    samples = td.sample(model, given=[(a, 3)], seed=0)
    samples.assign(0, model)
    assert samples[0][model.high.indicator_var] == 1
    assert model.high.indicator_var.value is True


def nested_choice():
    """x is 0 or 1 by an inner choice under `a`, and 3 under `b`."""
    model = pyo.ConcreteModel()
    model.x = pyo.Var(domain=pyo.Integers, bounds=(0, 3))
    model.a, model.b = gdp.Disjunct(), gdp.Disjunct()
    model.a.p, model.a.q = gdp.Disjunct(), gdp.Disjunct()
    model.a.p.rule = pyo.Constraint(expr=model.x == 0)
    model.a.q.rule = pyo.Constraint(expr=model.x == 1)
    model.b.rule = pyo.Constraint(expr=model.x == 3)
    model.a.inner = gdp.Disjunction(expr=[model.a.p, model.a.q])
    model.outer = gdp.Disjunction(expr=[model.a, model.b])
    return model


def test_a_fixed_inner_indicator_does_not_choose_the_outer_disjunct():
    model = nested_choice()
    model.a.p.indicator_var.fix(True)
    model.cost = pyo.Objective(expr=model.x, sense=pyo.maximize)
    assert td.sample(model, within=0, seed=0)[0][model.x] == 3
    assert set(td.sample(model, 50, over=model.x, seed=0).of(model.x)) == {0, 3}


@pytest.mark.parametrize("transformation", ["gdp.bigm", "gdp.hull"])
def test_a_transformed_model_has_the_same_solutions(transformation):
    model = nested_choice()
    model.flag = pyo.BooleanVar()
    model.a.q.logic = pyo.LogicalConstraint(expr=model.flag.implies(model.b.indicator_var))
    disjuncts = model.a, model.b, model.a.p, model.a.q
    over = [model.x, model.flag, *(each.indicator_var for each in disjuncts)]
    assert td.count(model, over=over) == 2 + 1 + 4 * 2
    pyo.TransformationFactory(transformation).apply_to(model)
    assert td.count(model, over=over) == 2 + 1 + 4 * 2


def test_a_disjunct_in_no_disjunction_binds_where_it_is_chosen():
    model = nested_choice()
    model.a.inner.deactivate()
    model.a.p.indicator_var.fix(True)
    assert set(td.sample(model, 50, over=model.x, seed=0).of(model.x)) == {0, 3}


@pytest.mark.parametrize("order", [("outer", "inner"), ("inner", "outer")])
def test_the_order_of_declaring_disjuncts_makes_no_difference(order):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(domain=pyo.Integers, bounds=(0, 3))
    for name in order:
        model.add_component(name, gdp.Disjunct())
    model.inner.rule = pyo.Constraint(expr=model.x == 0)
    model.outer.choice = gdp.Disjunction(expr=[model.inner])
    assert td.count(model) == 1 + 2 * 4  # `inner` and x are free unless `outer` is chosen


def test_a_disjunct_on_a_deactivated_block_keeps_the_disjuncts_in_it():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(domain=pyo.Integers, bounds=(0, 3))
    model.off = pyo.Block()
    model.off.listed = listed = gdp.Disjunct()
    listed.loose = gdp.Disjunct()
    listed.loose.rule = pyo.Constraint(expr=model.x == 0)
    listed.loose.indicator_var.fix(True)
    model.choice = gdp.Disjunction(expr=[listed])
    model.off.deactivate()
    listed.activate()
    assert td.count(model, over=model.x) == 1


def test_disjuncts_that_pyomo_cannot_transform_are_refused():
    model = nested_choice()
    model.b.deactivate()
    model.b.indicator_var.unfix()
    with pytest.raises(td.ModelError, match="b is deactivated, but may be chosen"):
        td.count(model)
    model = nested_choice()
    model.b.cost = pyo.Objective(expr=model.x)
    with pytest.raises(td.ModelError, match=r"b.cost is in a disjunct"):
        td.count(model)
    model = nested_choice()
    model.b.again = gdp.Disjunction(expr=[model.b])
    with pytest.raises(td.ModelError, match="b is nested in itself"):
        td.count(model)


@pytest.mark.parametrize("initial", [None, 0, 1])
@pytest.mark.parametrize("kind", ["binary", "boolean", "difference"])
def test_a_variable_is_a_real_condition_of_expr_if(kind, initial):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(domain=pyo.Integers, bounds=(0, 3))
    model.b = pyo.BooleanVar() if kind == "boolean" else pyo.Var(domain=pyo.Binary)
    model.b.set_value(None if initial is None else bool(initial) if kind == "boolean" else initial)
    condition = 2 * model.b - 2 if kind == "difference" else model.b
    model.limit = pyo.Constraint(expr=model.x <= pyo.Expr_if(condition, 3, 0))
    assert td.count(model) == 5


def test_a_divisor_that_a_boolean_chooses_is_not_taken_for_a_constant(model):
    model.p = pyo.BooleanVar(initialize=True)
    model.limit = pyo.Constraint(expr=model.x["a", 0] / pyo.Expr_if(model.p, 1, 2) <= 1)
    with pytest.raises(td.ModelError, match="'div' is not supported"):
        td.count(model)
    model.p.fix(False)
    assert td.count(model) == how_many(lambda a, *_: a <= 2)


def test_parts_that_a_parameter_switches_off_are_not_read(model):
    a, b, *_ = model.x.values()
    model.rate = pyo.Param(initialize=0, mutable=True)
    share = pyo.Expr_if(model.rate >= 1, a / model.rate, abs(a - b))
    growth = model.rate * pyo.exp(b) + pyo.exp(b) ** model.rate
    model.limit = pyo.Constraint(expr=share + growth <= 2)
    assert td.count(model) == how_many(lambda a, b, *_: abs(a - b) <= 1)


def test_a_disjunct_may_hold_continuous_variables(model):
    a = model.x["a", 0]
    model.y = pyo.Var(bounds=(0, 1.5))
    model.choice = gdp.Disjunction(expr=[[model.y >= a + 0.25], [model.y == a - 2.5]])
    assert set(td.sample(model, 100, over=a, seed=0).of(a)) == {0, 1, 3}


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (lambda x: pyo.Constraint(expr=pyo.exp(x["a", 0]) <= 3), "extra: .* 'exp' is not supp"),
        (lambda x: pyo.Constraint(expr=1 / x["a", 0] <= 3), "extra: .* 'div' is not supported"),
        (lambda x: pyo.SOSConstraint(var=x, sos=1), r"SOSConstraint \(extra\) is not supported"),
        (lambda x: pyo.Objective(range(2), rule=lambda _, k: x["a", k]), "both active"),
        (lambda x: pyo.Var(domain=pyo.RangeSet(0.5, 2.5)), "domain of 'extra'"),
    ],
)
def test_what_cannot_be_read_is_named(model, component, message):
    model.extra = component(model.x)
    with pytest.raises(td.ModelError, match=message):
        td.count(model)


def test_a_continuous_variable_is_left_out_by_name(model):
    model.extra = pyo.Var(bounds=(0, 1))
    with pytest.warns(UserWarning, match="left out: 'extra'"):
        assert td.count(model) == 4**4


def test_a_model_that_lacks_its_data_is_explained(model):
    with pytest.raises(td.ModelError, match="create_instance"):
        td.count(pyo.AbstractModel())
    model.most = pyo.Param(mutable=True)
    model.limit = pyo.Constraint(expr=model.x["a", 0] <= model.most)
    with pytest.raises(td.ModelError, match=r"cannot evaluate.*most"):
        td.count(model)


def test_a_deactivated_block_is_not_read_as_an_empty_model(model):
    model.parts = pyo.Block(range(2))
    part = model.parts[0]
    part.y = pyo.Var(domain=pyo.Binary)
    for block in (part, model):
        block.deactivate()
        with pytest.raises(td.ModelError, match=r"is deactivated: call its activate\(\)"):
            td.count(block)
    part.activate()
    assert td.count(part) == 2
