from annotate.formats.records import Reading
from annotate.models import Run, Study
from annotate.workflow.import_options import ImportOptions
from annotate.workflow.importing import import_reading
from annotate.workflow.studies import change_settings
from tests.build import make_study, response


def test_a_threshold_changed_during_an_import_applies_to_all_of_it(transactional_db):
    study = make_study()
    reading = Reading(format="test", responses=[response(1, people=[(3, 3, 3), (3, 3, 1)])])

    def widen_the_gap_once_routed(done, total):
        if Run.with_unfinished.filter(items__state="needs_ruling").exists():
            change_settings(study=Study.objects.get(), by=None, disagreement_gap=3)

    import_reading(
        study=study,
        reading=reading,
        options=ImportOptions(run="new"),
        by=None,
        progress=widen_the_gap_once_routed,
    )
    assert study.runs.get().items.get().state == "settled"
