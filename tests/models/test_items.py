from annotate.models import Item
from tests.build import add_run, response


def test_a_loaded_item_is_as_its_constructor_would_make_it(study):
    add_run(study, [response("a", judge=(3, 0, 3))])
    made, loaded = Item(**Item.objects.values().get()), Item.objects.get()
    assert (loaded._state.adding, loaded._state.db) == (False, "default")
    assert vars(loaded) | {"_state": None} == vars(made) | {"_state": None}


def test_a_deferred_field_is_read_when_it_is_needed(study):
    add_run(study, [response("a")])
    item = Item.objects.only("ticket").get()
    assert "key" in item.get_deferred_fields()
    assert item.key == "a"
