from annotate.agreement.pairs import pair_confusion
from tests.agreement.panels import column_of


def test_the_table_is_the_first_raters_score_by_the_seconds_on_shared_items():
    pair = pair_confusion(column_of("112.", "3333", "2221", values=range(1, 4)), 0, 2)
    assert pair.table.tolist() == [[0, 2, 0], [0, 1, 0], [0, 0, 0]]
    assert pair.exact.value == 1 / 3
