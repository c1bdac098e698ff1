from django.db.models import F
from django.forms import model_to_dict

from annotate.models import Item
from annotate.models.prepared import Many, One, prepared
from tests.build import add_run, response


@prepared
def by_key(key: One):
    items = Item.objects.filter(key=key).annotate(label=F("run__label"))
    return items.select_related("response", "run", "baseline").defer("response__text")


@prepared
def scores_of(ids: Many):
    return Item.objects.filter(pk__in=ids).order_by("pk").values_list("key", "scores", "is_gold")


def test_instances_are_those_that_the_queryset_gives(study, django_assert_num_queries):
    history = [{"role": "user", "content": "Hi"}]
    add_run(study, [response("it's %s", judge=(3, 0, 3), history=history), response("other")])
    expected = Item.objects.get(key="it's %s")
    with django_assert_num_queries(1):
        [item] = by_key(key="it's %s")
        got = model_to_dict(item), item.response.history, item.run.created_at, item.baseline
    assert got == (model_to_dict(expected), history, expected.run.created_at, None)
    assert (item.label, item.response.text) == (expected.run.label, expected.response.text)


def test_every_call_reads_the_database_with_its_own_values(study):
    run = add_run(study, [response(n, judge=(n, 1, 1)) for n in range(3)])
    first, _, last = run.items.order_by("pk")
    assert scores_of(ids=[]) == []
    assert scores_of(ids=[first.pk]) == [["0", (0, 1, 1), False]]
    Item.objects.update(is_gold=True)
    assert scores_of(ids=[last.pk, first.pk]) == [["0", (0, 1, 1), True], ["2", (2, 1, 1), True]]
