import pytest

from dwell.models.san import evaluation


def test_evaluate_scores_every_model_on_the_last_day(publisher, dwellctl):
    result = dwellctl.json("evaluate", "--epochs", 1)
    assert list(result["metrics"]) == list(evaluation.MODELS)
    assert result["training_views"] + result["held_out"] == 3000
    for scores in result["metrics"].values():
        assert 0 < scores["mae"] < scores["rmse"] < 200
        assert 0.3 < scores["ndcg_5"] <= 1
    assert "Choose from" in dwellctl.error("evaluate", "--model", "oracle")


@pytest.fixture
def onestop(dwellctl, real_data):
    dwellctl("site", "add", "onestop.example")
    dwellctl("import", "articles", real_data / "onestop/articles.jsonl")
    dwellctl("import", "views", real_data / "onestop/views.csv")
    return dwellctl


def test_retrain_beats_the_reader_only_ridge_on_real_reading_times(onestop):
    metrics = onestop.json("retrain")["metrics"]
    assert metrics["candidate"]["mae"] < metrics["ridge"]["mae"] < metrics["ridge on reader"]["mae"]


def test_the_served_model_meets_its_targets_on_real_reading_times(onestop):
    chosen = ["evaluate", "--model", "served", "--model", "ridge"]
    seen, unseen = (onestop.json(*chosen, *flag)["metrics"] for flag in ([], ["--unseen-articles"]))
    assert seen["ridge"]["mae"] == pytest.approx(6.47, abs=0.02)
    assert seen["served"]["mae"] <= 6.05
    assert unseen["served"]["mae"] <= 1.01 * unseen["ridge"]["mae"]
    assert all(0.75 <= metrics["served"]["coverage"] <= 0.85 for metrics in (seen, unseen))
