import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from pointdrift.report.figure import new_figure, save_figure


@pytest.mark.parametrize("words", [34, 46])
def test_a_long_note_stays_on_the_page_and_below_the_axes(tmp_path, words):
    figure = new_figure(6, 3)
    label = figure.subplots().set_xlabel("step")
    save_figure(figure, [tmp_path / "figure.png"], "word i " * words)
    (note,) = figure.texts
    for dpi in (72, 170):
        figure.set_dpi(dpi)
        FigureCanvasAgg(figure).draw()
        assert note.get_window_extent().y1 < label.get_window_extent().y0
    assert note.get_window_extent().x0 > 0
    assert note.get_text().split() == ["word", "i"] * words
